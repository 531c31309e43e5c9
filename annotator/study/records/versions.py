"""Publishing, rolling back, releasing and pruning versions."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any, Self

from filelock import Timeout
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from annotator.store.checksums import is_whole
from annotator.store.columns import now
from annotator.store.enums import VersionKind
from annotator.store.files import StudyFiles, remove
from annotator.store.ledger import Judgment
from annotator.store.studies import Aspect, Study
from annotator.store.versions import Release, TrunkRecord, Version
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.influence import excluded_in_trunk, excluded_who_taught
from annotator.study.records.judgments import last_judgment_id, only_a_model_answered
from annotator.workspace import Workspace
from trainer.errors import ConflictError, NotFoundError

KEPT_VERSIONS = 20
KEPT_AGE = timedelta(minutes=2)
"""A busy study makes a version every second, and other processes may still be reading one."""
KEPT_TRUNKS = 3
"""Kept, besides the live version and the releases: the latest versions, and the last on each latest trunk."""
HEAD_FORMAT = 2
STORED_KEYS = {"projection": "lens", "inputs": "stamp"}
"""The fields of a `HeadRecord` that the store knows by other names."""
UNUSED_KEYS = ("habits", "forecasts")
"""Records of format 1 also hold the annotators' noise, and a count of forecasts."""


@dataclass(frozen=True)
class FitInputs:
    """All that a head's fit depends on. While it stands, there is nothing to learn."""

    wording_id: int
    last_judgment_id: int
    corpus_revision: int
    excluded: list[int]
    head_format: int = 1
    """So that the heads of an earlier Aspectwise are fitted again."""


@dataclass(frozen=True)
class HeadRecord:
    file: str
    projection: str
    """Equal for heads that share a projection."""
    inputs: FitInputs
    judgments: int
    checks: tuple[int, int]
    """Agreed and counted, over the checks so far."""
    regime: str = ""
    """The likeliest `trainer.heads.blending.Regime`."""
    model_answers: int = 0
    """A language model's that it learned from. They are not among the `judgments`."""

    @property
    def learned(self) -> int:
        return self.judgments + self.model_answers

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        names = {key: name for name, key in STORED_KEYS.items()}
        values = {names.get(key, key): value for key, value in stored.items() if key not in UNUSED_KEYS}
        return cls(inputs=FitInputs(**values.pop("inputs")), **values)

    def as_json(self) -> dict[str, Any]:
        return {STORED_KEYS.get(name, name): value for name, value in asdict(self).items()}


def head_records(version: Version) -> dict[int, HeadRecord]:
    return {int(aspect_id): HeadRecord.from_json(stored) for aspect_id, stored in version.heads.items()}


def aspects_of(study: Study, version: Version) -> list[Aspect]:
    return [aspect for aspect in study.aspects if str(aspect.id) in version.heads]


def stored_heads(heads: dict[int, HeadRecord]) -> dict[str, dict]:
    return {str(aspect_id): record.as_json() for aspect_id, record in heads.items()}


def fit_inputs(session: Session, study: Study, aspect: Aspect) -> FitInputs:
    last = last_judgment_id(session, aspect)
    return FitInputs(
        aspect.wording.id, last, study.corpus_revision, excluded_annotators(session, study), HEAD_FORMAT
    )


def stale_aspects(session: Session, study: Study, version: Version, for_people: bool = False) -> list[Aspect]:
    """`for_people` overlooks a language model's new answers, which its own job learns from in rounds."""
    records = head_records(version)

    def is_stale(aspect: Aspect) -> bool:
        if not (record := records.get(aspect.id)):
            return True
        inputs, learned = fit_inputs(session, study, aspect), record.inputs.last_judgment_id
        if (
            for_people
            and inputs.last_judgment_id > learned
            and only_a_model_answered(session, aspect, learned)
        ):
            inputs = replace(inputs, last_judgment_id=learned)
        return inputs != record.inputs

    return list(filter(is_stale, study.aspects))


def has_files(files: StudyFiles, version: Version) -> bool:
    heads = (files.head(fields["file"]) for fields in version.heads.values())
    return all(map(is_whole, [files.trunk(version.trunk.folder), *heads]))


def require_files(files: StudyFiles, version: Version) -> None:
    if not has_files(files, version):
        raise ConflictError(
            f"The model files of version {version.number} are gone or damaged. Restore them from a backup, "
            "or use a later version."
        )


def live_version(session: Session, study: Study) -> Version | None:
    live = select(Study.live_version).filter_by(id=study.id).scalar_subquery()
    return session.scalar(select(Version).filter_by(study_id=study.id, number=live))


def require_live_version(workspace: Workspace, study: Study) -> Version:
    with workspace.read() as session:
        if version := live_version(session, study):
            return version
    raise ConflictError(f"The study {study.name!r} has no model yet: its documents are still being read.")


def kept_version(session: Session, study: Study, number: int) -> Version | None:
    """None if it has been pruned, or never was."""
    if not 0 < number < 1 << 31:
        return None
    return session.scalar(select(Version).filter_by(study_id=study.id, number=number))


def unlearned_aspects(workspace: Workspace, study: Study) -> list[str]:
    """The names of those whose live head has learned from no judgment."""
    with workspace.read() as session:
        version = live_version(session, study)
    records = head_records(version) if version else {}
    return [a.name for a in study.aspects if a.id not in records or not records[a.id].judgments]


