"""The files of a release that can be downloaded, and which of them have been packed."""

from dataclasses import dataclass
from pathlib import Path

from annotator.store.files import keep_if_whole
from annotator.store.studies import Study
from annotator.store.versions import Release
from annotator.study.records.versions import has_files, list_releases
from annotator.workspace import Workspace
from trainer.errors import NotFoundError

RELEASE_FILES = {
    "encoders.zip": "Exact encoders",
    "plain.zip": "Plain encoders, with ONNX",
    "vectors.parquet": "Vectors as Parquet",
    "vectors.npz": "Vectors as NPZ",
}


@dataclass(frozen=True)
class KeptRelease:
    release: Release
    packed_bytes: dict[str, int]
    """For those of `RELEASE_FILES` that have been packed for download."""

    @property
    def has_encoders(self) -> bool:
        return "encoders.zip" in self.packed_bytes


def kept_releases(workspace: Workspace, study: Study) -> list[KeptRelease]:
    """Latest first."""
    with workspace.read() as session:
        releases = list_releases(session, study)

    def sizes(release: Release) -> dict[str, int]:
        paths = {file: workspace.files(study).download(release.number, file) for file in RELEASE_FILES}
        return {
            file: path.stat().st_size for file, path in paths.items() if keep_if_whole(path, thorough=False)
        }

    return [KeptRelease(release, sizes(release)) for release in releases]


def lost_releases(workspace: Workspace, study: Study) -> str:
    """Says which releases have files that are gone or damaged. It is empty if none has."""
    with workspace.read() as session:
        lost = [
            r.number
            for r in list_releases(session, study)
            if not has_files(workspace.files(study), r.version)
        ]
    named = f"release{'s' * (len(lost) > 1)} {', '.join(map(str, sorted(lost)))}"
    return (
        f"The model files of {named} are gone or damaged, and only an earlier backup has them."
        if lost
        else ""
    )


def packed_file(workspace: Workspace, study: Study, number: int, file: str) -> Path:
    path = workspace.files(study).download(number, file)
    if not keep_if_whole(path):
        raise NotFoundError(
            f"The {file} of release {number} has not been packed yet, or has to be packed again."
        )
    return path
