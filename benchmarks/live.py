"""The live loop on CEBaB: `aspectwise up`, and a simulated annotator who answers through Label Studio."""

import tempfile
import threading
import time
from bisect import bisect_left
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

import numpy as np
from sqlalchemy import func, select

from annotator.settings import Settings
from annotator.store.ledger import Judgment, Question, Screen
from annotator.store.operations import Offer
from annotator.store.studies import Study
from annotator.study.jobs import find_job, request_job
from annotator.study.simulation import STUDY, prepare_simulation, unseen_vectors
from annotator.study.studies import find_study
from annotator.study.versions import head_records, list_versions, live_version, stale_aspects
from annotator.workspace import Workspace
from benchmarks.corpora import load_trial
from tests.system import servers
from trainer.supervision.simulated import SimulatedAnnotator


@dataclass
class Watcher:
    """Notes when questions are in Label Studio, and which judgments the head that chose them had learned."""

    workspace: Workspace
    study: Study
    queued: dict[int, list[tuple[int, float]]] = field(default_factory=dict)
    done: threading.Event = field(default_factory=threading.Event)

    def watch(self) -> None:
        latest = select(Offer.aspect_id, func.max(Screen.proposed_by)).join(Screen).group_by(Offer.aspect_id)
        latest = latest.where(Offer.state == "open", Offer.task_id.is_not(None))
        seen = {}
        while not self.done.wait(0.1):
            with self.workspace.read() as session:
                for aspect_id, number in session.execute(latest).all():
                    if number and seen.get(aspect_id) != number:
                        seen[aspect_id] = number
                        version = next(v for v in list_versions(session, self.study) if v.number == number)
                        learned = head_records(version)[aspect_id].stamp.last_judgment_id
                        self.queued.setdefault(aspect_id, []).append((learned, time.monotonic()))

    def delays(self, answered_at: dict[str, float]) -> list[float]:
        """For each answer. The first few, before any head chooses, wait until one does."""
        with self.workspace.read() as session:
            rows = session.execute(select(Question.key, Question.aspect_id, Judgment.id).join(Judgment)).all()
        return [
            self.queued[aspect_id][bisect_left(self.queued[aspect_id], (judgment, 0))][1] - answered_at[key]
            for key, aspect_id, judgment in rows
        ]


def run_live(data: Path, answers: int = 300) -> dict:
    """One answer a second, to each aspect in turn. The deep retrain waits until it is asked for."""
    trial, rng = load_trial(data, "cebab"), np.random.default_rng(0)
    rows = {document.full_text: row for row, document in enumerate(trial.corpus.documents)}
    with tempfile.TemporaryDirectory() as scratch:
        prepare_simulation(trial, home := Path(scratch) / "home", None)
        workspace = Workspace(Settings(home=home))
        study = find_study(workspace, STUDY)
        with servers.up(home, auto_deep_minutes=0) as up:
            invitations = {aspect.name: up.invitation(STUDY, aspect.name) for aspect in study.aspects}
            user = servers.LabelStudioUser(invitations["food"], "simulated@example.com")
            watcher, answered_at, dry = Watcher(workspace, study), {}, 0
            threading.Thread(target=watcher.watch, daemon=True).start()
            start = time.monotonic()
            for number, aspect in enumerate(list(invitations) * answers):
                time.sleep(max(0, start + number - time.monotonic()))
                while not (task := user.next_task(servers.project_of(invitations[aspect]))):
                    dry += 1
                    time.sleep(1)
                shown = (rows[task["data"][side]] for side in ("anchor", "left", "right"))
                user.annotate(
                    task, answer=SimulatedAnnotator().answer(trial.labels[aspect], *shown, rng).name.lower()
                )
                answered_at[task["data"]["screen"]] = time.monotonic()
            pace = len(answered_at) / (time.monotonic() - start)
            time.sleep(15)
            watcher.done.set()
            with workspace.read() as session:
                assert not stale_aspects(session, study, live_version(session, study))
            delays, fast = watcher.delays(answered_at), trial.auc(unseen_vectors(workspace, study, trial))
            job = request_job(workspace, study, "deep")
            servers.eventually(lambda: find_job(workspace, study, job.id).finished_at, 3600)
        return {
            "answers": len(answered_at),
            "recorded": len(delays),
            "answers a second": pace,
            "times dry": dry,
            "median seconds": median(delays),
            "95th percentile": quantiles(delays, n=20)[-1],
            "fast": fast,
            "deep": trial.auc(unseen_vectors(workspace, study, trial)),
        }
