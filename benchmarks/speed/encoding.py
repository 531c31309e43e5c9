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
from annotator.store.studies import Study
from annotator.store.versions import Release
from annotator.study.exchange.deriving import derive_from_labels
from annotator.study.models.caching import cache_texts
from annotator.study.models.vectors import encode
from annotator.study.records.studies import NewAspect, create_study
from annotator.study.records.versions import make_release
from annotator.study.training.retraining import retrain
from annotator.workspace import Workspace
from benchmarks.corpora import BACKBONES
from benchmarks.plain import in_int8, without_bfloat16
from benchmarks.rig import servers
from benchmarks.speed.pages import web_server
from trainer.export.onnx_model import export_graph, write_onnx

PROMPTS = {BACKBONES["e5"]: "query: ", BACKBONES["minilm"]: ""}
STOCK_SCRIPT = f"""
import json, sys
from sentence_transformers import SentenceTransformer
texts = [json.loads(line)["text"] for line in open(sys.argv[1])]
for name, prompt in list({PROMPTS}.items())[: int(sys.argv[2])]:
    SentenceTransformer(name, local_files_only=True).encode(texts, prompt=prompt, batch_size=16)
"""
Timings = dict[str, tuple[float, ...]]
"""Our seconds, then stock's with the first backbone, and with both."""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_encoding(data: Path) -> dict[str, Timings]:
    models = [SentenceTransformer(name) for name in PROMPTS]
    documents = read_corpus(data / "csfcube.jsonl.gz", ["text"], "id").documents
    # Stock would cut longer texts short, and MiniLM does that soonest.
    longest = min(model.max_seq_length for model in models) - 2
    abstracts = [d.text for d in documents[:600] if len(models[0].tokenizer(d.text).input_ids) <= longest]
    samples = {
        "800 short texts": list(dict.fromkeys(d.text.partition(". ")[0][:300] for d in documents))[:800],
        "120 abstracts": abstracts[:120],
    }
    with tempfile.TemporaryDirectory() as scratch:
        workspace, plain = Workspace(Settings(home=Path(scratch))), Path(scratch, "plain")
        study, releases = _example(workspace)
        plain.mkdir()  # Training would not change its speed.
        body = SentenceTransformer(BACKBONES["e5"], device="cpu")
        write_onnx(export_graph(body, 384), body, torch.nn.Linear(384, 384), "", plain / "onnx")
        results = {}
        with web_server(Path(scratch), torch.get_num_threads()) as (url, _):
            post = partial(servers.api_client(url, issue_token(workspace, None)).post, f"{url}/v1/embeddings")
            request = {"model": "example/tone@2", "encoding_format": "base64"}
            post(json=request | {"input": abstracts[-20:]}).raise_for_status()  # To load the model.
            for sample, texts in samples.items():
                first, second = map(partial(_stock, texts), models, PROMPTS.values())
                ours = _in_python(workspace, study, releases, texts)
                ours["after a deep retrain: one aspect over HTTP"] = seconds(
                    lambda texts=texts: post(json=request | {"input": texts}).raise_for_status()
                )
                found: Timings = {work: (own, first, first + second) for work, own in ours.items()}
                in_onnx = min(seconds(partial(in_int8(plain, size), texts)) for size in (2, 16))
                found["plain export of e5-small in int8"] = in_onnx, first
                found["after a deep retrain: the whole `encode` command"] = _commands(Path(scratch), texts)
                results[sample] = found
    return results


def _example(workspace: Workspace) -> tuple[Study, dict[str, Release]]:
    aspects = [NewAspect(*item) for item in EXAMPLE_ASPECTS.items()]
    study, _ = create_study(workspace, "example", read_corpus(EXAMPLE_FILE), aspects)
    derive_from_labels(workspace, study, {name: name for name in EXAMPLE_ASPECTS}, 200)
    releases = {}
    for deep, when in enumerate(["before a deep retrain", "after a deep retrain"]):
        retrain(workspace, study, deep=bool(deep), publish=True)
        releases[when] = make_release(workspace, study)
    return study, releases


def _stock(texts: list[str], model: SentenceTransformer, prompt: str) -> float:
    """At the better of two batch sizes."""
    model.encode(texts[:8])
    return min(seconds(partial(model.encode, texts, prompt=prompt, batch_size=size)) for size in (8, 32))


def _in_python(
    workspace: Workspace, study: Study, releases: dict[str, Release], texts: list[str]
) -> dict[str, float]:
    found, tone = {}, [aspect for aspect in study.aspects if aspect.name == "tone"]
    for when, release in releases.items():
        ours = partial(encode, workspace, study, release.version)
        ours(texts[:8])
        found[f"{when}: caching"] = seconds(
            partial(cache_texts, workspace, study, release.version.trunk, texts)
        )
        found[f"{when}: one aspect"] = seconds(partial(ours, texts, tone))
        found[f"{when}: three aspects"] = seconds(partial(ours, texts))
    with without_bfloat16():
        found[f"{when}: one aspect, without bfloat16"] = seconds(partial(ours, texts, tone))
    return found


def _commands(home: Path, texts: list[str]) -> tuple[float, ...]:
    write_rows(file := home / "texts.jsonl", ["text"], ({"text": text} for text in texts))
    ours = [Path(sys.executable).with_name("aspectwise"), "encode", "example", file, file.with_suffix(".npz")]
    stock = ([sys.executable, "-c", STOCK_SCRIPT, file, count] for count in "12")
    run = partial(subprocess.run, env=servers.environment({"home": home}), check=True, capture_output=True)
    return tuple(seconds(partial(run, command)) for command in (ours, *stock))
