"""One run: rounds of answers with a fault in each, and then the promises checked against the store."""

import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from annotator.corpus import read_corpus
from annotator.installation.access import issue_token
from annotator.installation.jobs import request_job
from annotator.labelstudio.links import annotator_links
from annotator.settings import Settings
from annotator.store.enums import JobKind, JobState
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import Job
from annotator.store.studies import Annotator, Study
from annotator.store.versions import TrunkRecord
from annotator.study.exchange.backups import back_up, restore
from annotator.study.progress.status import study_status
from annotator.study.records.held_changes import decide, waiting_changes
from annotator.study.records.judgments import CONTROL_PURPOSES
from annotator.study.records.studies import NewAspect, create_study
from annotator.study.records.versions import head_records, live_version, stale_aspects
from annotator.workspace import Workspace
from benchmarks.faults.installation import installation
from benchmarks.faults.people import ApiPerson, LabelStudioPerson
from benchmarks.faults.proxy import MISHAPS
from benchmarks.rig import planted, servers
from benchmarks.rig.servers import eventually
from trainer.errors import NotFoundError

MESSAGE_FAULTS = ["drop broker messages", "repeat broker messages", "drop and repeat Label Studio requests"]
SHARES = (2, 2, 3, 3)
"""Tenths of the answers: by two people in Label Studio, and two through the API."""


