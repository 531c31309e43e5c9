"""Releases by model name, `study/aspect@3` or `study/aspect@latest`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Release
from annotator.study.records.studies import find_study, list_studies
from annotator.study.records.versions import aspects_of, find_release, list_releases, model_name
from annotator.workspace import Workspace
from trainer.errors import NotFoundError

MODEL_NAME = re.compile(r"(?P<study>[\w .-]+)/(?P<aspect>[\w .+-]+)@(?P<release>[0-9]{1,9}|latest)")


@dataclass(frozen=True)
class ServedModel:
    name: str
    """With its release's number, so that it always gives the same vectors."""
    study: Study
    release: Release
    aspects: list[Aspect]


def served_models(workspace: Workspace) -> dict[str, datetime]:
    with workspace.read() as session:
        return {
            model_name(study, aspect.name, release): release.created_at
            for study in list_studies(workspace)
            for release in list_releases(session, study)
            for aspect in aspects_of(study, release.version)
        }


def study_of_model(model: str) -> str:
    return _parsed(model)["study"]


def find_model(workspace: Workspace, model: str) -> ServedModel:
    from trainer.inference.joining import JOINED  # Its package imports torch.

    named = _parsed(model)
    study, wanted = find_study(workspace, named["study"]), named["aspect"]
    number = _latest_release(workspace, study) if named["release"] == "latest" else int(named["release"])
    release = find_release(workspace, study, number)
    if not (aspects := [a for a in aspects_of(study, release.version) if wanted in (a.name, JOINED)]):
        raise NotFoundError(f"Release {number} of {study.name!r} has no aspect {wanted!r}.")
    return ServedModel(model_name(study, wanted, release), study, release, aspects)


def embed(workspace: Workspace, model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    from annotator.study.models.vectors import encode  # These import torch.
    from trainer.inference.joining import join

    found = find_model(workspace, model)
    return join(list(encode(workspace, found.study, found.release.version, texts, found.aspects).values()))


def _parsed(model: str) -> re.Match[str]:
    if named := MODEL_NAME.fullmatch(model):
        return named
    raise NotFoundError(
        f"There is no model {model[:200]!r}. Name a release, as in study/aspect@1 or study/aspect@latest."
    )


def _latest_release(workspace: Workspace, study: Study) -> int:
    with workspace.read() as session:
        if releases := list_releases(session, study):
            return releases[0].number
    raise NotFoundError(f"The study {study.name!r} has no release yet. `aspectwise release` makes one.")
