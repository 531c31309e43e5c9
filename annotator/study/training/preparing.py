"""From documents to a live version: fit the pretrained trunk, and cache the pool."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.store.checksums import is_whole
from annotator.store.enums import VersionKind
from annotator.store.files import new_name, stored
from annotator.store.studies import Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.models.caching import cache_pool
from annotator.study.records.documents import FIRST_DOCUMENTS, POOL_ROLES, count_documents, suit_backbone
from annotator.study.records.influence import excluded_in_trunk
from annotator.study.records.versions import (
    add_version,
    aspects_of,
    head_records,
    live_version,
    require_live_version,
)
from annotator.study.training.measuring import measure_live
from annotator.study.training.recovery import notice_lost_files
from annotator.study.training.refitting import fit_heads, publishing, refit
from annotator.workspace import Workspace
from trainer.encoders import AND, DEFAULT_ENCODER
from trainer.errors import BackboneError
from trainer.reporting import Report, part, silent

if TYPE_CHECKING:
    from trainer.inference.trunk import Trunk


def catch_up(workspace: Workspace, study: Study, report: Report = silent) -> Version:
    """Do what the workers would have done by now, and return the live version."""
    prepare(workspace, study, report)
    refit(workspace, study)
    return require_live_version(workspace, study)


def prepare(workspace: Workspace, study: Study, report: Report = silent) -> None:
    """A first version goes live on a part of a large pool, so that learning need not wait for the rest."""
    with workspace.files(study).lock("prepare"):
        notice_lost_files(workspace, study)
        with workspace.read() as session:
            study, version = session.get_one(Study, study.id), live_version(session, study)
            pooled = count_documents(session, study, POOL_ROLES)
        if version:
            cache_pool(workspace, study, version.trunk, report=report)
            if not needs_new_trunk(workspace, study, version.trunk, pooled):
                return
        try:
            trunk = _unpublished_trunk(workspace, study) or _fit_pretrained_trunk(workspace, study, report)
        except BackboneError:
            if not (version and study.backbone.startswith(version.trunk.backbone + AND)):
                raise
            with workspace.write(study) as session:  # It goes on without the second, as it did before.
                session.get_one(Study, study.id).backbone = version.trunk.backbone
            return
        first = 1.0 if version else min(1.0, FIRST_DOCUMENTS / pooled)
        cache_pool(
            workspace, study, trunk, limit=None if version else FIRST_DOCUMENTS, report=part(report, 0, first)
        )
        _publish_first(workspace, study, trunk, version)
        cache_pool(workspace, study, trunk, report=part(report, first, 1))


def needs_new_trunk(workspace: Workspace, study: Study, trunk: TrunkRecord, pooled: int) -> bool:
    """A pretrained trunk's LSA knows only the words of the pool that it was fitted on.

    A tuned trunk cannot unlearn someone who is excluded. A pretrained one takes over, and is tuned in turn.
    """
    outgrown = not trunk.judgments and pooled >= 2 * trunk.documents
    outdated = trunk.encoder == DEFAULT_ENCODER and trunk.backbone != study.backbone
    with workspace.read() as session:
        return not study.pinned and (outgrown or outdated or bool(_taint(session, study, trunk)))


def _taint(session: Session, study: Study, trunk: TrunkRecord) -> str:
    """What the live trunk would have to unlearn, in plain words. It is empty for most."""
    if excluded_in_trunk(session, trunk):
        return "The tuned trunk had learned from someone who is now excluded."
    if (taught := trunk.left_out.get("model_answers")) and (live := live_version(session, study)):
        records = head_records(live)
        if any(2 * records[a.id].model_answers < taught.get(a.name, 0) for a in aspects_of(study, live)):
            return "The tuned trunk had learned from a language model's answers that no longer count."
    return ""


def _publish_first(workspace: Workspace, study: Study, trunk: TrunkRecord, base: Version | None) -> None:
    with publishing(workspace, study):
        heads = fit_heads(workspace, study, trunk, base)
        with workspace.write(study) as session:
            row = session.get_one(Study, study.id)
            live = live_version(session, row)
            note = _taint(session, row, live.trunk) if live else ""
            version = add_version(session, row, trunk, heads, VersionKind.FIRST, note)
            if not row.pinned and not (
                live and not note and live.trunk.judgments and live.trunk.backbone == trunk.backbone
            ):
                row.live_version = version.number
    measure_live(workspace, study)


def store_trunk(workspace: Workspace, study: Study, trunk: "Trunk", **details: Any) -> TrunkRecord:
    from trainer.inference.trunks import save_trunk

    record = TrunkRecord(
        study_id=study.id, folder=new_name(), encoder=trunk.name, backbone=study.backbone, **details
    )
    with stored(workspace.files(study).trunk(record.folder)) as draft:
        save_trunk(trunk, draft)
    with workspace.write(study) as session:
        session.add(record)
    return record


def _unpublished_trunk(workspace: Workspace, study: Study) -> TrunkRecord | None:
    """A pretrained trunk whose caching was interrupted."""
    query = select(TrunkRecord).filter_by(study_id=study.id, judgments=0, backbone=study.backbone)
    with workspace.read() as session:
        found = session.scalars(query.where(TrunkRecord.id.not_in(select(Version.trunk_id))))
        return next((trunk for trunk in found if is_whole(workspace.files(study).trunk(trunk.folder))), None)


def _fit_pretrained_trunk(workspace: Workspace, study: Study, report: Report) -> TrunkRecord:
    with workspace.write(study) as session:
        study.backbone = suit_backbone(session, study)
    report(0, f"Loading {study.backbone}")
    from trainer.encoders.pretrained import pretrained_trunk

    query = select(Document.text).filter_by(study_id=study.id).where(Document.role.in_(POOL_ROLES))
    with workspace.read() as session:
        texts = session.scalars(query.order_by(Document.text_hash)).all()
    return store_trunk(workspace, study, pretrained_trunk(study.backbone, texts), documents=len(texts))
