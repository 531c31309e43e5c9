"""When a deep retrain starts by itself."""

from sqlalchemy import func, select

from annotator.store.enums import DocumentRole
from annotator.store.studies import Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.records.documents import POOL_ROLES, count_documents, has_long_texts
from annotator.study.records.versions import head_records, live_version
from annotator.workspace import Workspace
from trainer.heads.blending import Regime

FIRST_DEEP_JUDGMENTS, FIRST_DEEP_ON_LONG_TEXTS, FIRST_DEEP_IF_ALL_FINE = 160, 750, 250
"""For the aspect that has most. Few long texts fit in the branch's training, and an early one does harm on
them. Where no aspect is coarse there is no branch, and the token gates need about that many."""
DEEP_GROWTH, SLOW_GROWTH = 5 / 3, 3
"""Of the judgments between retrains. The second is for token gates, which change slowly, and for a corpus
beyond the pool, which must be read again for search each time."""
TRAINED_WORDS = 80_000
TRAINING_PASSES, CACHING_PASSES = 7.5, 1.4
"""What a word costs in a deep retrain, in units of caching it once."""


def deep_is_due(workspace: Workspace, study: Study) -> bool:
    with workspace.read() as session:
        study, version = session.get_one(Study, study.id), live_version(session, study)
        if not version or study.pinned or study.archived:
            return False
        records = head_records(version).values()
        counts = [record.learned for record in records]
        # Trunks that did not go live count too, or a rejected retrain would be tried again at once.
        since_live = (TrunkRecord.study_id == study.id, TrunkRecord.id >= version.trunk_id)
        finished = TrunkRecord.id.in_(select(Version.trunk_id))
        seen = session.scalar(select(func.max(TrunkRecord.judgments)).where(*since_live, finished)) or 0
        if max(counts) < FIRST_DEEP_JUDGMENTS or sum(counts) < DEEP_GROWTH * seen:
            return False
        all_fine = all(record.regime != Regime.COARSE for record in records)
        if sum(counts) < SLOW_GROWTH * seen and (
            all_fine or count_documents(session, study, [DocumentRole.REST])
        ):
            return False
        if all_fine and max(counts) < FIRST_DEEP_IF_ALL_FINE:
            return False
        if not all_fine and max(counts) < FIRST_DEEP_ON_LONG_TEXTS and has_long_texts(session, study):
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
