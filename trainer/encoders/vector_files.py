"""Reading word vectors: word2vec text or binary (.bin), and GloVe, each plain or gzipped."""

import gzip
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trainer.errors import InputError

SURPLUS_NUMBER = re.compile(r"\s-?\d+(\.\d+)?(e-?\d+)?$")
"""A word may hold spaces, but one that ends like this is the start of a vector that is too long."""


def read_word_vectors(path: Path, wanted: Collection[str]) -> dict[str, NDArray[np.float32]]:
    """The vectors of the `wanted` lower-case words. Of several spellings of a word, the first counts."""
    found: dict[str, NDArray[np.float32]] = {}
    is_binary = path.name.lower().removesuffix(".gz").endswith(".bin")
    try:
        for word, vector in _binary_entries(path) if is_binary else _text_entries(path, wanted):
            if word.lower() in wanted:
                if not np.isfinite(vector).all():
                    raise ValueError(f"the vector of {word!r} is not finite")
                found.setdefault(word.lower(), vector)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(
            f"{path.name} cannot be read as word vectors: {getattr(error, 'strerror', None) or error}. It "
            "must be word2vec or GloVe text in UTF-8, or binary word2vec with a name that ends in .bin."
        ) from error
    if not found:
        raise InputError(f"{path.name} has a vector for none of the study's words.")
    return found


def _binary_entries(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    from gensim.models import KeyedVectors

    loaded = KeyedVectors.load_word2vec_format(path.resolve(), binary=True, unicode_errors="replace")
    return ((word, loaded[word]) for word in loaded.index_to_key if word)


def _text_entries(path: Path, wanted: Collection[str]) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Line by line, as gensim would hold the whole file, and stops at GloVe's words with spaces in them."""
    width = 0
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            if not width:
                first = line.split()
                is_header = len(first) == 2 and all(map(str.isdecimal, first))
                if (width := int(first[1]) if is_header else len(first) - 1) < 2:
                    raise ValueError(f"line {number} is neither a header nor a word and its vector")
                if is_header:
                    continue
                _parse(line, width, number)
            if line.split(maxsplit=1)[0].lower() in wanted:
                yield _parse(line, width, number)


def _parse(line: str, width: int, number: int) -> tuple[str, NDArray[np.float32]]:
    word, *values = line.strip().rsplit(maxsplit=width)
    if len(values) == width and not SURPLUS_NUMBER.search(word):
        with suppress(ValueError):
            return word, np.array(values, np.float32)
    raise ValueError(f"line {number} is not a word and {width} numbers")
