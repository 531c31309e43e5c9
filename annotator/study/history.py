"""The versions and releases that a study keeps, as an admin looks through them."""

from dataclasses import dataclass

from annotator.store.studies import Study
from annotator.store.versions import Release, Version
from annotator.study.versions import head_records, list_releases, list_versions
from annotator.workspace import Workspace


@dataclass(frozen=True)
class KeptVersion:
    version: Version
    judgments: int
    """That it learned from: no skips and no checks."""
    release: int | None


@dataclass(frozen=True)
class KeptRelease:
    release: Release
    packed_bytes: int | None
    """None until it has been packed for download."""


def kept_versions(workspace: Workspace, study: Study) -> dict[int, KeptVersion]:
    """By number, latest first."""
    with workspace.read() as session:
        released = {release.version_id: release.number for release in list_releases(session, study)}
        return {
            version.number: KeptVersion(
                version,
                sum(record.judgments for record in head_records(version).values()),
                released.get(version.id),
            )
            for version in list_versions(session, study)
        }


def kept_releases(workspace: Workspace, study: Study) -> list[KeptRelease]:
    """Latest first."""
    with workspace.read() as session:
        paths = {r: workspace.files(study).download(r.number) for r in list_releases(session, study)}
    return [KeptRelease(r, path.stat().st_size if path.exists() else None) for r, path in paths.items()]
