"""The whole corpus through an aspect's projection, kept on disk, so that a new head searches at once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from sqlalchemy import select
from torch import Tensor

from annotator.store.feature_cache import FeatureCache
from annotator.store.files import stored
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.models.loading import cache_of, head_of
from annotator.study.records.documents import CORPUS_ROLES, chunks, text_hash
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.errors import ConflictError, ServiceError
from trainer.heads.pool import Pool
from trainer.inference.head import Head, cosines_with, embed_components
from trainer.inference.projection import Projection

BLOCK_IDS = 4096
KEPT_BLOCK_VECTORS = 200
"""Of a block by a head, each about 1 MB. They make a second search of a version several times quicker."""


@dataclass(frozen=True, eq=False)
class Block:
    """The cached documents in one range of ids. A change to the corpus leaves the other blocks alone."""

    cache: FeatureCache
    ids: NDArray[np.int64]
    hashes: list[str]
    _views: dict[str, dict[str, Tensor]]

    def views(self, projection: Projection, name: str) -> dict[str, Tensor]:
        """In float16, and memory-mapped unless the disk is full."""
        if name not in self._views:
            stem = f"{name}-{self.ids[0] // BLOCK_IDS}-"
            path = self.cache.folder / "views" / f"{stem}{text_hash(''.join(self.hashes))}.safetensors"
            if not path.exists():
                pool = Pool.through(projection, map(self.cache.get, chunks(self.hashes, 1024)))
                self._views[name] = {view: matrix.half() for view, matrix in pool.views.items()}
                for outdated in set(path.parent.glob(f"{stem}*")) - {path}:
                    outdated.unlink(missing_ok=True)
                with suppress(ServiceError), stored(path) as draft:
                    save_file(self._views[name], draft)
            with suppress(FileNotFoundError):
                self._views[name] = load_file(path)
        return self._views[name]


@dataclass(frozen=True, eq=False)
class Index:
    """The documents that can be searched, in order of id."""

    blocks: list[Block]
    unread: int

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        return np.concatenate([block.ids for block in self.blocks])


def index_of(workspace: Workspace, study: Study, trunk: TrunkRecord) -> Index:
    cache = cache_of(workspace, study, trunk)
    return _index(workspace, study.id, study.corpus_revision, cache, len(cache))


def whole_index(workspace: Workspace, study: Study, version: Version) -> Index:
    """For a file of the whole corpus, which must not leave documents out."""
    index = index_of(workspace, study, version.trunk)
    if index.unread:
        raise ConflictError(
            f"Version {version.number} has not read {index.unread:,} of the documents yet, and the file "
            "would lack them. Try again when the jobs are done."
        )
    return index


def block_vectors(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, index: Index
) -> Iterator[NDArray[np.float32]]:
    """(documents, width) for each block."""
    head = head_of(workspace, study, version, aspect)
    for views in block_views(workspace, study, version, aspect, index):
        yield head.embed(views).numpy()


def block_views(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, index: Index
) -> Iterator[dict[str, Tensor]]:
    """For each block, the views that the aspect's head uses."""
    head = head_of(workspace, study, version, aspect)
    return (_used_views(block, head, head_records(version)[aspect.id].projection) for block in index.blocks)


def cosines(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, index: Index, direction: Tensor
) -> NDArray[np.float32]:
    """Each document's vector times `direction`."""
    head, projection = head_of(workspace, study, version, aspect), head_records(version)[aspect.id].projection
    parts = (
        cosines_with(
            _component_vectors(block, head, projection),
            block.views(head.projection, projection)[head.base_view].float(),
            direction,
        )
        for block in index.blocks
    )
    return np.concatenate([part.numpy() for part in parts])


@lru_cache(maxsize=KEPT_BLOCK_VECTORS)
def _component_vectors(block: Block, head: Head, projection: str) -> Tensor:
    return embed_components(head.components, _used_views(block, head, projection))


def _used_views(block: Block, head: Head, projection: str) -> dict[str, Tensor]:
    used = {head.base_view, *(component.view for component in head.components if component.share)}
    return {
        name: view.float() for name, view in block.views(head.projection, projection).items() if name in used
    }


@lru_cache(maxsize=2)
def _index(workspace: Workspace, study_id: int, revision: int, cache: FeatureCache, cached: int) -> Index:
    query = select(Document.id, Document.text_hash).filter_by(study_id=study_id)
    with workspace.read() as session:
        rows = session.connection().execute(query.where(Document.role.in_(CORPUS_ROLES)))
        found = sorted((key, digest) for key, digest in rows.all())
    missing = cache.missing(digest for _, digest in found)
    blocks = []
    for _, group in groupby((row for row in found if row[1] not in missing), lambda row: row[0] // BLOCK_IDS):
        ids, hashes = zip(*group, strict=True)
        blocks.append(Block(cache, np.array(ids, np.int64), list(hashes), {}))
    return Index(blocks, len(missing))
