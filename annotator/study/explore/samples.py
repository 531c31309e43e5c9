"""A random sample of a study's documents, on which pages stay quick however large the corpus is."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.store.feature_cache import FeatureCache
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_at, head_file, pool_documents
from annotator.study.records.documents import CORPUS_ROLES, documents_by_id
from annotator.study.records.studies import MOST_ASPECTS
from annotator.workspace import Workspace
from trainer.errors import ConflictError
from trainer.inference.features import Features
from trainer.inference.head import Head

SAMPLE_DOCUMENTS = 2000


@dataclass(frozen=True, eq=False)
class Sample:
    """In random order, so that any first part is a random sample too."""

    documents: list[Document]
    features: Features

    @property
    def texts(self) -> list[str]:
        return [document.text for document in self.documents]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for document in self.documents for name in document.fields))

    def cells(self, column: str) -> list[str]:
        return [document.fields.get(column, "").strip() for document in self.documents]


@dataclass(frozen=True, eq=False)
class EmbeddedSample:
    """A sample as one head sees it. It is the same object while both stand, so it can key a cache."""

    sample: Sample
    head: Head
    vectors: NDArray[np.float32]


def sample_of(workspace: Workspace, study: Study, version: Version) -> Sample:
    pool = pool_documents(workspace, study, version.trunk)
    found = zip(pool.hashes, pool.ids.tolist(), pool.roles, strict=True)
    picked = sorted((digest, key) for digest, key, role in found if role in CORPUS_ROLES)
    if len(picked) < 3:
        raise ConflictError("Too few of the documents have been read yet.")
    return _sample(workspace, pool.cache, tuple(picked[:SAMPLE_DOCUMENTS]))


def embedded_sample(workspace: Workspace, study: Study, version: Version, aspect: Aspect) -> EmbeddedSample:
    return _embedded(sample_of(workspace, study, version), head_file(workspace, study, version, aspect))


@lru_cache(maxsize=2)
def _sample(workspace: Workspace, cache: FeatureCache, picked: tuple[tuple[str, int], ...]) -> Sample:
    hashes, ids = zip(*picked, strict=True)
    with workspace.read() as session:
        documents = documents_by_id(session, ids)
    return Sample([documents[key] for key in ids], cache.get(hashes))


@lru_cache(maxsize=MOST_ASPECTS)
def _embedded(sample: Sample, file: Path) -> EmbeddedSample:
    head = head_at(file)
    return EmbeddedSample(sample, head, head(sample.features).numpy())
