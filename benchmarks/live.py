"""The live loop on banking: `aspectwise up`, and a simulated annotator who answers through Label Studio."""

import tempfile
import threading
import time
from dataclasses import asdict
from pathlib import Path
from statistics import median, quantiles

import numpy as np

from annotator.installation.jobs import find_job, request_job
from annotator.settings import Settings
from annotator.store.enums import JobKind
from annotator.study.evaluation.simulation import STUDY, prepare_simulation, unseen_vectors
from annotator.study.records.studies import find_study
from annotator.study.records.versions import live_version, stale_aspects
from annotator.workspace import Workspace
from benchmarks.corpora import load_split
from benchmarks.rig import servers
from benchmarks.watcher import Watcher
from trainer.supervision.simulated import SimulatedAnnotator


def run_live(data: Path, answers: int = 300) -> dict:
    """One answer a second. At the end, a deep retrain is asked for."""
    split, rng = load_split(data, "banking"), np.random.default_rng(0)
    rows = {document.full_text: row for row, document in enumerate(split.corpus.documents)}
    with tempfile.TemporaryDirectory() as scratch:
        prepare_simulation(split, home := Path(scratch) / "home", None)
        workspace = Workspace(Settings(home=home))
        study = find_study(workspace, STUDY)

        def scores() -> dict:
            return asdict(split.retrieval(unseen_vectors(workspace, study, split))["intent"])

        untrained = scores()
        with servers.up(home, auto_deep_minutes=0) as up:
            invitations = {aspect.name: up.invitation(STUDY, aspect.name) for aspect in study.aspects}
            user = servers.LabelStudioUser(invitations["intent"], "simulated@example.com")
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
                    task, answer=SimulatedAnnotator().answer(split.labels[aspect], *shown, rng).name.lower()
                )
                answered_at[task["data"]["screen"]] = time.monotonic()
            pace = len(answered_at) / (time.monotonic() - start)
            time.sleep(15)
            watcher.done.set()
            with workspace.read() as session:
                assert not stale_aspects(session, study, live_version(session, study))
            delays, fast = watcher.delays(answered_at), scores()
            job = request_job(workspace, study, JobKind.DEEP)
            servers.eventually(lambda: find_job(workspace, study, job.id).finished_at, 3600)
        return {
            "answers": len(answered_at),
            "recorded": len(delays),
            "answers a second": pace,
            "times dry": dry,
            "median seconds": median(delays),
            "95th percentile": quantiles(delays, n=20)[-1],
            "untrained": untrained,
            "fast": fast,
            "deep": scores(),
        }
