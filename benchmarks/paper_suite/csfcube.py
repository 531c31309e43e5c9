"""CSFCube (Mysore et al. 2021): people's grades of one fold's queries as triplets, scored on the other's."""

import json
import random
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, ndcg_score

from annotator.corpus import read_corpus, read_table, read_texts, write_rows
from annotator.store.studies import Study
from annotator.study.evaluation.splits import labelled_split
from annotator.study.exchange.judgment_import import import_judgments
from annotator.study.records.studies import NewAspect
from annotator.workspace import Workspace
from benchmarks.paper_suite.task import Task

ASPECTS = {
    "background": "the problem that the paper addresses, its motivation and its goal",
    "method": "the method, model or approach that the paper proposes or uses",
    "result": "the results and findings of the experiments",
}
TRIPLETS = 800
RELEVANT_GRADE = 2


def csfcube_task(data: Path, fold: int) -> Task:
    path = data / "csfcube.jsonl.gz"
    corpus = read_corpus(path, ["text"], "id")
    texts = {document.id: document.full_text for document in read_texts(path, ["text"], "id")}
    split = labelled_split(corpus, corpus.documents, [], [])
    split = replace(split, aspects=[NewAspect(*item) for item in ASPECTS.items()])
    grades: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for row in read_table(data / "csfcube_judgments.jsonl.gz").rows:
        grades[row.cells["query"], row.cells["aspect"]][row.cells["candidate"]] = int(row.cells["grade"])
    folds = json.loads((data / "csfcube_folds.json").read_text())["all"]
    trainable, tested = (
        [tuple(name.split("_")) for name in folds[f"fold{fold}_{use}"]] for use in ("dev", "test")
    )
    scored = list(dict.fromkeys(key for query in tested for key in (query[0], *grades[query])))
    rows, stored = {key: row for row, key in enumerate(scored)}, {d.id for d in corpus.documents}

    def teach(workspace: Workspace, study: Study, count: int) -> None:
        """Each query gives equally many pairs of candidates with different grades."""
        rng, judgments = random.Random(0), []
        for anchor, aspect in trainable:
            graded = {key: grade for key, grade in grades[anchor, aspect].items() if anchor != key in stored}
            pairs = [
                (left, right) for left, right in permutations(graded, 2) if graded[left] != graded[right]
            ]
            share = count // sum(query[1] == aspect for query in trainable)
            for left, right in rng.sample(pairs, min(share, len(pairs))):
                answer = "left" if graded[left] > graded[right] else "right"
                judgments.append(
                    {"aspect": aspect, "anchor": anchor, "left": left, "right": right, "answer": answer}
                )
        with tempfile.TemporaryDirectory() as scratch:
            write_rows(file := Path(scratch) / "grades.jsonl", list(judgments[0]), judgments)
            import_judgments(workspace, study, file)

    def score(vectors: dict[str, NDArray]) -> dict:
        precisions, gains = [], []
        for query, aspect in tested:
            graded = grades[query, aspect]
            cosines = vectors[aspect][[rows[key] for key in graded]] @ vectors[aspect][rows[query]]
            truth = np.array(list(graded.values()))
            precisions.append(average_precision_score(truth >= RELEVANT_GRADE, cosines))
            gains.append(ndcg_score([truth], [cosines], k=len(truth) // 5))
        return {"map": 100 * fmean(precisions), "ndcg": 100 * fmean(gains)}

    every = [texts[key] for key in scored]
    return Task(
        "csfcube", split, list(ASPECTS), (0, TRIPLETS), teach, every, score, lambda: list(texts.values())
    )