def run_faults(folder, backbone, team, answers, faults, seed=0):
    """Raises AssertionError if a promise is broken."""
    start = time.monotonic()
    with installation(folder, backbone, team) as place:
        run = Run(place, folder, seed)
        kinds = [*place.supervisors, *MESSAGE_FAULTS]
        plan = [kind for _ in range(faults) for kind in run.rng.sample(kinds, len(kinds))][:faults]
        for number, fault in enumerate(plan):
            run.round(fault, answers // faults)
            if number == faults // 2:
                run.back_up()
        run.round(None, 10)
        counts = run.verify()
    logs = "".join(path.read_text() for path in (folder / "logs").iterdir())
    assert [secret for secret in run.secrets if secret in logs] == []
    return counts | {"faults": dict(Counter(plan)), "minutes": round((time.monotonic() - start) / 60, 1)}


class Run:
    def __init__(self, place, folder, seed):
        self.place, self.workspace, self.folder, self.rng = (
            place,
            place.workspace,
            folder,
            random.Random(seed),
        )
        corpus = read_corpus(planted.write_corpus(folder / "corpus.csv", count=1000))
        aspects = [NewAspect(*item) for item in planted.ASPECTS.items()]
        self.study, _ = create_study(self.workspace, "planted", corpus, aspects, seed=seed)
        eventually(lambda: len(annotator_links(self.workspace, self.study)) == len(aspects))
        links = annotator_links(self.workspace, self.study)
        projects = {link.aspect: servers.project_of(link.invitation) for link in links}
        tokens = {name: issue_token(self.workspace, name) for name in ("cy", "di")}
        self.people = [
            *(
                LabelStudioPerson(
                    seed, servers.LabelStudioUser(links[0].invitation, f"{name}@example.com"), projects
                )
                for name in ("ann", "bob")
            ),
            *(ApiPerson(name, seed, servers.api_client(place.url, token)) for name, token in tokens.items()),
        ]
        settings = self.workspace.settings
        passwords = [
            url.split(":")[2].partition("@")[0] for url in (settings.database_url, settings.broker_url) if url
        ]
        self.secrets = [*tokens.values(), *passwords, settings.label_studio_token.get_secret_value()]
        self.tampered, self.versions, self.watching = 0, [], True
        threading.Thread(target=self.watch_versions, daemon=True).start()

    def round(self, fault, count):
        with ThreadPoolExecutor(len(self.people)) as pool:
            working = [
                pool.submit(p.work, count * share // 10) for p, share in zip(self.people, SHARES, strict=True)
            ]
            time.sleep(self.rng.uniform(0.1, 2))
            if fault:
                self.inflict(fault)
            for future in working:
                future.result()
        self.accept_held_changes()

    def inflict(self, fault):
        if fault in self.place.supervisors:
            if fault.startswith("Heavy"):
                self.request_deep_retrain()
                time.sleep(2)
            self.place.kill(fault)
        elif "broker" in fault:
            for name in self.place.supervisors:
                if name.startswith("Heavy"):  # So that the job's message waits.
                    self.place.kill(name)
            self.request_deep_retrain()
            self.tampered += self.place.tamper_with_broker(repeat="repeat" in fault)
        else:
            for planned in self.place.proxy.planned.values():
                planned.extend(self.rng.sample(MISHAPS, 3))

    def request_deep_retrain(self):
        with suppress(DBAPIError):
            request_job(self.workspace, self.study, JobKind.DEEP)

    def accept_held_changes(self):
        """Our people delete often enough to count as mass deletions."""
        with suppress(DBAPIError, NotFoundError), self.workspace.read() as session:
            for group in waiting_changes(session, self.study):
                assert group.changed_by == group.annotator or not group.edits
                decide(self.workspace, self.study, group.number, True)

    def watch_versions(self):
        while self.watching:
            with suppress(DBAPIError), self.workspace.read() as session:
                version = live_version(session, self.study)
                if version and (not self.versions or version.number != self.versions[-1][0]):
                    self.versions.append((version.number, head_records(version)))
            time.sleep(0.2)

    def back_up(self):
        """While people answer."""
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(self.people[-1].work, 10)
            before = eventually(lambda: self.unless_away(lambda: study_status(self.workspace, self.study)))
            back_up(self.workspace, self.study, self.folder / "backup.zip")
            working.result()
        other = Workspace(Settings(home=self.folder / "restored"))
        restored = study_status(other, restore(other, self.folder / "backup.zip"))
        assert restored.judgments > 0.9 * before.judgments

    @staticmethod
    def unless_away(read):
        with suppress(DBAPIError):
            return read()

    def ledger(self):
        query = (
            select(Judgment, Question.key, Question.purpose, Annotator.name).join(Question).join(Annotator)
        )
        with self.workspace.read() as session:
            return session.execute(query.order_by(Judgment.id)).all()

    def histories(self):
        found = defaultdict(list)
        for row in self.ledger():
            found[row.name, row.key].append(row.Judgment.answer)
        return found

    def lost(self, said):
        self.accept_held_changes()
        found = self.histories()
        return [key for key in said if (found[key] or [None])[-1] != said[key][-1]]

    def is_idle(self):
        with self.workspace.read() as session:
            busy = session.scalar(select(Job.id).where(Job.state.in_([JobState.QUEUED, JobState.RUNNING])))
            study = session.get_one(Study, self.study.id)
            return not busy and not stale_aspects(session, study, live_version(session, study))

    def verify(self):
        said = {(person.name, key): answers for person in self.people for key, answers in person.said.items()}
        with suppress(AssertionError):
            eventually(lambda: not self.lost(said) and self.is_idle(), 600)
        assert [(key, said[key], self.histories()[key]) for key in self.lost(said)] == []
        assert self.is_idle()
        for key, history in self.histories().items():
            # A poll may miss an answer that was soon changed, but the ledger has nothing that was not said.
            remaining = iter(answer for answer, _ in groupby(said[key]))
            assert all(answer in remaining for answer in history), (key, said[key], history)
        self.watching = False
        self.verify_versions()
        with self.workspace.read() as session:
            jobs = session.scalars(select(Job)).all()
            trained_by = session.scalars(
                select(TrunkRecord.job_id).where(TrunkRecord.job_id.is_not(None))
            ).all()
        assert len(trained_by) == len(set(trained_by))
        deletions = sum(answers.count(None) for answers in said.values())
        return {
            "answers": len(said),
            "in Label Studio": sum(len(person.said) for person in self.people[:2]),
            "edits": sum(map(len, said.values())) - len(said) - deletions,
            "deletions": deletions,
            "messages dropped or repeated": self.tampered,
            "versions checked": len(self.versions),
            "jobs": dict(
                Counter(
                    f"{job.state}: {job.message}" if job.state == JobState.FAILED else job.state
                    for job in jobs
                )
            ),
            "jobs restarted": sum(job.attempt > 1 for job in jobs),
        }

    def verify_versions(self):
        """Each live version learned from just the answers that stood at its time, and none knew less."""
        assert [number for number, _ in self.versions] == sorted({number for number, _ in self.versions})
        ledger = self.ledger()
        for aspect in self.study.aspects:
            standing, counts, count = {}, {0: 0}, 0
            for row in ledger:
                if row.Judgment.aspect_id == aspect.id:
                    counts_now = bool(row.Judgment.answer) and row.purpose not in ("check", *CONTROL_PURPOSES)
                    count += counts_now - standing.get((row.name, row.key), False)
                    standing[row.name, row.key], counts[row.Judgment.id] = counts_now, count
            records = [heads[aspect.id] for _, heads in self.versions]
            known = [record.inputs.last_judgment_id for record in records]
            assert known == sorted(known)
            assert [record.judgments for record in records] == [counts[last] for last in known]
