"""What an aspect's gate picks out of documents, under its live description or under one being tried."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.explore.samples import EmbeddedSample, embedded_sample
from annotator.study.records.screens import HIGHLIGHTED_CHARACTERS
from annotator.workspace import Workspace
from trainer.errors import InputError
from trainer.exploration.words import WordScores
from trainer.heads.highlights import relevant_spans
from trainer.heads.pool import fit_projection
from trainer.inference.features import Features
from trainer.inference.projection import Projection
from trainer.inference.trunk import Trunk

HIGHLIGHTED_SHARE = 0.2
"""Of a short text, which would otherwise be highlighted whole."""
TRIED_CHARACTERS = 2000
TRIED_SHOWN = 10
TOP_WORDS = 16

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether it is highlighted."""

_reading = threading.Lock()
"""A try that comes while the sample is being read waits for that, and does not read it again."""


def try_description(backbone: str, texts: Sequence[str], description: str) -> list[Marked]:
    """It needs no study and no cached features, so it works from the moment that there is a file."""
    if not description.strip():
        raise InputError("Write a description first.")
    texts = tuple(text[:TRIED_CHARACTERS] for text in texts)
    if len(texts) < 3:
        raise InputError("Trying a description needs at least 3 documents.")
    with _reading:
        trunk, features = _read(backbone, texts)
    projection = fit_projection(features, "", trunk.query(description))
    return [marked(projection, features, row, text) for row, text in enumerate(texts[:TRIED_SHOWN])]


def marked(projection: Projection, features: Features, row: int, text: str) -> Marked:
    """A trunk without sentences highlights nothing."""
    characters = min(HIGHLIGHTED_CHARACTERS, int(HIGHLIGHTED_SHARE * len(text)) + 1)
    (spans,) = relevant_spans([projection], features.take(torch.tensor([row])), characters)
    pieces, at = [], 0
    for start, end in spans:
        pieces += [(text[at:start], False), (text[max(at, start) : end], True)]
        at = end
    return [*pieces, (text[at:], False)]


@dataclass(frozen=True)
class TopWords:
    gate: list[str]
    """Of the sentences that the gate finds relevant. They follow the description."""
    telling: list[str]
    """That most decide where the encoder puts a document. They follow the judgments."""


@lru_cache(maxsize=12)
def top_words(embedded: EmbeddedSample) -> TopWords:
    texts = embedded.sample.texts
    telling = WordScores.of(texts, embedded.vectors).most_telling(TOP_WORDS)
    return TopWords(_gate_words(embedded.head.projection, embedded.sample.features, texts), telling)


def highlighted_sample(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, start: int, count: int
) -> list[tuple[str, Marked]]:
    """Documents' ids, and their texts with the sentences or the words that the trunk gates."""
    embedded = embedded_sample(workspace, study, version, aspect)
    rows = list(enumerate(embedded.sample.documents))[start : start + count]
    projection, features = embedded.head.projection, embedded.sample.features
    if len(features.sentences):
        return [(document.key, marked(projection, features, row, document.text)) for row, document in rows]
    from annotator.study.explore.gates import highlights  # It imports the trunks' libraries.

    found = highlights(workspace, study, version, [document.key for _, document in rows])
    return [
        (one.document, [piece for run in one.pieces() for piece in (run, (" ", False))])
        for one in found
        if one.aspect == aspect.name
    ]


def _gate_words(projection: Projection, features: Features, texts: Sequence[str]) -> list[str]:
    if not len(features.sentences):
        return []
    places = zip(features.owners.tolist(), features.spans.tolist(), strict=True)
    sentences = [texts[owner][start:end] for owner, (start, end) in places]
    return WordScores.of(sentences, projection.relevance(features).numpy()[:, None]).rising_with(0, TOP_WORDS)


@lru_cache(maxsize=1)
def _read(backbone: str, texts: tuple[str, ...]) -> tuple[Trunk, Features]:
    from trainer.encoders.pretrained import pretrained_trunk  # Its libraries take seconds to import.

    trunk = pretrained_trunk(backbone, texts)
    with trunk.accelerated():
        return trunk, trunk.features(texts)
