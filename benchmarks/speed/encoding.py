"""Our encoding beside unchanged `SentenceTransformer.encode`, on CSFCube, which nothing was tuned on."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

from annotator.corpus import read_corpus, write_rows
from annotator.example import EXAMPLE_ASPECTS, EXAMPLE_FILE
from annotator.installation.access import issue_token
from annotator.settings import Settings
from annotator.study.exchange.deriving import derive_from_labels
from annotator.study.models.caching import cache_texts
from annotator.study.models.vectors import encode
from annotator.study.records.studies import NewAspect, create_study
from annotator.study.records.versions import make_release
from annotator.study.training.preparing import catch_up
from annotator.study.training.retraining import retrain
from annotator.workspace import Workspace
from benchmarks.corpora import BACKBONES
from benchmarks.rig import servers
from benchmarks.speed.pages import web_server

PEER, PROMPT = BACKBONES["e5"], "query: "
PEER_SCRIPT = f"""
import json, sys
from sentence_transformers import SentenceTransformer
texts = [json.loads(line)["text"] for line in open(sys.argv[1])]
model = SentenceTransformer("{PEER}", local_files_only=True)
model.encode(texts, prompt="{PROMPT}", batch_size=16)
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_encoding(data: Path) -> dict:
    peer = SentenceTransformer(PEER, device="cpu")
    documents = read_corpus(data / "csfcube.jsonl.gz", ["text"], "id").documents
    abstracts = [d.text for d in documents[:600] if len(peer.tokenizer(PROMPT + d.text).input_ids) <= 512]
    samples = {
        "short": list(dict.fromkeys(d.text.partition(". ")[0][:300] for d in documents))[:800],
        "long": abstracts[:120],
    }
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Settings(home=Path(scratch)))
        aspects = [NewAspect(*item) for item in (EXAMPLE_ASPECTS | {"length": "how much is said"}).items()]
        study, _ = create_study(workspace, "example", read_corpus(EXAMPLE_FILE), aspects)
        single, _ = create_study(workspace, "single", read_corpus(EXAMPLE_FILE), aspects[:1], PEER)
        derive_from_labels(workspace, study, {name: name for name in EXAMPLE_ASPECTS}, 200)
        releases = {}
        for kind in ("pretrained trunk", "deep trunk"):
            retrain(workspace, study, deep=kind == "deep trunk", publish=True)
            releases[kind] = make_release(workspace, study)
        results = {}
        with web_server(Path(scratch), torch.get_num_threads()) as (url, _):
            post = servers.api_client(url, issue_token(workspace, None)).post
            for length, texts in samples.items():
                peer.encode(texts[:8])
                peers = {
                    size: seconds(partial(peer.encode, texts, prompt=PROMPT, batch_size=size))
                    for size in (8, 32)
                }
                best = min(peers, key=peers.get)
                four = seconds(
                    lambda t=texts, size=best: [
                        peer.encode(t, prompt=PROMPT, batch_size=size) for _ in range(4)
                    ]
                )
                found = {"texts": len(texts), "peer": min(peers[best], four / 4), "four peers": four}
                alone = partial(encode, workspace, single, catch_up(workspace, single))
                alone(texts[:8])
                found["first backbone only: one aspect"] = seconds(partial(alone, texts))
                for kind, release in releases.items():
                    ours = partial(encode, workspace, study, release.version)
                    ours(texts[:8])
                    found[f"{kind}: caching"] = seconds(
                        partial(cache_texts, workspace, study, release.version.trunk, texts)
                    )
                    found[f"{kind}: one aspect"] = seconds(partial(ours, texts, study.aspects[:1]))
                    found[f"{kind}: four aspects"] = seconds(partial(ours, texts))
                body = {"model": "example/tone@2", "encoding_format": "base64"}
                post(f"{url}/v1/embeddings", json=body | {"input": "Warming up."}).raise_for_status()
                found["deep trunk: HTTP"] = seconds(
                    partial(post, f"{url}/v1/embeddings", json=body | {"input": texts})
                )
                write_rows(file := Path(scratch, "texts.jsonl"), ["text"], ({"text": text} for text in texts))
                command = [
                    Path(sys.executable).with_name("aspectwise"),
                    "encode",
                    "example",
                    file,
                    file.with_suffix(".npz"),
                ]
                run = partial(
                    subprocess.run,
                    env=servers.environment({"home": scratch}),
                    check=True,
                    capture_output=True,
                )
                found["deep trunk: command, four aspects"] = seconds(partial(run, command))
                found["peer script"] = seconds(partial(run, [sys.executable, "-c", PEER_SCRIPT, file]))
                results[length] = found
    return results
