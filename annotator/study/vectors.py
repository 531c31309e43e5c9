"""Vectors for users' texts."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.store.files import whole
from annotator.store.studies import Aspect, Study
from annotator.store.versions import Release, Version
from annotator.study.caching import SHARD_DOCUMENTS
from annotator.study.documents import chunks
from annotator.study.models import head_of, trunk_of
from annotator.study.versions import head_records
from annotator.workspace import Workspace
from trainer.inference.joining import JOINED, join
from trainer.reporting import Report, silent


def aspects_of(study: Study, version: Version) -> list[Aspect]:
    return [aspect for aspect in study.aspects if aspect.id in head_records(version)]


def encode(
    workspace: Workspace, study: Study, version: Version, texts: Sequence[str], report: Report = silent
) -> dict[str, NDArray[np.float32]]:
    """For each aspect, (len(texts), width) unit vectors, computed as an export computes them."""
    trunk = trunk_of(workspace, study, version.trunk)
    heads = {aspect.name: head_of(workspace, study, version, aspect) for aspect in aspects_of(study, version)}
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    parts: dict[str, list[NDArray]] = {name: [] for name in heads}
    for number, shard in enumerate(chunks(list(rows) or [""], SHARD_DOCUMENTS)):
        report(number * SHARD_DOCUMENTS / max(1, len(rows)), "Encoding")
        features = trunk.features(shard)
        for name, head in heads.items():
            parts[name].append(head(features).numpy())
    order = np.array([rows[text] for text in texts], np.int64)
    return {name: np.concatenate(parts.pop(name))[order] for name in heads}


def with_joined(vectors: dict[str, NDArray]) -> dict[str, NDArray]:
    """The aspects' vectors, and then their concatenation."""
    return vectors | {JOINED: join(list(vectors.values()))}


def write_npz(path: Path, vectors: dict[str, NDArray[np.float32]], study: Study, release: Release) -> None:
    """One array an aspect. The archive's comment names the release."""
    with whole(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.comment = json.dumps({"study": study.name, "release": release.number}).encode()
        for name, array in vectors.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
