"""Correcting a search's hits."""

from dataclasses import dataclass

from annotator.corpus import limits
from annotator.store.enums import Purpose
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Version
from annotator.study.explore.search import Query, query_ids
from annotator.study.models.caching import cached_features
from annotator.study.models.loading import head_of
from annotator.study.records.documents import (
    CORPUS_ROLES,
    documents_by_id,
    find_documents,
)
from annotator.study.records.pairs import PAIR_ANSWERS, record_pairs, verdicts_about, withdraw_pairs
from annotator.study.records.texts import typed_query_id
from annotator.workspace import Workspace
from trainer.errors import InputError


@dataclass(frozen=True)
class Correction:
    document: Document
    alike: bool


def corrections(workspace: Workspace, study: Study, query: Query) -> dict[str, dict[str, Correction]]:
    """What has been said of this query's hits, by aspect name and then by the id that users see."""
    with workspace.read() as session:
        anchors = query_ids(session, study, query)
        verdicts = {aspect.name: verdicts_about(session, aspect, anchors) for aspect in study.aspects}
        found = documents_by_id(session, (key for own in verdicts.values() for key in own))
    hits = {key: hit for key, hit in found.items() if hit.role in CORPUS_ROLES and key not in anchors}
    return {
        name: {hits[key].key: Correction(hits[key], alike) for key, alike in own.items() if key in hits}
        for name, own in verdicts.items()
    }


def correct(
    workspace: Workspace,
    study: Study,
    version: Version,
    aspect: Aspect,
    query: Query,
    key: str,
    alike: bool | None,
    annotator: str,
) -> None:
    """Say whether the document is like the query in this aspect, or with None, take that back.

    Of a query with several examples, the judgment is about the one that is nearest to the document.
    """
    limits.check_document_length(len(query.typed), "The text")
    with workspace.read() as session:
        hit, *examples = find_documents(session, study, [key, *query.like])
    if not (texts := [document.text for document in examples] + [query.typed] * bool(query.typed)):
        raise InputError("Give a document or a text to compare with.")
    if hit.text in texts:
        raise InputError("That document is the query itself.")
    features = cached_features(workspace, study, version.trunk, [hit.text, *texts])
    vectors = head_of(workspace, study, version, aspect)(features)
    nearest = int((vectors[1:] @ vectors[0]).argmax())
    with workspace.write(study) as session:
        anchors = query_ids(session, study, query)
        about_hit = (Question.anchor_id.in_(anchors) & (Question.left_id == hit.id)) | (
            Question.left_id.in_(anchors) & (Question.anchor_id == hit.id)
        )
        if alike is None:
            return withdraw_pairs(session, aspect, annotator, about_hit, Question.purpose != Purpose.MERGE)
        anchor = (
            examples[nearest].id if nearest < len(examples) else typed_query_id(session, study, query.typed)
        )
        contrary = Judgment.answer != PAIR_ANSWERS[alike]
        withdraw_pairs(
            session, aspect, annotator, about_hit, Question.purpose == Purpose.CORRECTION, contrary
        )
        return record_pairs(session, study, aspect, {(anchor, hit.id): alike}, annotator, Purpose.CORRECTION)
