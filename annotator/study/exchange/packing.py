"""A release's files, made by a job and kept for download."""

import zipfile
from pathlib import Path

from annotator.store.files import keep_if_whole, stored
from annotator.store.studies import Study
from annotator.store.versions import Release
from annotator.study.exchange.exporting import export_plain, export_release
from annotator.study.exchange.vector_export import write_corpus_vectors
from annotator.workspace import Workspace
from trainer.reporting import Report, part, silent


def pack_release(
    workspace: Workspace, study: Study, release: Release, file: str, report: Report = silent
) -> Path:
    """`file` is one of `RELEASE_FILES`. Vectors are written anew, as documents may have been added."""
    path = workspace.files(study).download(release.number, file)
    if path.suffix == ".zip" and keep_if_whole(path):
        return path
    with stored(path) as draft:
        if path.suffix != ".zip":
            write_corpus_vectors(workspace, study, release, draft, report=report)
            return path
        folder = draft.with_name("encoders")
        if file == "plain.zip":
            export_plain(workspace, study, release, folder, part(report, 0, 0.95))
        else:
            export_release(workspace, study, release, folder)
        report(0.95, "Packing the encoders")
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for member in sorted(filter(Path.is_file, folder.rglob("*"))):
                archive.write(member, member.relative_to(folder))
    return path
