"""Whether the overview tells the truth: its intervals, verdict and advice; and teaching from search."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from annotator.settings import Settings
from annotator.store.studies import Aspect
from annotator.study.evaluation.simulation import Plan, Run
from annotator.study.explore.search import Query, search
from annotator.study.explore.teaching import correct
from annotator.study.models.caching import cached_features
from annotator.study.models.loading import head_and_pool, pool_documents
from annotator.study.models.untrained import backbone_spaces, backbone_vectors, searched_rows
from annotator.study.progress.status import study_status
from annotator.study.records.studies import find_study
from annotator.study.records.versions import require_live_version
from annotator.study.training.preparing import catch_up
from annotator.workspace import Workspace
from benchmarks.corpora import DESCRIPTIONS, MEASURES, load_split
from benchmarks.results import Rows, recalled, remembered
from benchmarks.suite import prepared_home, runs_of
from trainer.evaluation.precision import Space
from trainer.triplets import Answer

CORPORA = ("banking", "cebab", "pico")
SEEDS = range(20)
CLEAR_GAIN = 0.05
QUERIES, CORRECTED_HITS = 10, 10


def measure_gain(data: Path, corpus: str, seed: int, answers: int) -> None:
    remembered(f"gain-{corpus}-{seed}", partial(_watch, data, corpus, seed, answers))


def measure_teaching(data: Path, seed: int) -> None:
    remembered(f"teaching-{seed}", partial(_teach, data, seed))


def honesty_table() -> Rows:
    yield [
        "corpus",
        "readings",
        "covers now",
        "covers untrained",
        "covers gain",
        "half-width",
        '"better" at 300',
    ]
    for corpus in CORPORA:
        if not (
            points := [p for seed in SEEDS for p in recalled(f"gain-{corpus}-{seed}") or [] if p["gain"]]
        ):
            continue
        covered = (
            format(
                fmean(p["gain"][name]["low"] <= p["truth"][name] <= p["gain"][name]["high"] for p in points),
                ".0%",
            )
            for name in ("now", "untrained", "difference")
        )
        at_300 = [p for p in points if p["answers"] == 300]
        width = fmean(p["gain"]["difference"]["high"] - p["gain"]["difference"]["low"] for p in at_300) / 2
        found = [p["gain"]["verdict"] == "better" for p in at_300 if p["truth"]["difference"] >= CLEAR_GAIN]
        yield [corpus, len(points), *covered, f"{width:.3f}", f"{sum(found)} of {len(found)}"]


def advice_table() -> Rows:
    """From the quality runs, which note the advice at every point."""
    yield ["run", "aspect", "rise from 300 to 1,000", "first advice to stop", "its cost"]
    for name in (f"{corpus}{variant}" for corpus in DESCRIPTIONS for variant in ("", "-fast")):
        measure = MEASURES[name.removesuffix("-fast")]
        for run in runs_of(name):
            for place, aspect in enumerate(run[0]["retrieval"]):
                scores = {point["answers"]: point["retrieval"][aspect][measure] for point in run}
                stop = next(
                    (p["answers"] for p in run if p["aspects"][place]["advice"]["verdict"] == "stop"), None
                )
                cost = f"{scores[1000] - scores[stop]:.3f}" if stop else "–"
                yield [name, aspect, f"{scores[1000] - scores[300]:.3f}", stop or "never", cost]


def teaching_table() -> Rows:
    yield ["seed", "queries in order before", "at once", "after the refit", "MAP before", "MAP after"]
    for seed in SEEDS:
        if run := recalled(f"teaching-{seed}"):
            yield [
                seed,
                *(f"{count} of {QUERIES}" for count in run["ordered"]),
                *(f"{m:.3f}" for m in run["map"]),
            ]


@contextmanager
def _run(data: Path, corpus: str, seed: int, answers: int) -> Iterator[Run]:
    """Without deep retrains."""
    split = load_split(data, corpus)
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(prepared_home(corpus, split), Path(scratch) / "home")
        workspace = Workspace(Settings(home=home, database_url=""))
        yield Run(workspace, split, Plan([answers], deep=False), seed)
        workspace.engine.dispose()


def _watch(data: Path, corpus: str, seed: int, answers: int) -> list[dict]:
    points = []
    with _run(data, corpus, seed, answers) as run:
        for budget in range(100, answers + 1, 100):
            while run.answered < budget:
                run.answer_round(budget)
            measured = study_status(run.workspace, run.study)
            for aspect, status in zip(run.study.aspects, measured.aspects, strict=True):
                gain = status.gain if status.gain and status.gain.is_known else None
                points.append(
                    {
                        "aspect": aspect.name,
                        "answers": budget,
                        "gain": gain and asdict(gain),
                        "truth": gain and _truth(run, aspect, gain.backbone),
                    }
                )
    return points


def _truth(run: Run, aspect: Aspect, backbone: str) -> dict[str, float]:
    """By the labels, for unseen texts that search the pool. Two documents are alike if both would be."""
    workspace, study, split = run.workspace, run.study, run.split
    version = require_live_version(workspace, study)
    documents, labels = pool_documents(workspace, study, version.trunk), split.labels[aspect.name]
    unseen, known = np.arange(len(split.unseen)), len(split.corpus.documents)
    rows = [*(run.rows[key] for key in documents.ids.tolist()), *(known + unseen)]
    anchors = len(documents.ids) + unseen

    def precision(*vectors: NDArray) -> float:
        nearest = Space(np.concatenate(vectors), searched_rows(documents)).nearest(anchors)
        searches = zip(anchors, nearest, strict=True)
        answers = [
            labels.answer(rows[anchor], rows[hit], rows[hit]) for anchor, hits in searches for hit in hits
        ]
        return fmean(answer == Answer.BOTH for answer in answers if answer != Answer.SKIP)

    head, pool = head_and_pool(workspace, study, version, aspect)
    features = cached_features(workspace, study, version.trunk, split.unseen)
    spaces = backbone_spaces(workspace, study, version)
    now = precision(head.embed(pool.views).numpy(), head(features).numpy())
    untrained = precision(
        spaces[backbone].vectors, backbone_vectors([features])[list(spaces).index(backbone)]
    )
    return {"now": now, "untrained": untrained, "difference": now - untrained}


def _teach(data: Path, seed: int) -> dict[str, list]:
    """On banking after 100 answers, ten unseen texts are typed in, and their first ten hits are judged."""
    with _run(data, "banking", seed, 100) as run:
        while run.answered < 100:
            run.answer_round(100)
        workspace, (aspect,), split = run.workspace, run.study.aspects, run.split
        labels, before = split.labels[aspect.name].values, run.measure().retrieval[aspect.name].map

        def hits(query: Query, count: int) -> list:
            study = find_study(workspace, run.study.name)
            return search(workspace, study, require_live_version(workspace, study), query, count)

        judged: list[tuple[Query, dict[str, bool]]] = []
        for row in np.random.default_rng(seed).permutation(len(split.unseen)):
            query, own = (
                Query({aspect.name: 1}, text=split.unseen[row]),
                labels[len(split.corpus.documents) + row],
            )
            verdicts = {
                m.document.key: labels[run.rows[m.document.id]] == own for m in hits(query, CORRECTED_HITS)
            }
            if not _is_ordered(list(verdicts.values())):
                judged.append((query, verdicts))
            if len(judged) == QUERIES:
                break

        def ordered() -> int:
            lists = (
                [said[m.document.key] for m in hits(q, len(labels)) if m.document.key in said]
                for q, said in judged
            )
            return sum(map(_is_ordered, lists))

        counts, version = [ordered()], require_live_version(workspace, run.study)
        for query, verdicts in judged:
            for key, alike in verdicts.items():
                correct(workspace, run.study, version, aspect, query, key, alike, "admin")
        counts.append(ordered())
        run.study = find_study(workspace, run.study.name)
        catch_up(workspace, run.study)
        return {"ordered": [*counts, ordered()], "map": [before, run.measure().retrieval[aspect.name].map]}


def _is_ordered(alike: list[bool]) -> bool:
    return alike == sorted(alike, reverse=True)
