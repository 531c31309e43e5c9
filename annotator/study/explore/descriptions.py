"""Trying an aspect's description on a few texts, before any study has read them."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from annotator.study.explore.highlighting import Marked, marked_sentences
from trainer.encoders import AND
from trainer.errors import InputError
from trainer.heads.views import fit_projection
from trainer.inference.features import Features
from trainer.inference.trunk import Trunk

TRIED_CHARACTERS = 2000
TRIED_SHOWN = 10

_reading = threading.Lock()
"""A try that comes while the sample is being read waits for that, and does not read it again."""


def try_description(backbone: str, texts: Sequence[str], description: str) -> list[Marked]:
    """It needs no study and no cached features, so it works from the moment that there is a file."""
    if not description.strip():
        raise InputError("Write a description first.")
    texts = tuple(text[:TRIED_CHARACTERS] for text in texts)
    if len(texts) < 3:
        raise InputError("Trying a description needs at least 3 documents.")
    with _reading:
        trunk, features = _read(backbone, texts)
    projection = fit_projection(features, "", trunk.query(description))
    return [marked_sentences(projection, features, row, text) for row, text in enumerate(texts[:TRIED_SHOWN])]


@lru_cache(maxsize=1)
def _read(backbone: str, texts: tuple[str, ...]) -> tuple[Trunk, Features]:
    from trainer.encoders.languages import suitable_backbone
    from trainer.encoders.pretrained import pretrained_trunk  # Its libraries take seconds to import.

    trunk = pretrained_trunk(suitable_backbone(backbone, texts).partition(AND)[0], texts)
    with trunk.accelerated():
        return trunk, trunk.features(texts)
