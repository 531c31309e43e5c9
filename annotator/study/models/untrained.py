"""The backbones' own vectors, which is what a user would have without a study."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from annotator.store.enums import DocumentRole
from annotator.store.studies import Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.models.loading import PoolDocuments, pool_documents
from annotator.study.records.documents import chunks
from annotator.workspace import Workspace
from trainer import hyperparameters as hp
from trainer.encoders import AND, DEFAULT_ENCODER
from trainer.evaluation.precision import Space
from trainer.inference.features import Features

BACKBONE_BLOCKS = ("whole", "second")


def backbone_trunk(workspace: Workspace, version: Version) -> TrunkRecord | None:
    """The version's own trunk, or where that reads words in place of a backbone, the latest that has one."""
    if version.trunk.encoder == DEFAULT_ENCODER:
        return version.trunk
    kept = select(TrunkRecord).join(Version).where(TrunkRecord.study_id == version.study_id)
    with workspace.read() as session:
        return session.scalar(
            kept.where(TrunkRecord.encoder == DEFAULT_ENCODER).order_by(TrunkRecord.id.desc())
        )


def backbone_vectors(features: Iterable[Features]) -> list[NDArray[np.float16]]:
    parts = [
        [part.blocks[name].half() for name in BACKBONE_BLOCKS if name in part.blocks] for part in features
    ]
    return [np.concatenate(blocks) for blocks in zip(*parts, strict=True)]


def backbone_spaces(workspace: Workspace, study: Study, version: Version) -> dict[str, Space]:
    """By name, over the version's pool. Empty unless a backbone has read all of that."""
    documents, trunk = pool_documents(workspace, study, version.trunk), backbone_trunk(workspace, version)
    if not trunk or not np.array_equal((read := pool_documents(workspace, study, trunk)).ids, documents.ids):
        return {}
    return dict(zip((PurePath(name).name for name in trunk.backbone.split(AND)), _spaces(read), strict=False))


@lru_cache(maxsize=4)
def searched_rows(documents: PoolDocuments) -> NDArray[np.int64]:
    """What measured searches can find: a random part of a large pool, which few changes disturb."""
    rows = np.argsort(documents.hashes)
    return rows[documents.roles[rows] == DocumentRole.POOL][: hp.SAMPLE]


@lru_cache(maxsize=4)
def _spaces(documents: PoolDocuments) -> list[Space]:
    vectors = backbone_vectors(map(documents.cache.get, chunks(documents.hashes, 1024)))
    return [Space(own, searched_rows(documents)) for own in vectors]
