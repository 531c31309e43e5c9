"""The JSON API, behind tokens. Importing a module adds its operations to the blueprint."""

from annotator.web.api import (
    documents,
    embeddings,
    judgments,
    language_model,
    releases,
    search,
    studies,
    tasks,
    training,
)
from annotator.web.api.operations import blueprint

__all__ = [
    "blueprint",
    "documents",
    "embeddings",
    "judgments",
    "language_model",
    "releases",
    "search",
    "studies",
    "tasks",
    "training",
]
