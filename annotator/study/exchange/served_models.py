"""Releases by model name, `study/aspect@3`."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from annotator.corpus import limits
from annotator.study.records.studies import find_study, list_studies
from annotator.study.records.versions import aspects_of, find_release, list_releases, model_name
from annotator.workspace import Workspace
from trainer.errors import NotFoundError


def served_models(workspace: Workspace) -> dict[str, datetime]:
    with workspace.read() as session:
        return {
            model_name(study, aspect.name, release): release.created_at
            for study in list_studies(workspace)
            for release in list_releases(session, study)
            for aspect in aspects_of(study, release.version)
        }


def embed(workspace: Workspace, model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """There is no name for the latest release, as its vectors would change under a user's index."""
    from annotator.study.models.vectors import encode  # These import torch.
    from trainer.inference.joining import JOINED, join

    if not (named := re.fullmatch(r"([\w .-]+)/([\w .+-]+)@([0-9]{1,9})", model)):
        raise NotFoundError(f"There is no model {model[:200]!r}. Name a release, as in study/aspect@1.")
    limits.check_document_length(max(map(len, texts)), "A text")
    study = find_study(workspace, named[1])
    version = find_release(workspace, study, int(named[3])).version
    if not (
        aspects := [aspect for aspect in aspects_of(study, version) if named[2] in (aspect.name, JOINED)]
    ):
        raise NotFoundError(f"Release {named[3]} of {study.name!r} has no aspect {named[2]!r}.")
    return join(list(encode(workspace, study, version, texts, aspects).values()))
