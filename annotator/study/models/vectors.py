"""Vectors for any texts, from a version's trunk and heads."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_of, trunk_of
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.inference.joining import JOINED, join
from trainer.inference.mixed_precision import encode_texts


def encode(
    workspace: Workspace, study: Study, version: Version, texts: Sequence[str], aspects: Sequence[Aspect] = ()
) -> dict[str, NDArray[np.float32]]:
    """For these aspects or else for all, (len(texts), width) unit vectors, as an export computes them."""
    trunk = trunk_of(workspace, study, version.trunk)
    heads = {a.name: head_of(workspace, study, version, a) for a in aspects or aspects_of(study, version)}
    vectors = encode_texts(trunk, list(heads.values()), texts)
    return {name: found.numpy() for name, found in zip(heads, vectors, strict=True)}


def with_joined(vectors: dict[str, NDArray]) -> dict[str, NDArray]:
    """The aspects' vectors, and then their concatenation."""
    return vectors | {JOINED: join(list(vectors.values()))}
