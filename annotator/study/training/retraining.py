"""Retraining on request: the heads alone, or a new trunk as well."""

from dataclasses import dataclass

from sqlalchemy import select

from annotator.store.enums import VersionKind
from annotator.store.files import remove
from annotator.store.studies import Annotator, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.models.caching import cache_pool
from annotator.study.models.checks import shared_checks
from annotator.study.models.loading import trunk_of
from annotator.study.records.versions import (
    HeadRecord,
    add_version,
    aspects_of,
    head_records,
    require_live_version,
    stored_heads,
)
from annotator.study.training.preparing import catch_up, store_trunk
from annotator.study.training.refitting import fit_heads, publishing, refit, update_heads
from annotator.study.training.training_data import resumed, training_data_of
from annotator.workspace import Workspace
from trainer.encoders import DEFAULT_ENCODER, check_encoder, encoder
from trainer.errors import ConflictError
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import Agreement
from trainer.heads.blending import retrain_support
from trainer.hyperparameters import CHECK_ALLOWANCE
from trainer.reporting import Report, part, silent


@dataclass(frozen=True)
class Outcome:
    version: int
    live: bool
    note: str = ""

    def __str__(self) -> str:
        return self.told("is live")

    def told(self, if_live: str) -> str:
        return f"Version {self.version} {if_live if self.live else 'did not go live'}. {self.note}".strip()


def retrain(
    workspace: Workspace,
    study: Study,
    deep: bool = False,
    encoder_name: str | None = None,
    publish: bool = False,
    report: Report = silent,
    job_id: int | None = None,
) -> Outcome:
    """Naming an encoder implies `deep`. With `publish`, the result goes live whatever the checks say."""
    if encoder_name:
        check_encoder(encoder_name)
    if _reloaded(workspace, study).pinned:
        raise ConflictError("The study is rolled back. Lift the rollback to train it again.")
    if not (deep or encoder_name):
        return Outcome(catch_up(workspace, study, report).number, live=True)
    with workspace.files(study).lock("deep"):
        base = catch_up(workspace, study, part(report, 0, 0.05))
        study = _reloaded(workspace, study)
        if job_id and (made := _made_by(workspace, job_id)):
            return Outcome(made.number, made.trunk_id == base.trunk_id, made.note)
        name = encoder_name or base.trunk.encoder
        trunk = _train_trunk(workspace, study, base, name, job_id, part(report, 0.05, 0.8))
        cache_pool(workspace, study, trunk, report=part(report, 0.8, 0.97))
        report(0.97, "Fitting the heads")
        # The long first fit is made while refits go on. They wait only for the judgments that came meanwhile.
        first = fit_heads(workspace, study, trunk, require_live_version(workspace, study))
        with publishing(workspace, study):
            outcome = _offer(workspace, study, trunk, first, publish)
        for checkpoint_folder in (workspace.files(study).root / "workshops").glob("*"):
            if not checkpoint_folder.name.startswith("plain"):
                remove(checkpoint_folder)
    refit(workspace, study)
    return outcome


def _made_by(workspace: Workspace, job_id: int) -> Version | None:
    """A job that is restarted may have got as far as publishing."""
    with workspace.read() as session:
        return session.scalar(select(Version).join(TrunkRecord).filter_by(job_id=job_id).order_by(Version.id))


def _train_trunk(
    workspace: Workspace, study: Study, base: Version, name: str, job_id: int | None, report: Report
) -> TrunkRecord:
    _drop_unfinished_trunks(workspace, study)
    report(0, "Gathering the training data")
    checkpoint_folder = workspace.files(study).checkpoint_folder(name, base.trunk.folder)
    training_data = resumed(training_data_of(workspace, study, base), base, checkpoint_folder)
    trunk = encoder(name)(training_data, trunk_of(workspace, study, base.trunk), checkpoint_folder, report)
    # Whoever the heads had left out is in neither the pseudo-labels nor the triplets.
    excluded = set.intersection(*(set(record.inputs.excluded) for record in head_records(base).values()))
    with workspace.read() as session:
        left_out = list(session.scalars(select(Annotator.name).where(Annotator.id.in_(excluded))))
    seen = {str(aspect_id): record.judgments for aspect_id, record in head_records(base).items()}
    by_model = {a.name: head_records(base)[a.id].model_answers for a in aspects_of(study, base)}
    return store_trunk(
        workspace,
        study,
        trunk,
        documents=len(training_data.texts),
        judgments=sum(record.learned for record in head_records(base).values()),
        trained_on=seen,
        left_out={"annotators": left_out, "model_answers": by_model},
        job_id=job_id,
    )


def _offer(
    workspace: Workspace, study: Study, trunk: TrunkRecord, first: dict[int, HeadRecord], publish: bool
) -> Outcome:
    """A new trunk goes live, for all aspects together, if the checks support it."""
    holder = require_live_version(workspace, study)
    heads = update_heads(workspace, study, trunk, first)
    study = _reloaded(workspace, study)
    challenger = Version(trunk=trunk, heads=stored_heads(heads))
    is_supported, note = _judge(workspace, study, challenger, holder)
    with workspace.write(study) as session:
        row = session.get_one(Study, study.id)
        challenger = add_version(session, row, trunk, heads, VersionKind.DEEP, note)
        if live := not row.pinned and (publish or is_supported):
            row.live_version = challenger.number
    return Outcome(challenger.number, live, note)


def _judge(workspace: Workspace, study: Study, challenger: Version, holder: Version) -> tuple[bool, str]:
    """Whether the checks support the challenger, and what they show in plain words."""
    new, old = Agreement(), Agreement()
    shared = shared_checks(workspace, study, (challenger, holder))
    # Such a trunk keeps every pretrained part, and what it adds has only the weight that answers give it.
    only_adds = challenger.trunk.encoder == DEFAULT_ENCODER
    support = only_adds * CHECK_ALLOWANCE * len(shared) ** 0.5
    for one in shared:
        support += retrain_support(one.vectors[0], one.vectors[1], one.checks)
        new += model_agreement(one.vectors[0], one.checks)
        old += model_agreement(one.vectors[1], one.checks)
    note = f"It agrees with {new.agreed} of {new.count} checks; version {holder.number} with {old.agreed}."
    if support < 0:
        note += f" With those that were both or neither, version {holder.number} predicts them better."
    return support >= 0, note if new.count else ""


def _drop_unfinished_trunks(workspace: Workspace, study: Study) -> None:
    """Those of deep retrains that were killed while caching."""
    query = select(TrunkRecord).filter_by(study_id=study.id).where(TrunkRecord.judgments > 0)
    with workspace.write(study) as session:
        for trunk in session.scalars(query.where(TrunkRecord.id.not_in(select(Version.trunk_id)))):
            remove(workspace.files(study).trunk(trunk.folder))
            remove(workspace.files(study).cache(trunk.folder))
            session.delete(trunk)


def _reloaded(workspace: Workspace, study: Study) -> Study:
    with workspace.read() as session:
        return session.get_one(Study, study.id)
