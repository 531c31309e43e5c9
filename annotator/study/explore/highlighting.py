"""What an aspect's gate picks out of documents, and its top words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Version
from annotator.study.explore.samples import EmbeddedSample, Sample
from annotator.study.models.caching import cached_features
from annotator.study.models.loading import head_of, trunk_of
from annotator.study.records.documents import find_documents
from annotator.study.records.screens import HIGHLIGHTED_CHARACTERS
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.evaluation.gates import GatedWord, gated_words, high_gate_spans, most_gated, sentence_gates
from trainer.exploration.words import WordScores
from trainer.heads.highlights import relevant_spans
from trainer.inference.features import Features
from trainer.inference.projection import Projection
from trainer.inference.word_trunk import WordTrunk

HIGHLIGHTED_SHARE = 0.2
"""Of a short text, which would otherwise be highlighted whole."""
TOP_WORDS = 16
GATED_DOCUMENTS = 1000
"""The top gated words are those of this many random documents."""

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether it is highlighted."""


@dataclass(frozen=True)
class Highlight:
    document: str
    aspect: str
    words: list[GatedWord]
    pieces: Marked


def highlights(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, documents: Sequence[Document]
) -> list[Highlight]:
    """With the sentences marked, or the words if the trunk gates words. Empty if the aspect has no gate."""
    if not (texts := [document.text for document in documents]):
        return []
    features = cached_features(workspace, study, version.trunk, texts)
    projection, found = head_of(workspace, study, version, aspect).projection, []
    for row, gates in enumerate(_gates(workspace, study, version, aspect, texts, features)):
        words = gated_words(texts[row], gates)
        if len(features.sentences):
            pieces = marked_sentences(projection, features, row, texts[row])
        else:
            pieces = _marked(texts[row], high_gate_spans(words))
        found.append(Highlight(documents[row].key, aspect.name, words, pieces))
    return found


def highlights_in_every_aspect(
    workspace: Workspace, study: Study, version: Version, keys: Sequence[str]
) -> list[Highlight]:
    """For the documents with these ids, one after another."""
    with workspace.read() as session:
        documents = find_documents(session, study, keys)
    return [
        highlight
        for document in documents
        for aspect in aspects_of(study, version)
        for highlight in highlights(workspace, study, version, aspect, [document])
    ]


def marked_sentences(projection: Projection, features: Features, row: int, text: str) -> Marked:
    characters = min(HIGHLIGHTED_CHARACTERS, int(HIGHLIGHTED_SHARE * len(text)) + 1)
    (spans,) = relevant_spans([projection], features.take(torch.tensor([row])), characters)
    return _marked(text, spans)


def top_gated_words(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, sample: Sample
) -> list[str]:
    """Where the trunk gates sentences, they follow the description."""
    texts = sample.texts[:GATED_DOCUMENTS]
    features = sample.features.take(torch.arange(len(texts)))
    return most_gated(texts, _gates(workspace, study, version, aspect, texts, features), TOP_WORDS)


@lru_cache(maxsize=12)
def telling_words(embedded: EmbeddedSample) -> list[str]:
    """Those that most decide where the encoder puts a document. They follow the judgments."""
    return WordScores.of(embedded.sample.texts, embedded.vectors).most_telling(TOP_WORDS)


def _gates(
    workspace: Workspace,
    study: Study,
    version: Version,
    aspect: Aspect,
    texts: Sequence[str],
    features: Features,
) -> list[Tensor]:
    """(words,) for each text. A trunk that reads words has gates only for the aspects that it trained on."""
    if len(features.sentences):
        return sentence_gates(texts, features, head_of(workspace, study, version, aspect).projection)
    trunk = trunk_of(workspace, study, version.trunk)
    if isinstance(trunk, WordTrunk) and aspect.name in trunk.aspects:
        return [gates[:, trunk.aspects.index(aspect.name)] for gates in trunk.gates(texts)]
    return []


def _marked(text: str, spans: Iterable[tuple[int, int]]) -> Marked:
    pieces, at = [], 0
    for start, end in spans:
        pieces += [(text[at:start], False), (text[max(at, start) : end], True)]
        at = end
    return [*pieces, (text[at:], False)]
