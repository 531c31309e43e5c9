"""Ways to train a trunk. Each is a module with a `train` function of the type `Encoder`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from trainer.errors import InputError
from trainer.reporting import Report

if TYPE_CHECKING:
    from trainer.encoders.training_data import TrainingData
    from trainer.inference.trunk import Trunk

AND = " + "
"""Joins the names of two backbones. The first gives the sentences' vectors, and is the one that is tuned."""
DEFAULT_BACKBONE = f"intfloat/e5-small-v2{AND}sentence-transformers/all-MiniLM-L6-v2"
"""The first is much better on opinions, and the second on topics."""
MULTILINGUAL_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_NOTE = f"For texts that are not all in English, this study reads with {MULTILINGUAL_BACKBONE}."
DEFAULT_ENCODER = "transformer"
ENCODERS = {
    "transformer": "trainer.encoders.transformer",
    "gated-cnn": "trainer.encoders.gated_cnn",
    "ordered": "trainer.encoders.ordered",
    "ordered-orthogonal": "trainer.encoders.ordered_orthogonal",
}


class Encoder(Protocol):
    def __call__(
        self, training_data: "TrainingData", parent: "Trunk", checkpoint_folder: Path, report: Report
    ) -> "Trunk":
        """Train a new trunk. `parent`, the live one, is left unchanged, and continued from if of this kind.

        `checkpoint_folder` survives a kill, and holds checkpoints for this training data only.
        """


def check_encoder(name: str) -> None:
    if name not in ENCODERS:
        raise InputError(f"There is no encoder {name!r}. Choose from {', '.join(ENCODERS)}.")


def encoder(name: str) -> Encoder:
    """Imported on demand, so that no encoder's libraries slow the others' start."""
    check_encoder(name)
    return import_module(ENCODERS[name]).train
