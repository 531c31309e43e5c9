"""A map of an aspect: a sample of the documents, placed so that alike ones are near."""

from dataclasses import dataclass
from functools import lru_cache

from numpy.typing import NDArray

from annotator.store.studies import Document
from annotator.study.explore.clusters import Clustering
from annotator.study.explore.legends import MOST_COLOURS, Legend, legend_of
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


def map_by_column(embedded: EmbeddedSample, column: str) -> Map:
    if column not in embedded.sample.columns:
        raise NotFoundError(f"The documents have no column {column!r}.")
    values = embedded.sample.cells(column)
    return _map(embedded, values, legend_of(values[:MAPPED_DOCUMENTS]))


def map_by_group(clustering: Clustering) -> Map:
    """Every group is named, in the order of the Clusters page. Beyond ten, the colours repeat."""
    labels = {number: cluster.label for number, cluster in clustering.clusters.items()}
    colours = [list(labels).index(number) % MOST_COLOURS for number in clustering.members[:MAPPED_DOCUMENTS]]
    values = [labels[number] for number in clustering.members]
    return _map(clustering.embedded, values, Legend(list(labels.values()), colours))


def _map(embedded: EmbeddedSample, values: list[str], legend: Legend) -> Map:
    dots = zip(embedded.sample.documents, _places(embedded).tolist(), values, legend.colours, strict=False)
    return Map([Dot(document, x, y, value, colour) for document, (x, y), value, colour in dots], legend)


@lru_cache(maxsize=12)
def _places(embedded: EmbeddedSample) -> NDArray:
    return flatten(embedded.vectors[:MAPPED_DOCUMENTS])
