"""A release as encoders that work without Aspectwise."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from annotator.store.checksums import well_formed
from annotator.store.enums import DocumentRole
from annotator.store.files import keep_if_whole, remove, stored
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Release, Version
from annotator.study.models.loading import head_of, pool_documents, trunk_of
from annotator.study.models.vectors import encode
from annotator.study.records.holdout_scores import holdout_result
from annotator.study.records.measurements import checks_of, progress_of
from annotator.study.records.training_counts import TrainingCounter
from annotator.study.records.versions import aspects_of, excluded_in_version, head_records, model_name
from annotator.study.training.holdout_scoring import score_holdouts
from annotator.study.training.measuring import measure
from annotator.workspace import Workspace
from trainer.encoders import AND, DEFAULT_ENCODER
from trainer.errors import ConflictError
from trainer.evaluation.progress import Agreement
from trainer.export.card import Card
from trainer.export.folder import licence_of, write_encoder
from trainer.files import atomic_write
from trainer.inference.joining import JOINED
from trainer.reporting import Report, part, silent

if TYPE_CHECKING:
    from trainer.export.plain import Plain


def export_release(
    workspace: Workspace, study: Study, release: Release, folder: Path, join: bool = False
) -> list[Path]:
    """Write `folder/<aspect>/` for each aspect, and with `join` one more for their concatenation."""
    known, record = aspects_of(study, release.version), release.version.trunk
    targets = {aspect.name: [aspect] for aspect in known} | ({JOINED: known} if join else {})
    paths, trunk = _free_paths(folder, targets), workspace.files(study).trunk(record.folder)
    backbone = (record.backbone, licence_of(trunk)) if record.encoder == DEFAULT_ENCODER else ("", "")
    for name, aspects in targets.items():
        heads = [head_of(workspace, study, release.version, aspect) for aspect in aspects]
        card = _card(workspace, study, release, name, aspects, *backbone)
        with atomic_write(folder / name) as draft:
            write_encoder(trunk, heads, card.exact(record.encoder), draft)
    return paths


def export_plain(
    workspace: Workspace, study: Study, release: Release, folder: Path, report: Report = silent
) -> list[Path]:
    """The same with built-in modules only, and in ONNX."""
    aspects = aspects_of(study, release.version)
    paths = _free_paths(folder, (aspect.name for aspect in aspects))
    plain = _plain_model(workspace, study, release, part(report, 0, 0.9))
    report(0.9, "Converting to ONNX")
    backbone = release.version.trunk.backbone.split(AND)[plain.backbone]
    cards = {a.name: _card(workspace, study, release, a.name, [a], backbone, plain.licence) for a in aspects}
    plain.write(cards, folder)
    return paths


def _plain_model(workspace: Workspace, study: Study, release: Release, report: Report) -> "Plain":
    """Trained once and kept, so that its vectors never change."""
    from trainer.encoders.pretrained import pretrained_trunk  # These take seconds to import.
    from trainer.export.distilling import distil
    from trainer.export.plain import Plain
    from trainer.inference.transformer import TransformerTrunk

    files, version = workspace.files(study), release.version
    with files.lock("plain"):
        if not keep_if_whole(files.plain(release.number)):
            query = (
                select(Document.text)
                .filter_by(study_id=study.id)
                .where(Document.role.in_([DocumentRole.POOL, DocumentRole.CHECK]))
            )
            with workspace.read() as session:
                texts = list(session.scalars(query.order_by(Document.text_hash)))
            trunk = trunk_of(workspace, study, version.trunk)
            start = (
                trunk
                if isinstance(trunk, TransformerTrunk)
                else pretrained_trunk(version.trunk.backbone, texts[:3])
            )
            checkpoint_folder = files.checkpoint_folder("plain-student", str(release.number))
            if checkpoint_folder.exists() and not well_formed(checkpoint_folder):
                remove(checkpoint_folder)
            checkpoint_folder.mkdir(parents=True, exist_ok=True)
            plain = distil(
                start, partial(encode, workspace, study, version), texts, checkpoint_folder, report
            )
            with stored(files.plain(release.number)) as draft:
                plain.save(draft)
            remove(checkpoint_folder)
    return Plain.load(files.plain(release.number))


def _free_paths(folder: Path, names: Iterable[str]) -> list[Path]:
    paths = [folder / name for name in names]
    if taken := [path for path in paths if path.exists()]:
        raise ConflictError(f"{taken[0]} already exists. Export to another folder, or remove it first.")
    return paths


def _card(
    workspace: Workspace,
    study: Study,
    release: Release,
    name: str,
    aspects: list[Aspect],
    backbone: str,
    licence: str,
) -> Card:
    records = {aspect.id: head_records(release.version)[aspect.id] for aspect in aspects}
    wordings = {wording.id: wording for aspect in aspects for wording in aspect.wordings}
    description = "; ".join(wordings[record.inputs.wording_id].description for record in records.values())
    with workspace.read() as session:
        counts = TrainingCounter(session, study).count(records)
    checks, findings = (
        _findings(workspace, study, release.version, aspects[0]) if len(aspects) == 1 else (Agreement(), {})
    )
    title = model_name(study, name, release)
    return Card(title, name, description, *counts, checks, findings, backbone, licence)


def _findings(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect
) -> tuple[Agreement, dict[str, str]]:
    """The exact encoder's, as status gives them. A release that was never measured is measured now."""
    with suppress(ConflictError):  # A test set that has lost its documents must not stop an export.
        score_holdouts(workspace, study)
    with workspace.read() as session:
        study = session.get_one(Study, study.id)
        progress, holdout = progress_of(session, aspect, version), holdout_result(session, aspect)
        checks, excluded = checks_of(session, aspect, version), len(excluded_in_version(session, version))
    if not progress and len(pool_documents(workspace, study, version.trunk).ids) >= 3:
        progress = measure(workspace, study, version, aspect)
        checks = progress.checks
    findings = {"search": str(progress.gain) if progress and progress.gain else "not measured"}
    if holdout:
        findings["test set"] = holdout.about(version.number)
    if excluded:
        findings["warning"] = f"It learned from {excluded} of the annotators who have since been excluded."
    return checks, findings
