"""Models and caches can be made again from the ledger. This notices when they have to be."""

from annotator.store.studies import Study
from annotator.study.models.loading import cache_of
from annotator.study.records.documents import note_corpus_change
from annotator.study.records.versions import has_files, live_version
from annotator.workspace import Workspace


def notice_lost_files(workspace: Workspace, study: Study) -> None:
    """Without its models the study has no live version, and without its cache the documents count as new.

    A damaged file is as good as lost.
    """
    files = workspace.files(study)
    with workspace.read() as session:
        version = live_version(session, study)
    if not version:
        return
    if not has_files(files, version):
        with workspace.write(study) as session:
            row = session.get_one(Study, study.id)
            if row.live_version == version.number:
                row.live_version, row.pinned = None, False
                note_corpus_change(session, study)
    elif (
        not (cache := files.cache(version.trunk.folder)).exists()
        or cache_of(workspace, study, version.trunk).take_losses()
    ):
        with workspace.write(study) as session:
            note_corpus_change(session, study)
        cache.mkdir(parents=True, exist_ok=True)
