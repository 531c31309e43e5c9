"""Finding documents that are alike in an aspect, or in a mix of aspects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from annotator.corpus import limits, write_ris
from annotator.store.studies import Document, Study
from annotator.store.versions import Version
from annotator.study.models.caching import cached_features
from annotator.study.models.index import index_of, rough_cosines, vectors_at, whole_index
from annotator.study.models.loading import head_of, trunk_of
from annotator.study.records.document_files import streamed_documents, write_documents
from annotator.study.records.documents import documents_by_id, find_documents
from annotator.study.records.pairs import verdicts_about
from annotator.study.records.studies import find_aspect
from annotator.study.records.texts import ids_with_text
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError
from trainer.inference.features import Features

if TYPE_CHECKING:
    from trainer.inference.trunk import Trunk

SHORTLIST, SHORTLIST_GROWTH = 1000, 5
"""This many documents, and that many more for each match that is wanted, are scored exactly."""
UNLIKE_WEIGHT = 0.2
"""As in Rocchio's feedback. An unliked hit resembles the liked ones, and at full weight would cancel them."""


@dataclass(frozen=True)
class Match:
    document: Document
    score: float
    alike: bool | None = None
    """What a correction says of it."""


@dataclass(frozen=True)
class Query:
    weights: Mapping[str, float]
    """By aspect name. A negative weight asks for documents that differ in that aspect."""
    like: Sequence[str] = ()
    unlike: Sequence[str] = ()
    text: str = ""
    is_corrected: bool = True
    """Whether its corrections apply. They do not to a release, whose results never change."""

    @property
    def typed(self) -> str:
        """The text in one spelling, so that a browser and a program find the same corrections."""
        return self.text.replace("\r\n", "\n").replace("\0", "").strip()


def search(workspace: Workspace, study: Study, version: Version, query: Query, count: int) -> list[Match]:
    """The best matches, without the documents that the query names."""
    ids, scores = ranked(workspace, study, version, query, count + len(query.like) + len(query.unlike))
    with workspace.read() as session:
        named = {document.id for document in find_documents(session, study, [*query.like, *query.unlike])}
        top = zip(ids.tolist(), scores.tolist(), strict=True)
        best = [(document_id, score) for document_id, score in top if document_id not in named][:count]
        verdicts = _verdicts(session, study, query)
        documents = documents_by_id(session, [document_id for document_id, _ in best])
    return [Match(documents[key], score, verdicts.get(key)) for key, score in best]


def neighbours(
    workspace: Workspace, study: Study, version: Version, query: Query, count: int
) -> dict[str, list[Match]]:
    """The best matches in each aspect alone, whatever the query's weights."""
    return {
        aspect.name: search(workspace, study, version, replace(query, weights={aspect.name: 1}), count)
        for aspect in aspects_of(study, version)
    }


def ranked(
    workspace: Workspace, study: Study, version: Version, query: Query, count: int
) -> tuple[NDArray, NDArray]:
    """The ids of the best documents, best first, and their scores.

    An aspect's score is the mean cosine to the liked examples, less a part of that to the unliked ones. The
    aspects' scores are averaged by weight, which for equal weights is the cosine of their concatenated
    vectors. Whatever their scores, documents that were marked alike come first, and not alike last.
    """
    total = sum(map(abs, query.weights.values()))
    if not (query.like or query.text.strip()):
        raise InputError("Give a document or a text to compare with.")
    if not 0 < total < float("inf"):
        raise InputError("The weights must be numbers, and not all zero.")
    liked, unliked = (_examples(workspace, study, version, keys) for keys in (query.like, query.unlike))
    if query.text.strip():
        liked.append(_text_features(trunk_of(workspace, study, version.trunk), query.text))
    index = index_of(workspace, study, version.trunk)
    if not index.blocks:
        raise ConflictError("The documents are still being read. Try again when the jobs are done.")
    sizes = [sum(map(len, examples)) for examples in (liked, unliked)]
    signs = torch.tensor([1 / sizes[0]] * sizes[0] + [-UNLIKE_WEIGHT / max(1, sizes[1])] * sizes[1])
    examples = Features.join([*liked, *unliked])
    factors = {find_aspect(study, name): signs * weight / total for name, weight in query.weights.items()}
    with workspace.read() as session:
        verdicts = _verdicts(session, study, query)
    tiers = np.zeros(len(index.ids))
    for tier, alike in [(-1, True), (1, False)]:
        tiers[np.isin(index.ids, [key for key, said in verdicts.items() if said == alike])] = tier
    places = np.arange(len(index.ids))
    if len(places) > (listed := SHORTLIST + SHORTLIST_GROWTH * count):
        rough = np.sum(
            [rough_cosines(workspace, study, version, a, index, examples, f) for a, f in factors.items()], 0
        )
        places = np.union1d(np.argpartition(-rough, listed)[:listed], np.flatnonzero(tiers))
    scores = np.zeros(len(places), np.float32)
    for aspect, factor in factors.items():
        direction = factor @ head_of(workspace, study, version, aspect)(examples)
        vectors = vectors_at(workspace, study, version, aspect, index, places)
        scores += torch.cat([part @ direction for part in vectors]).numpy()
    order = np.lexsort(np.stack([-scores, tiers[places]]))[:count]
    return index.ids[places[order]], scores[order]


def query_ids(session: Session, study: Study, query: Query) -> list[int]:
    """What corrections of this query are about: its examples, and its text if that is stored."""
    examples = [document.id for document in find_documents(session, study, query.like)]
    return examples + (ids_with_text(session, study, query.typed) if query.typed else [])


def _verdicts(session: Session, study: Study, query: Query) -> dict[int, bool]:
    """By document id. In a mix, the aspects' corrections count by their weights."""
    anchors, totals = query_ids(session, study, query), defaultdict[int, float](float)
    for name, weight in query.weights.items() if query.is_corrected else ():
        for key, alike in verdicts_about(session, find_aspect(study, name), anchors).items():
            totals[key] += weight if alike else -weight
    return {key: total > 0 for key, total in totals.items() if total and key not in anchors}


@lru_cache(maxsize=4)
def _text_features(trunk: "Trunk", text: str) -> Features:
    """A page searches each aspect for the same text."""
    limits.check_document_length(len(text), "The text")
    return trunk.features([text])


def _examples(workspace: Workspace, study: Study, version: Version, keys: Sequence[str]) -> list[Features]:
    with workspace.read() as session:
        texts = [document.text for document in find_documents(session, study, keys)]
    return [cached_features(workspace, study, version.trunk, texts)] if texts else []


def write_ranking(workspace: Workspace, study: Study, version: Version, query: Query, path: Path) -> int:
    """The whole corpus, best first, with its original fields: RIS, or a table by the file's suffix."""
    ids, scores = ranked(workspace, study, version, query, len(whole_index(workspace, study, version).ids))
    with workspace.read() as session:
        documents = streamed_documents(session, ids.tolist())
        if path.suffix.casefold() == ".ris":
            write_ris(path, documents)
            return len(ids)
        ranks = ({"rank": at, "score": round(score, 5)} for at, score in enumerate(scores.tolist(), 1))
        return write_documents(session, study, path, ["rank", "score"], zip(documents, ranks, strict=True))
