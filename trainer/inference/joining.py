"""The concatenation of aspects: [P|I|O] in Jain et al. 2018, §4.1.1."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .head import Head

JOINED = "all+aspects"
"""Its name among the aspects. No aspect can have it."""


def join(vectors: Sequence[NDArray]) -> NDArray:
    """Unit vectors, (N, width) each, as one whose cosine is the mean of theirs."""
    return np.concatenate(vectors, axis=1) / math.sqrt(len(vectors))


def save_heads(heads: Sequence[Head], folder: Path) -> None:
    """Their names sort in the order in which they are joined."""
    for number, head in enumerate(heads):
        head.save(folder / (f"head_{number:02}.safetensors" if number else "head.safetensors"))


def load_heads(folder: Path) -> list[Head]:
    return [Head.load(path) for path in sorted(folder.glob("head*.safetensors"))]
