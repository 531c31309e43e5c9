"""When a deep retrain starts by itself."""

from sqlalchemy import func, select

from annotator.store.enums import DocumentRole
from annotator.store.studies import Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.records.documents import POOL_ROLES, count_documents, has_long_texts
from annotator.study.records.versions import head_records, live_version
from annotator.workspace import Workspace
from trainer.heads.blending import Regime

FIRST_DEEP_JUDGMENTS, LATE_FIRST_DEEP = 160, 750
"""For the aspect that has most. An early retrain helps coarse aspects of short texts. It adds nothing to the
groups of a fine aspect, and does harm on long texts, of which few fit in a retrain."""
DEEP_GROWTH, LARGE_CORPUS_GROWTH = 5 / 3, 3
"""Of the judgments between retrains. A corpus beyond the pool must be read again for search each time."""
TRAINED_WORDS = 80_000
TRAINING_PASSES, CACHING_PASSES = 7.5, 1.4
"""What a word costs in a deep retrain, in units of caching it once."""


def deep_is_due(workspace: Workspace, study: Study) -> bool:
    with workspace.read() as session:
        study, version = session.get_one(Study, study.id), live_version(session, study)
        if not version or study.pinned or study.archived:
            return False
        records = head_records(version).values()
        counts = [record.judgments for record in records]
        # Trunks that did not go live count too, or a rejected retrain would be tried again at once.
        since_live = (TrunkRecord.study_id == study.id, TrunkRecord.id >= version.trunk_id)
        finished = TrunkRecord.id.in_(select(Version.trunk_id))
        seen = session.scalar(select(func.max(TrunkRecord.judgments)).where(*since_live, finished)) or 0
        growth = LARGE_CORPUS_GROWTH if count_documents(session, study, [DocumentRole.REST]) else DEEP_GROWTH
        if max(counts) < FIRST_DEEP_JUDGMENTS or sum(counts) < growth * seen:
            return False
        has_coarse = any(record.regime == Regime.COARSE for record in records)
        if max(counts) < LATE_FIRST_DEEP and (not has_coarse or has_long_texts(session, study)):
            return False
    return deep_minutes(workspace, study) < workspace.settings.auto_deep_minutes


def deep_minutes(workspace: Workspace, study: Study) -> float:
    """An estimate, from how fast this installation cached the pool."""
    timed = select(func.min(TrunkRecord.seconds_per_word)).filter_by(study_id=study.id)
    pooled = (
        select(func.sum(Document.words)).filter_by(study_id=study.id).where(Document.role.in_(POOL_ROLES))
    )
    with workspace.read() as session:
        words = session.scalar(pooled) or 0
        pace = session.scalar(timed.where(TrunkRecord.seconds_per_word > 0)) or 0.0
    return pace * (TRAINING_PASSES * min(words, TRAINED_WORDS) + CACHING_PASSES * words) / 60
