"""Jain et al. 2018, §4.2: triplets from the ratings and classes of reviews."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import NDArray
from sqlalchemy import select

from annotator.corpus import read_texts
from annotator.store.studies import Document, Study
from annotator.study.exchange.deriving import derive_from_labels
from annotator.workspace import Workspace
from benchmarks.corpora import load_split
from benchmarks.paper_suite.task import Task
from trainer.evaluation.retrieval import cross_auc, decorrelated_cross_auc

COUNTS = (0, 10, 20, 30, 50, 100, 200, 300, 1000, 4000)
PRETRAINING_TEXTS = 12_000


def review_task(data: Path, corpus: str, counts: Sequence[int] = COUNTS) -> Task:
    split = load_split(data, corpus)
    aspects = [aspect.name for aspect in split.aspects]
    classes = {name: split.unseen_classes(name) for name in aspects}

    def add_labels(workspace: Workspace, study: Study) -> None:
        """Those of the study's own documents."""
        with workspace.write(study) as session:
            for row, document in enumerate(session.scalars(select(Document).order_by(Document.id))):
                document.fields = {name: str(split.labels[name].values[row]) for name in aspects}

    def teach(workspace: Workspace, study: Study, count: int) -> None:
        derive_from_labels(workspace, study, {name: name for name in aspects}, count)

    def score(vectors: dict[str, NDArray]) -> dict:
        return {
            "map": {name: scores.map for name, scores in split.retrieval(vectors).items()},
            "auc": cross_auc(vectors, classes),
            "decorrelated": decorrelated_cross_auc(vectors, classes),
        }

    def unlabelled() -> list[str]:
        unseen, every = set(split.unseen), read_texts(data / f"{corpus}.jsonl.gz", ["text"], "id")
        texts = [document.full_text for document in every if document.full_text not in unseen]
        return texts[:: -(-len(texts) // PRETRAINING_TEXTS)]

    return Task(corpus, split, aspects, counts, teach, split.unseen, score, unlabelled, add_labels)
