"""The versions that a study keeps, as an admin looks through them."""

from dataclasses import dataclass

from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.records.training_counts import TrainingCount, TrainingCounter
from annotator.study.records.versions import excluded_in_version, head_records, list_releases, list_versions
from annotator.workspace import Workspace


@dataclass(frozen=True)
class KeptVersion:
    version: Version
    learned_from: TrainingCount
    release: int | None
    excluded: list[str]
    """Those whom it learned from, and who have been excluded since."""


def kept_versions(workspace: Workspace, study: Study) -> dict[int, KeptVersion]:
    """By number, latest first."""
    with workspace.read() as session:
        released = {release.version_id: release.number for release in list_releases(session, study)}
        counter = TrainingCounter(session, study)
        return {
            version.number: KeptVersion(
                version,
                counter.count(head_records(version)),
                released.get(version.id),
                excluded_in_version(session, version),
            )
            for version in list_versions(session, study)
        }
