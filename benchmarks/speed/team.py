"""`aspectwise up` under simulated annotators, who share the two cores with it."""

import http.client
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import numpy as np
import psutil
from sqlalchemy import func, select

from annotator.installation.access import issue_token
from annotator.installation.jobs import UNFINISHED, cancel_job, find_job, recent_jobs, request_job
from annotator.settings import Settings
from annotator.store.enums import JobKind
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Study
from annotator.study.records.studies import find_study
from annotator.workspace import Workspace
from benchmarks.rig import servers
from benchmarks.speed.memory import Peak
from benchmarks.speed.studies import ASPECTS, STUDY, copy_of, write_corpus
from benchmarks.watcher import Watcher
from trainer.supervision.labels import Labels
from trainer.supervision.simulated import SimulatedAnnotator

SECONDS = 60
NAMES, SIDES = list(ASPECTS), ("anchor", "left", "right")


def time_team(data: Path, size: int) -> dict:
    with copy_of(size) as home:
        labels, workspace = write_corpus(data, size, home / "corpus.csv"), Workspace(Settings(home=home))
        with servers.up(home, auto_deep_minutes=0) as up:
            pass
        start = time.monotonic()
        with servers.up(home, port=up.port, auto_deep_minutes=0) as up:
            results: dict = {"second up": time.monotonic() - start}
            children = psutil.Process(up.process.pid).children()
            peaks = {" ".join(child.cmdline()[-2:])[-30:]: Peak(child.pid) for child in children}
            team = Team(workspace, find_study(workspace, STUDY), up, labels)
            servers.eventually(
                lambda: all(j.state not in UNFINISHED for j in recent_jobs(workspace, team.study)), 600
            )
            results["one answer a second"] = team.in_label_studio("solo", 1, 1)
            job = request_job(workspace, team.study, JobKind.DEEP)
            results["ten annotators, during a deep retrain"] = team.in_label_studio("team", 10, 5)
            results["the retrain meanwhile"] = find_job(workspace, team.study, job.id).message
            cancel_job(workspace, job)
            servers.eventually(lambda: find_job(workspace, team.study, job.id).finished_at)
            results["task API"] = team.through_api(100, 2)
            return results | {"MB": {name: peak.megabytes for name, peak in peaks.items()}}


@dataclass
class Team:
    workspace: Workspace
    study: Study
    up: servers.Up
    labels: dict[str, Labels]

    def answer(self, aspect: str, texts: list[str]) -> str:
        rows = [int(text.rpartition(" ")[2]) for text in texts]
        return (
            SimulatedAnnotator().answer(self.labels[aspect], *rows, np.random.default_rng(rows)).name.lower()
        )

    def in_label_studio(self, group: str, people: int, pause: float) -> dict:
        invitations = {name: self.up.invitation(STUDY, name) for name in NAMES}
        users = [
            servers.LabelStudioUser(invitations[NAMES[0]], f"{group}{n}@example.com") for n in range(people)
        ]
        watcher, answered_at, start = Watcher(self.workspace, self.study), {}, time.monotonic()
        threading.Thread(target=watcher.watch, daemon=True).start()

        def work(number: int) -> int:
            dry = 0
            for turn in range(int(SECONDS / pause)):
                aspect = NAMES[(number if people > 1 else turn) % len(NAMES)]
                task = users[number].next_task(servers.project_of(invitations[aspect]))
                time.sleep(max(0, start + (turn + number / people) * pause - time.monotonic()))
                if task:
                    users[number].annotate(
                        task, answer=self.answer(aspect, [task["data"][side] for side in SIDES])
                    )
                    answered_at[task["data"]["screen"]] = time.monotonic()
                dry += not task
            return dry

        with ThreadPoolExecutor(people) as pool:
            dry = sum(pool.map(work, range(people)))
        time.sleep(10)
        watcher.done.set()
        delays = watcher.delays(answered_at)
        return {
            "answers": len(delays),
            "times dry": dry,
            "median": median(delays),
            "p95": quantiles(delays, n=20)[-1],
        }

    def through_api(self, people: int, pause: float) -> dict:
        tokens, times = [issue_token(self.workspace, f"program {number}") for number in range(people)], []
        with self.workspace.read() as session:
            before = session.scalar(select(func.max(Judgment.id))) or 0
        start = time.monotonic()

        def call(
            connection: http.client.HTTPConnection, token: str, path: str, body: dict | None = None
        ) -> dict:
            headers, sent = (
                {"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
                time.perf_counter(),
            )
            connection.request(
                "PUT" if body else "GET",
                f"/api/v1/studies/{STUDY}/{path}",
                body and json.dumps(body).encode(),
                headers,
            )
            response = connection.getresponse()
            reply = json.load(response)
            times.append(time.perf_counter() - sent)
            assert response.status == 200, reply
            return reply

        def work(number: int) -> None:
            send = partial(call, http.client.HTTPConnection("127.0.0.1", self.up.port), tokens[number])
            aspect, question = NAMES[number % len(NAMES)], None
            for turn in range(int(SECONDS / pause)):
                time.sleep(max(0, start + (turn + number / people) * pause - time.monotonic()))
                if question:
                    answer = self.answer(aspect, [question[side]["text"] for side in SIDES])
                    send(f"questions/{question['id']}/answer", {"answer": answer})
                question = send(f"aspects/{aspect}/next")

        with ThreadPoolExecutor(people) as pool:
            list(pool.map(work, range(people)))
        purposes = select(Question.purpose, func.count()).join(Judgment).where(Judgment.id > before)
        with self.workspace.read() as session:
            served = dict(session.execute(purposes.group_by(Question.purpose)).all())
        return {
            "requests": len(times),
            "median": median(times),
            "p99": quantiles(times, n=100)[-1],
            "served": served,
        }
