"""A labelled corpus, split for measuring: a study gets one part, and the other stays unseen."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from annotator.corpus import Corpus, SourceDocument, Table
from annotator.study.records.studies import NewAspect
from trainer.errors import InputError
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.retrieval import retrieval_auc
from trainer.supervision.labels import Labels
from trainer.supervision.simulated import SimulatedAnnotator
from trainer.triplets import Triplets

MOST_DOCUMENTS = 3000


@dataclass(frozen=True)
class LabelledSplit:
    corpus: Corpus
    """What the study gets. It holds no labels."""
    unseen: list[str]
    aspects: list[NewAspect]
    labels: dict[str, Labels]
    """By aspect name, for the study's documents and then the unseen ones."""

    def unseen_classes(self, aspect: str) -> list[str | None]:
        return self.labels[aspect].classes[len(self.corpus.documents) :]

    def auc(self, vectors: Mapping[str, NDArray]) -> dict[str, float]:
        """`vectors` has each aspect's (len(unseen), width)."""
        return {name: retrieval_auc(vectors[name], self.unseen_classes(name)) for name in vectors}

    def agreement(self, vectors: Mapping[str, NDArray]) -> dict[str, float | None]:
        """With the simulated annotator, on random questions about the labelled unseen documents."""
        shares, rng = {}, np.random.default_rng(0)
        for name, found in vectors.items():
            labels = Labels(self.labels[name].values[len(self.corpus.documents) :])
            questions = rng.choice([row for row, value in enumerate(labels.values) if value], (3000, 3))
            answers = [SimulatedAnnotator().answer(labels, a, b, c, rng) for a, b, c in questions]
            shares[name] = model_agreement(found, Triplets.of(questions, answers)).share
        return shares


def split_corpus(
    corpus: Corpus, aspects: Sequence[NewAspect], seed: int = 0, most: int = MOST_DOCUMENTS
) -> LabelledSplit:
    """Shuffle, take up to `most` documents, and give the study two thirds. Aspects name label columns."""
    documents = random.Random(seed).sample(corpus.documents, min(most, len(corpus.documents)))
    cut = len(documents) * 2 // 3
    return labelled_split(corpus, documents[:cut], documents[cut:], aspects)


def labelled_split(
    corpus: Corpus, seen: list[SourceDocument], unseen: list[SourceDocument], aspects: Sequence[NewAspect]
) -> LabelledSplit:
    labels = {aspect.name: labels_in(corpus, [*seen, *unseen], aspect.name) for aspect in aspects}
    blind = replace(corpus, documents=[replace(document, fields={}) for document in seen], skipped=[])
    return LabelledSplit(blind, [document.full_text for document in unseen], list(aspects), labels)


def labels_in(corpus: Corpus, documents: Sequence[SourceDocument], name: str) -> Labels:
    column = Table(corpus.columns, [], corpus.format).column(name)
    try:
        return Labels.parse([document.fields.get(column, "") for document in documents])
    except InputError as error:
        raise InputError(f"The column {column!r} cannot be used. {error}") from error