def list_versions(session: Session, study: Study) -> list[Version]:
    return list(session.scalars(select(Version).filter_by(study_id=study.id).order_by(Version.number.desc())))


def add_version(
    session: Session,
    study: Study,
    trunk: TrunkRecord,
    heads: dict[int, HeadRecord],
    kind: VersionKind,
    note: str = "",
) -> Version:
    """Its files are already whole. `study` is of this session; set its `live_version` to publish."""
    last = session.scalar(select(func.max(Version.number)).filter_by(study_id=study.id)) or 0
    version = Version(
        study_id=study.id,
        number=last + 1,
        trunk=session.merge(trunk),
        kind=kind,
        heads=stored_heads(heads),
        note=note,
    )
    session.add(version)
    session.flush()
    return version


def roll_back(workspace: Workspace, study: Study, number: int) -> None:
    """Make a kept version live. It stays live, whatever is answered, until `lift_rollback`."""
    with workspace.write(study) as session:
        if not (version := kept_version(session, study, number)):
            raise NotFoundError(f"The study {study.name!r} has no version {number}; it may have been pruned.")
        require_files(workspace.files(study), version)
        row = session.get_one(Study, study.id)
        row.live_version, row.pinned = number, True


def lift_rollback(workspace: Workspace, study: Study) -> None:
    with workspace.write(study) as session:
        session.get_one(Study, study.id).pinned = False


def make_release(workspace: Workspace, study: Study) -> Release:
    """Release the live version. Releasing it again gives the same release."""
    with workspace.write(study) as session:
        version = live_version(session, study) or require_live_version(workspace, study)
        release = session.scalar(select(Release).filter_by(version_id=version.id))
        if not release:
            require_files(workspace.files(study), version)
            _refuse_excluded(session, session.get_one(Study, study.id), version)
            last = session.scalar(select(func.max(Release.number)).filter_by(study_id=study.id)) or 0
            session.add(release := Release(study_id=study.id, number=last + 1, version=version))
        return release


def excluded_in_version(session: Session, version: Version) -> list[str]:
    """The annotators who are excluded now, but whom its heads or its trunk learned from."""
    learned = (
        (Judgment.aspect_id == aspect_id)
        & (Judgment.id <= record.inputs.last_judgment_id)
        & Judgment.annotator_id.not_in(record.inputs.excluded)
        for aspect_id, record in head_records(version).items()
    )
    in_heads = excluded_who_taught(session, version.study_id, *learned)
    return sorted({*in_heads, *excluded_in_trunk(session, version.trunk)})


def _refuse_excluded(session: Session, study: Study, version: Version) -> None:
    if names := excluded_in_version(session, version):
        remedy = (
            "Lift the rollback, or restore them." if study.pinned else "Try again when the jobs are done."
        )
        raise ConflictError(
            f"Version {version.number} has learned from {', '.join(names)}, whom you have excluded, so it "
            f"cannot be released. {remedy}"
        )


def list_releases(session: Session, study: Study) -> list[Release]:
    return list(session.scalars(select(Release).filter_by(study_id=study.id).order_by(Release.number.desc())))


def find_release(workspace: Workspace, study: Study, number: int) -> Release:
    with workspace.read() as session:
        for release in list_releases(session, study):
            if release.number == number:
                require_files(workspace.files(study), release.version)
                return release
    raise NotFoundError(f"The study {study.name!r} has no release {number}.")


def model_name(study: Study, aspect: str, release: Release) -> str:
    return f"{study.name}/{aspect}@{release.number}"


def release_number(session: Session, version: Version) -> int | None:
    return session.scalar(select(Release.number).filter_by(version_id=version.id))


def prune_versions(workspace: Workspace, study: Study) -> None:
    """Not while a backup is being made."""
    with suppress(Timeout), workspace.files(study).lock("prune").acquire(blocking=False):
        _prune(workspace, study)


def _prune(workspace: Workspace, study: Study) -> None:
    with workspace.write(study) as session:
        versions = list_versions(session, study)
        last_on_trunk = {version.trunk_id: version for version in reversed(versions)}
        kept = {*versions[:KEPT_VERSIONS], *(release.version for release in list_releases(session, study))}
        kept |= {last_on_trunk[trunk_id] for trunk_id in sorted(last_on_trunk)[-KEPT_TRUNKS:]}
        kept |= {version for version in versions if now() - version.created_at < KEPT_AGE}
        kept |= set(filter(None, [live_version(session, study)]))
        pruned = set(versions) - kept
        session.execute(delete(Version).where(Version.id.in_([version.id for version in pruned])))
        unused = {version.trunk for version in pruned} - {version.trunk for version in kept}
        session.execute(delete(TrunkRecord).where(TrunkRecord.id.in_([trunk.id for trunk in unused])))

    def head_files(group: set[Version]) -> set[str]:
        return {fields["file"] for version in group for fields in version.heads.values()}

    files = workspace.files(study)
    for name in head_files(pruned) - head_files(kept):
        remove(files.head(name))
    for trunk in unused:
        remove(files.trunk(trunk.folder))
        remove(files.cache(trunk.folder))
