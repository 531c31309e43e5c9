"""A map of an aspect: a sample of the documents, placed so that alike ones are near."""

from dataclasses import dataclass
from functools import lru_cache

from numpy.typing import NDArray

from annotator.store.studies import Document
from annotator.study.explore.clusters import clustering_of
from annotator.study.explore.legends import Legend, legend_of
from annotator.study.explore.samples import EmbeddedSample
from trainer.errors import NotFoundError
from trainer.exploration.maps import flatten

MAPPED_DOCUMENTS = 600


@dataclass(frozen=True)
class Dot:
    document: Document
    x: float
    y: float
    """Both are from 0 to 1."""
    value: str
    colour: int
    """An index into the legend."""


@dataclass(frozen=True)
class Map:
    dots: list[Dot]
    legend: Legend


def map_of(embedded: EmbeddedSample, column: str | None) -> Map:
    """Coloured by one of the documents' columns, or else by the aspect's clusters."""
    if column is None:
        clustering = clustering_of(embedded, None)
        values = [clustering.clusters[member].label for member in clustering.members]
    elif column in embedded.sample.columns:
        values = embedded.sample.cells(column)
    else:
        raise NotFoundError(f"The documents have no column {column!r}.")
    legend = legend_of(values[:MAPPED_DOCUMENTS])
    dots = zip(embedded.sample.documents, _places(embedded).tolist(), values, legend.colours, strict=False)
    return Map([Dot(document, x, y, value, colour) for document, (x, y), value, colour in dots], legend)


@lru_cache(maxsize=12)
def _places(embedded: EmbeddedSample) -> NDArray:
    return flatten(embedded.vectors[:MAPPED_DOCUMENTS])
