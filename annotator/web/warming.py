"""Loading what the admin pages need as the server starts, so that a first visit is as quick as the next."""

import gc
import threading
from contextlib import suppress

from annotator.store.studies import Study
from annotator.study.explore.clusters import clustering_of
from annotator.study.explore.samples import embedded_sample
from annotator.study.models.index import index_of
from annotator.study.records.studies import list_studies
from annotator.study.records.versions import aspects_of, require_live_version
from annotator.workspace import Workspace
from trainer.errors import AspectwiseError


def warm_up(workspace: Workspace) -> None:
    """For the newest study, while requests are already being served."""
    gc.freeze()  # Or each full collection would hold up requests to go through the libraries' objects.
    if studies := [study for study in list_studies(workspace) if not study.archived]:
        newest = max(studies, key=lambda study: study.id)
        threading.Thread(target=_load, args=(workspace, newest), daemon=True).start()


def _load(workspace: Workspace, study: Study) -> None:
    with suppress(AspectwiseError):  # The pages say what is not ready.
        version = require_live_version(workspace, study)
        index_of(workspace, study, version.trunk)
        for aspect in aspects_of(study, version):
            clustering_of(embedded_sample(workspace, study, version, aspect), None)
