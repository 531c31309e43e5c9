"""The task API of `aspectwise up`, while other clients ask for more embeddings than it can give."""

import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil

from annotator.corpus import read_corpus
from annotator.installation.access import issue_token
from annotator.settings import Settings
from annotator.store.enums import TokenRole
from annotator.study.records.studies import NewAspect, create_study
from annotator.study.records.versions import make_release
from annotator.study.training.preparing import catch_up
from annotator.workspace import Workspace
from benchmarks.rig import servers
from benchmarks.speed.studies import ASPECTS, STUDY, write_corpus
from benchmarks.speed.team import NAMES, Team

DOCUMENTS, CLIENTS, PATIENCE_SECONDS = 300, 8, 30
ANNOTATORS, PAUSE_SECONDS = 20, 1


def time_flood(data: Path) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        workspace, file = Workspace(Settings(home=Path(scratch, "home"))), Path(scratch, "corpus.csv")
        labels, corpus = write_corpus(data, DOCUMENTS, file), read_corpus(file)
        study, _ = create_study(workspace, STUDY, corpus, [NewAspect(*item) for item in ASPECTS.items()])
        catch_up(workspace, study)
        make_release(workspace, study)
        texts = [document.text for document in corpus.documents]
        megabyte = "".join(islice(cycle(" ".join(texts)), 990_000))
        loads = {
            "1 MB in 990 texts": [f"{n} {megabyte[1000 * n :][:1000]}" for n in range(990)],
            "one text of 1 MB": [megabyte],
            "one short text": texts[:1],
        }
        with servers.up(workspace.settings.home, auto_deep_minutes=0) as up:
            team = Team(workspace, study, up, labels)
            client = servers.api_client(
                f"http://127.0.0.1:{up.port}", issue_token(workspace, None, TokenRole.EMBEDDINGS)
            )
            _embed(client, texts[:1], 120)
            results = {"none": team.through_api(ANNOTATORS, PAUSE_SECONDS)}
            for name, load in loads.items():
                with _flooding(client, load) as replies:
                    results[name] = team.through_api(ANNOTATORS, PAUSE_SECONDS)
                results[name] |= {"embeddings": dict(replies), "seconds until idle": _seconds_until_idle(up)}
            return results


def _embed(client: httpx.Client, texts: list[str], patience: float) -> str:
    body = {"model": f"{STUDY}/{NAMES[0]}@1", "input": texts}
    try:
        return str(
            client.post(client.base_url.join("/v1/embeddings"), json=body, timeout=patience).status_code
        )
    except httpx.TimeoutException:
        return "left"


@contextmanager
def _flooding(client: httpx.Client, texts: list[str]) -> Iterator[Counter[str]]:
    """Each client sends its request again at once, or a second after a refusal."""
    replies, finished = Counter[str](), threading.Event()

    def send() -> None:
        while not finished.is_set():
            replies[reply := _embed(client, texts, PATIENCE_SECONDS)] += 1
            finished.wait(reply == "429")

    threads = [threading.Thread(target=send) for _ in range(CLIENTS)]
    for thread in threads:
        thread.start()
    try:
        yield replies
    finally:
        finished.set()
        for thread in threads:
            thread.join()


def _seconds_until_idle(up: servers.Up) -> float:
    """From when the last client left, until the web server and its children use next to no processor."""
    (web,) = (
        child for child in psutil.Process(up.process.pid).children() if "annotator.web" in child.cmdline()
    )

    def used() -> float:
        return sum(sum(process.cpu_times()[:4]) for process in [web, *web.children()])

    start, before, after = time.monotonic(), -1.0, used()
    while after - before > 0.03:
        idle_since = time.monotonic()
        time.sleep(1)
        before, after = after, used()
    return idle_since - start
