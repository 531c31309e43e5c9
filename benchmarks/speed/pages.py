"""Search and the admin pages over HTTP: on the first visit, and again after a new version has gone live."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import httpx

from annotator.cli.launcher.processes import Service
from annotator.cli.launcher.stack import answers
from annotator.installation.access import issue_token
from annotator.settings import Settings
from annotator.study.records.studies import find_study
from annotator.study.training.refitting import refit
from annotator.workspace import Workspace
from benchmarks.rig import planted, servers
from benchmarks.speed.memory import Peak
from benchmarks.speed.studies import ASPECTS, STUDY, copy_of

PAGES = [
    *("", "/annotators", "/annotators/review?annotator=imported", "/jobs", "/search?like=5", "/rank?like=5"),
    *("/clusters", "/highlights", "/map", "/cross-aspect", "/disagreements", "/versions", "/aspects"),
    *("/documents", "/documents?words=unheardof", "/settings"),
]


def seconds(request: Callable[[], httpx.Response]) -> float:
    start = time.perf_counter()
    request().raise_for_status()
    return time.perf_counter() - start


@contextmanager
def web_server(home: Path, threads: int) -> Iterator[tuple[str, int]]:
    """Its address and its process id."""
    address = f"127.0.0.1:{servers.free_port()}"
    settings = servers.environment({"home": home, "admin_password": "speed"})
    with servers.supervising(home) as supervisor:
        command = [sys.executable, "-m", "annotator.web", address]
        process = supervisor.start(Service("Web", command, settings | {"OMP_NUM_THREADS": str(threads)}))
        supervisor.wait_until(lambda: answers(f"http://{address}"))
        yield f"http://{address}", process.pid


def time_pages(data: Path, size: int) -> dict:
    with copy_of(size) as home, web_server(home, 1) as (url, pid):
        workspace, peak = Workspace(Settings(home=home)), Peak(pid)
        study, admin = find_study(workspace, STUDY), servers.signed_in(url, "speed")
        api = servers.api_client(url, issue_token(workspace, None))
        weights = {next(iter(ASPECTS)): 1}
        requests = {
            "search by document": partial(
                api.post, f"{STUDY}/search", json={"weights": weights, "like": ["7"]}
            ),
            "search by text": lambda: api.post(
                f"{STUDY}/search", json={"weights": weights, "text": f"Dark, {time.time()}"}
            ),
            **{f"page {page or '/'}": partial(admin.get, f"/studies/{STUDY}{page}") for page in PAGES},
        }
        results = {name: {"first": seconds(request)} for name, request in requests.items()}
        later: dict[str, list[float]] = {name: [] for name in requests}
        for _ in range(3):
            planted.answer_questions(workspace, study, 1, answer=lambda *_: "tie")
            refit(workspace, study)
            for name, request in requests.items():
                later[name].append(seconds(request))
        for name, request in requests.items():
            results[name] |= {"after a new version": median(later[name]), "again": seconds(request)}
        return results | {"MB": peak.megabytes}
