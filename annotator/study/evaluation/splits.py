"""A labelled corpus, split for measuring: a study gets one part, and the other stays unseen."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from numpy.typing import NDArray

from annotator.corpus import Corpus, SourceDocument, Table
from annotator.corpus.table import value_of
from annotator.study.records.studies import NewAspect
from trainer.errors import InputError
from trainer.evaluation.retrieval import Retrieval
from trainer.supervision.labels import Labels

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

    def retrieval(self, vectors: Mapping[str, NDArray]) -> dict[str, Retrieval]:
        """`vectors` has each aspect's (len(unseen), width)."""
        return {name: self.labels[name].retrieval(found) for name, found in vectors.items()}


def split_corpus(
    corpus: Corpus, aspects: Sequence[NewAspect], seed: int = 0, most: int = MOST_DOCUMENTS
) -> LabelledSplit:
    """Shuffle, take up to `most` documents, and give the study two thirds. Aspects name label columns."""
    return labelled_split(corpus, *seen_and_unseen(corpus.documents, seed, most), aspects)


def seen_and_unseen(
    documents: Sequence[SourceDocument], seed: int = 0, most: int = MOST_DOCUMENTS
) -> tuple[list[SourceDocument], list[SourceDocument]]:
    random.Random(seed).shuffle(shuffled := list(documents))
    cut = min(most, len(shuffled)) * 2 // 3
    return shuffled[:cut], shuffled[cut:most]


def labelled_split(
    corpus: Corpus, seen: list[SourceDocument], unseen: list[SourceDocument], aspects: Sequence[NewAspect]
) -> LabelledSplit:
    labels = {aspect.name: labels_in(corpus, [*seen, *unseen], aspect.name) for aspect in aspects}
    blind = replace(corpus, documents=[replace(document, fields={}) for document in seen], skipped=[])
    return LabelledSplit(blind, [document.full_text for document in unseen], list(aspects), labels)


def labels_in(corpus: Corpus, documents: Sequence[SourceDocument], name: str) -> Labels:
    column = Table(corpus.columns, [], corpus.format).column(name)
    try:
        return Labels.parse([value_of(document.fields.get(column, "")) for document in documents])
    except InputError as error:
        raise InputError(f"The column {column!r} cannot be used. {error}") from error
