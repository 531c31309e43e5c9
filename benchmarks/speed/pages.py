"""The web server's processor time for a request: the first, the next after a new version, and a repeat."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import httpx
import psutil

from annotator.cli.launcher.processes import Service
from annotator.cli.launcher.stack import answers
from annotator.installation.access import issue_token
from annotator.settings import Settings
from annotator.store.studies import Study
from annotator.study.records.studies import find_study
from annotator.study.training.refitting import refit
from annotator.workspace import Workspace
from benchmarks.rig import planted, servers
from benchmarks.speed.memory import Peak
from benchmarks.speed.studies import ASPECTS, STUDY, copy_of, new_documents

Requests = dict[str, Callable[[], httpx.Response]]
ASPECT, REPEATS = next(iter(ASPECTS)), 3
DOWNLOADS = ["clusters.csv", "ranking.csv?like=5"]
PAGES = [
    *("", "/annotators", "/annotators/review?annotator=imported", "/jobs", "/search?like=5", "/rank?like=5"),
    *("/clusters", "/highlights", "/map", "/cross-aspect", "/disagreements", "/versions", "/aspects"),
    *("/documents", "/documents?words=unheardof", "/settings"),
]


def processor_seconds(server: psutil.Process, request: Callable[[], httpx.Response], times: int = 1) -> float:
    """The system counts in steps of 10 ms."""
    before = sum(server.cpu_times()[:2])
    for _ in range(times):
        request().raise_for_status()
    return (sum(server.cpu_times()[:2]) - before) / times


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
        admin.timeout = api.timeout = httpx.Timeout(600)
        seconds, requests = partial(processor_seconds, psutil.Process(pid)), _looking(admin, api)
        results = {name: {"first": seconds(request)} for name, request in requests.items()}
        later: dict[str, list[float]] = {name: [] for name in requests}
        for _ in range(3):
            planted.answer_questions(workspace, study, 1, answer=lambda *_: "tie")
            refit(workspace, study)
            for name, request in requests.items():
                later[name].append(seconds(request))
        for name, request in requests.items():
            results[name] |= {"after a new version": median(later[name]), "again": seconds(request, REPEATS)}
        for file in DOWNLOADS:
            results[f"download {file}"] = {"first": seconds(partial(admin.get, f"/studies/{STUDY}/{file}"))}
        for name, request in _changing(admin, api, find_study(workspace, STUDY)).items():
            results[name] = {"first": seconds(request), "again": seconds(request, REPEATS)}
        return results | {"MB": peak.megabytes}


def _looking(admin: httpx.Client, api: httpx.Client) -> Requests:
    return {
        "search by document": lambda: _search(api, like=["7"]),
        "search by text": lambda: _search(api, text=f"Dark, {time.time()}"),
        "status": partial(api.get, STUDY),
        **{f"page {page or '/'}": partial(admin.get, f"/studies/{STUDY}{page}") for page in PAGES},
    }


def _changing(admin: httpx.Client, api: httpx.Client, study: Study) -> Requests:
    """Each change is followed by the search or page that shows it."""
    numbers = count(100)

    def correct(**query: object) -> httpx.Response:
        verdict = query | {"id": str(next(numbers)), "alike": True}
        api.put(f"{STUDY}/aspects/{ASPECT}/corrections", json=verdict).raise_for_status()
        return _search(api, **query)

    def keep_groups() -> httpx.Response:
        page = f"/studies/{STUDY}/clusters"
        form = {"csrf_token": servers.csrf_token(admin, page), "name.1": f"Stouts {next(numbers)}"}
        address = f"/studies/{STUDY}/groups?version={study.live_version}"
        return admin.post(address, data=form, headers={"Referer": page})

    def add() -> httpx.Response:
        added = {"documents": new_documents(f"request {next(numbers)}", 1)}
        api.post(f"{STUDY}/documents", json=added).raise_for_status()
        return _search(api, like=["7"])

    return {
        "correct a hit, and search": lambda: correct(like=["7"]),
        "correct a typed query, and search": lambda: correct(text=f"Pale, {next(numbers)}"),
        "name a group": keep_groups,
        "add a document, and search": add,
    }


def _search(api: httpx.Client, **query: object) -> httpx.Response:
    return api.post(f"{STUDY}/search", json={"weights": {ASPECT: 1}, **query})
