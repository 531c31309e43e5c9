"""A version's models and its pool, loaded once in a process. What they are loaded from never changes."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.store.checksums import is_whole
from annotator.store.enums import DocumentRole
from annotator.store.feature_cache import FeatureCache
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.records.documents import POOL_ROLES, chunks
from annotator.study.records.judgments import usable_judgments
from annotator.study.records.model_answers import learned_triplets
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.devices import best_device
from trainer.errors import ConflictError
from trainer.heads.learner import Learner
from trainer.heads.pool import Pool
from trainer.inference.features import Features
from trainer.inference.head import Head
from trainer.inference.projection import Projection

if TYPE_CHECKING:
    from trainer.inference.trunk import Trunk

KEPT_PROJECTIONS = 16


@dataclass(eq=False)
class PoolDocuments:
    """The pool documents that a trunk has cached features for, in order of id."""

    cache: FeatureCache
    ids: NDArray[np.int64]
    hashes: list[str]
    roles: NDArray[np.str_]
    _pools: OrderedDict[str, Pool] = field(default_factory=OrderedDict)

    @property
    def is_check(self) -> NDArray[np.bool_]:
        return self.roles == DocumentRole.CHECK

    @property
    def is_summary(self) -> NDArray[np.bool_]:
        return self.roles == DocumentRole.SUMMARY

    @cached_property
    def rows(self) -> dict[int, int]:
        return {document_id: row for row, document_id in enumerate(self.ids.tolist())}

    def features(self, rows: Iterable[int]) -> Features:
        return self.cache.get([self.hashes[row] for row in rows])

    def through(self, projection: Projection, name: str) -> Pool:
        if name not in self._pools:
            self._pools[name] = Pool.through(
                projection, map(self.cache.get, chunks(self.hashes, 1024)), self.is_summary
            )
            if len(self._pools) > KEPT_PROJECTIONS:
                self._pools.popitem(last=False)
        return self._pools[name]


def trunk_of(workspace: Workspace, study: Study, record: TrunkRecord) -> "Trunk":
    return _trunk_at(workspace.files(study).trunk(record.folder))


def cache_of(workspace: Workspace, study: Study, record: TrunkRecord) -> FeatureCache:
    return _cache_at(workspace.files(study).cache(record.folder))


def head_file(workspace: Workspace, study: Study, version: Version, aspect: Aspect) -> Path:
    if not (record := head_records(version).get(aspect.id)):
        raise ConflictError(f"Version {version.number} is older than the aspect {aspect.name!r}.")
    return workspace.files(study).head(record.file)


def head_of(workspace: Workspace, study: Study, version: Version, aspect: Aspect) -> Head:
    return head_at(head_file(workspace, study, version, aspect))


def pool_documents(workspace: Workspace, study: Study, record: TrunkRecord) -> PoolDocuments:
    return _pool_documents(workspace, study.id, study.corpus_revision, cache_of(workspace, study, record))


def head_and_pool(workspace: Workspace, study: Study, version: Version, aspect: Aspect) -> tuple[Head, Pool]:
    head = head_of(workspace, study, version, aspect)
    documents = pool_documents(workspace, study, version.trunk)
    return head, documents.through(head.projection, head_records(version)[aspect.id].projection)


def learner_of(
    workspace: Workspace, session: Session, study: Study, version: Version, aspect: Aspect
) -> Learner:
    rows = pool_documents(workspace, study, version.trunk).rows
    triplets = learned_triplets(session, aspect, rows, usable_judgments(session, aspect, rows).training)
    return Learner(*head_and_pool(workspace, study, version, aspect), triplets)


@lru_cache(maxsize=2)
def _trunk_at(folder: Path) -> "Trunk":
    # Refits and selection need no trunk, and are spared the seconds that its libraries take to import.
    from trainer.inference.trunks import load_trunk

    return load_trunk(_whole(folder)).to(best_device())


_cache_at = lru_cache(maxsize=8)(FeatureCache)


@lru_cache(maxsize=32)
def head_at(file: Path) -> Head:
    return Head.load(_whole(file))


def _whole(model: Path) -> Path:
    if not is_whole(model, thorough=True):
        raise ConflictError(
            "The model's files are gone or damaged. A live version is learned again from the judgments, so "
            "try again shortly. A release has to be restored from a backup."
        )
    return model


@lru_cache(maxsize=6)
def _pool_documents(workspace: Workspace, study_id: int, revision: int, cache: FeatureCache) -> PoolDocuments:
    query = select(Document.id, Document.text_hash, Document.role).filter_by(study_id=study_id)
    with workspace.read() as session:
        found = session.execute(query.where(Document.role.in_(POOL_ROLES)).order_by(Document.id)).all()
    missing = cache.missing(row[1] for row in found)
    ready = [row for row in found if row[1] not in missing]
    ids, roles = np.array([row[0] for row in ready], np.int64), np.array([row[2] for row in ready], str)
    return PoolDocuments(cache, ids, [row[1] for row in ready], roles)
