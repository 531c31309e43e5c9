"""The whole corpus through an aspect's projection, kept on disk, so that a new head searches at once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from sqlalchemy import func, select
from torch import Tensor

from annotator.store.checksums import change_time
from annotator.store.enums import DocumentRole
from annotator.store.feature_cache import FeatureCache
from annotator.store.files import keep_if_whole, remove, stored
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.models.loading import cache_of, head_of
from annotator.study.records.documents import CORPUS_ROLES, chunks, text_hash
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.errors import ConflictError, ServiceError
from trainer.heads.pool import Pool
from trainer.inference.components import embed_components
from trainer.inference.features import Features
from trainer.inference.head import Head
from trainer.inference.projection import Projection

BLOCK_IDS = 4096
SLIGHT = 0.02
KEPT_BLOCK_VECTORS = 200
"""Of a block by a head, each about 1 MB. They make a second search of a version several times quicker."""


@dataclass(frozen=True, eq=False)
class Block:
    """The cached documents in one range of ids. A change to the corpus leaves the other blocks alone."""

    cache: FeatureCache
    ids: NDArray[np.int64]
    hashes: list[str]
    _views: dict[str, tuple[int | None, dict[str, Tensor]]]
    """By projection, with their file's time of change."""

    def views(self, projection: Projection, name: str) -> dict[str, Tensor]:
        """In float16, and memory-mapped unless the disk is full."""
        stem = f"{name}-{self.ids[0] // BLOCK_IDS}-"
        path = self.cache.folder / "views" / f"{stem}{self._digest}.safetensors"
        changed, views = self._views.get(name, (None, {}))
        if not views or change_time(path) not in (changed, None):
            if not keep_if_whole(path, thorough=False):
                pool = Pool.through(projection, map(self.cache.get, chunks(self.hashes, 1024)))
                views = {view: matrix.half() for view, matrix in pool.views.items()}
                for outdated in set(path.parent.glob(f"{stem}*")) - {path}:
                    remove(outdated)
                with suppress(ServiceError), stored(path) as draft:
                    save_file(views, draft)
            with suppress(FileNotFoundError):
                views = load_file(path)
            self._views[name] = change_time(path), views
        return views

    @cached_property
    def _digest(self) -> str:
        return text_hash("".join(self.hashes))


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
        yield head.embed({name: view.float() for name, view in views.items()}).numpy()


def block_views(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, index: Index
) -> Iterator[dict[str, Tensor]]:
    """For each block, the aspect's views in float16."""
    head, name = head_of(workspace, study, version, aspect), head_records(version)[aspect.id].projection
    return (block.views(head.projection, name) for block in index.blocks)


def vectors_at(
    workspace: Workspace,
    study: Study,
    version: Version,
    aspect: Aspect,
    index: Index,
    places: NDArray[np.int64],
) -> Iterator[Tensor]:
    """The vectors of the documents at these rising places in the index, a part at a time."""
    head, projection = head_of(workspace, study, version, aspect), head_records(version)[aspect.id].projection
    starts = np.cumsum([0, *(len(block.ids) for block in index.blocks)])
    for part in np.split(places, range(BLOCK_IDS, len(places), BLOCK_IDS)):
        by_block = zip(index.blocks, starts, np.split(part, part.searchsorted(starts[1:-1])), strict=False)
        views = [(block.views(head.projection, projection), own - start) for block, start, own in by_block]
        yield head.embed(
            {name: torch.cat([v[name][rows] for v, rows in views]).float() for name in views[0][0]}
        )


def rough_cosines(
    workspace: Workspace,
    study: Study,
    version: Version,
    aspect: Aspect,
    index: Index,
    examples: Features,
    signs: Tensor,
) -> NDArray[np.float32]:
    """Each document's cosines with the examples, summed with these factors, as far as that is quick.

    The local view stands in for the tables that are computed from it, and slight parts are left out.
    """
    head, projection = head_of(workspace, study, version, aspect), head_records(version)[aspect.id].projection
    views, weights = head.projection(examples), defaultdict[str, float](float)
    for name, length in head.lengths.items():
        weights["local" if name in head.tables else name] += length**2
    directions = {name: (w * signs @ views[name]).half() for name, w in weights.items() if w > SLIGHT}
    components = signs @ embed_components(head.components, views)
    has_components = sum(component.share for component in head.components) > SLIGHT

    def scores(block: Block) -> Tensor:
        stored = block.views(head.projection, projection)
        parts = [(stored[name] @ direction).float() for name, direction in directions.items()]
        if has_components:
            parts.append(_component_vectors(block, head, projection) @ components)
        return torch.stack(parts).sum(0)

    return torch.cat(list(map(scores, index.blocks))).numpy()


@lru_cache(maxsize=KEPT_BLOCK_VECTORS)
def _component_vectors(block: Block, head: Head, projection: str) -> Tensor:
    stored, used = block.views(head.projection, projection), {c.view for c in head.components if c.share}
    return embed_components(head.components, {name: stored[name].float() for name in used})


@lru_cache(maxsize=2)
def _index(workspace: Workspace, study_id: int, revision: int, cache: FeatureCache, cached: int) -> Index:
    """A correction changes the pool and the cache, but not what can be searched. It gets the same index."""
    sizes = select(Document.role, func.count()).filter_by(study_id=study_id).group_by(Document.role)
    with workspace.read() as session:
        by_role = Counter(dict(session.execute(sizes).all()))
    # Documents leave the corpus only by being removed, so these two counts tell its states apart.
    state = sum(by_role[role] for role in CORPUS_ROLES), by_role[DocumentRole.REMOVED]
    missing = cache.missing(_hashes_by_id(workspace, study_id, state).values())
    return _index_without(workspace, study_id, state, cache, frozenset(missing))


@lru_cache(maxsize=2)
def _hashes_by_id(workspace: Workspace, study_id: int, state: tuple[int, int]) -> dict[int, str]:
    query = select(Document.id, Document.text_hash).filter_by(study_id=study_id)
    with workspace.read() as session:
        rows = session.connection().execute(query.where(Document.role.in_(CORPUS_ROLES)))
        return dict(sorted((key, digest) for key, digest in rows.all()))


@lru_cache(maxsize=2)
def _index_without(
    workspace: Workspace, study_id: int, state: tuple[int, int], cache: FeatureCache, missing: frozenset[str]
) -> Index:
    found = (row for row in _hashes_by_id(workspace, study_id, state).items() if row[1] not in missing)
    blocks = []
    for _, group in groupby(found, lambda row: row[0] // BLOCK_IDS):
        ids, hashes = zip(*group, strict=True)
        blocks.append(Block(cache, np.array(ids, np.int64), list(hashes), {}))
    return Index(blocks, len(missing))
