"""Two heavy workers that share only PostgreSQL, Redis and the model storage."""

import os
import sys

import pytest
from safetensors import safe_open

from annotator.cli.launcher.processes import Service
from annotator.corpus import read_corpus
from annotator.installation.jobs import recent_jobs
from annotator.settings import Settings
from annotator.study.records.studies import NewAspect, create_study
from annotator.workspace import Workspace
from benchmarks.rig import planted, servers
from benchmarks.rig.servers import eventually

pytestmark = pytest.mark.servers
DOCUMENTS = 50_000


def test_workers_share_a_large_corpus_and_one_finishes_it_when_the_other_is_killed(backbone, tmp_path):
    corpus = read_corpus(planted.write_corpus(tmp_path / "large.csv", count=DOCUMENTS))
    with servers.team_servers(tmp_path) as (_, here), servers.supervising(tmp_path) as supervisor:
        here |= {"home": tmp_path / "home", "backbone": backbone}
        workspace = Workspace(Settings(**here))
        study, _ = create_study(workspace, "large", corpus, [NewAspect("colour", "the paint")])
        commands = {
            "beat": "beat",
            "fast": "worker -Q fast",
            "first": "worker -Q heavy",
            "second": "worker -Q heavy",
        }
        for name, command in commands.items():
            celery = [sys.executable, "-m", "celery", "-A", "worker.app", *command.split()]
            supervisor.start(Service(name, celery, servers.environment(here)))

        def indexing():
            return recent_jobs(workspace, study, 50, "index")

        eventually(lambda: sum(job.state == "running" and job.progress > 0 for job in indexing()) == 2, 300)
        os.kill(supervisor.process_of("first").pid, 9)
        eventually(lambda: any(job.message == "All documents can be searched." for job in indexing()), 300)
        workspace.engine.dispose()
    shards = workspace.files(study).root.glob("caches/*/*.safetensors")
    hashes = [row.tobytes() for shard in shards for row in safe_open(shard, "np").get_tensor("hashes")]
    assert len(hashes) == len(set(hashes)) == DOCUMENTS
