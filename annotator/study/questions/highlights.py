"""Picking the sentences that a screen shows of its long texts.

They depend only on each aspect's description and the pretrained backbone, never on an answer. So checks get
them too, and look like any other question.
"""

from collections.abc import Sequence
from dataclasses import replace

from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Version
from annotator.study.records.documents import documents_by_id
from annotator.study.records.screens import Draft
from annotator.study.records.versions import head_records, live_version
from annotator.workspace import Workspace
from trainer.selection.sentences import opening_sentences, pick_sentences

Highlights = dict[int, list[list[int]]]
"""By document id."""


def highlighted(
    workspace: Workspace, study: Study, aspects: Sequence[Aspect], drafts: list[Draft]
) -> list[Draft]:
    if not study.highlight:
        return drafts
    with workspace.read() as session:
        version = live_version(session, study)
        documents = documents_by_id(session, (key for draft in drafts for key in draft.documents))
    found = {
        key: opening_sentences(document.text, len(document.title)) for key, document in documents.items()
    }
    if version and all(aspect.id in head_records(version) for aspect in aspects):
        found |= _by_relevance(workspace, study, version, aspects, list(documents.values()))
    return [replace(draft, highlights=[found[key] for key in draft.documents]) for draft in drafts]


def _by_relevance(
    workspace: Workspace, study: Study, version: Version, aspects: Sequence[Aspect], documents: list[Document]
) -> Highlights:
    """For those that the live trunk has read, if it reads sentences."""
    from annotator.study.models.loading import head_of, pool_documents  # It imports torch.

    pool = pool_documents(workspace, study, version.trunk)
    documents = [document for document in documents if document.id in pool.rows]
    if not documents or not len((features := pool.features(pool.rows[d.id] for d in documents)).sentences):
        return {}
    counts = features.counts.tolist()
    projections = [head_of(workspace, study, version, aspect).projection for aspect in aspects]
    relevance = zip(
        *(projection.relevance(features).split(counts) for projection in projections), strict=True
    )
    return {
        document.id: pick_sentences(spans.tolist(), [row.tolist() for row in scores], len(document.title))
        for document, spans, scores in zip(documents, features.spans.split(counts), relevance, strict=True)
    }
