"""The words that a study's model attends to in each aspect."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import select

from annotator.store.enums import DocumentRole
from annotator.store.studies import Document, Study
from annotator.store.versions import Version
from annotator.study.models.caching import cached_features
from annotator.study.models.loading import head_of, trunk_of
from annotator.study.records.documents import find_documents
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.evaluation.gates import GatedWord, gated_words, most_gated, sentence_gates
from trainer.inference.word_trunk import WordTrunk

SAMPLE = 1000


@dataclass(frozen=True)
class Highlight:
    document: str
    aspect: str
    words: list[GatedWord]

    def pieces(self) -> list[tuple[str, bool]]:
        """Runs of words, each with whether it is in the upper half of the document's range of gates."""
        gates = [word.gate for word in self.words]
        middle = (min(gates, default=0) + max(gates, default=0)) / 2
        runs = groupby(self.words, lambda word: word.gate > middle)
        return [(" ".join(word.text for word in run), is_high) for is_high, run in runs]


def top_words(workspace: Workspace, study: Study, version: Version) -> dict[str, list[str]]:
    query = (
        select(Document.text)
        .filter_by(study_id=study.id)
        .where(Document.role.in_([DocumentRole.POOL, DocumentRole.CHECK]))
    )
    with workspace.read() as session:
        texts = session.scalars(query.order_by(Document.text_hash).limit(SAMPLE)).all()
    return {name: most_gated(found) for name, found in _gated(workspace, study, version, texts).items()}


def highlights(workspace: Workspace, study: Study, version: Version, keys: Sequence[str]) -> list[Highlight]:
    with workspace.read() as session:
        texts = [document.text for document in find_documents(session, study, keys)]
    gated = _gated(workspace, study, version, texts) if texts else {}
    return [Highlight(key, name, gated[name][row]) for row, key in enumerate(keys) for name in gated]


def _gated(
    workspace: Workspace, study: Study, version: Version, texts: Sequence[str]
) -> dict[str, list[list[GatedWord]]]:
    """By aspect name. A trunk that reads words has gates only for the aspects that it was trained on."""
    features, aspects = cached_features(workspace, study, version.trunk, texts), aspects_of(study, version)
    if len(features.sentences):
        projections = {
            aspect.name: head_of(workspace, study, version, aspect).projection for aspect in aspects
        }
        gates = {
            name: sentence_gates(texts, features, projection) for name, projection in projections.items()
        }
    elif isinstance(trunk := trunk_of(workspace, study, version.trunk), WordTrunk):
        by_text = trunk.gates(texts)
        columns = {a.name: trunk.aspects.index(a.name) for a in aspects if a.name in trunk.aspects}
        gates = {name: [found[:, column] for found in by_text] for name, column in columns.items()}
    else:
        gates = {}
    return {name: list(map(gated_words, texts, found)) for name, found in gates.items()}
