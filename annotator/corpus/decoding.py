"""From a file's bytes to text that a database accepts."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import webencodings

from annotator.corpus import limits
from trainer.errors import InputError

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_text(path: Path) -> str:
    if path.suffix.lower() == ".gz":
        return decode(_gunzip(path))
    limits.check_fits_memory(path.stat().st_size)
    return decode(path.read_bytes())


def decode(content: bytes) -> str:
    """UTF-8, or what the byte-order mark says."""
    try:
        text, _ = webencodings.decode(content, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'line {line} is not UTF-8 text. Save the file as UTF-8 (in Excel, "CSV UTF-8").'
        ) from error
    # Exports joined end to end keep a byte-order mark at each seam.
    return text.replace("\0", "").replace("\ufeff", "")


def lines(text: str) -> Iterator[str]:
    """Lines with their endings. Unlike `splitlines`: lazy, and U+2028 or a form feed ends no line."""
    return map(re.Match.group, _LINE.finditer(text))


def storable(text: str) -> str:
    """Without the NULs and lone surrogates that PostgreSQL refuses."""
    text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _gunzip(path: Path) -> bytes:
    try:
        with gzip.open(path) as stream:
            # Seeking unpacks without keeping anything, so a refusal costs no memory.
            most = limits.most_text_bytes()
            size = stream.seek(min(limits.MAX_UNPACKED_BYTES, most) + 1)
            limits.check_unpacked_size(size)
            limits.check_fits_memory(size, most)
            stream.seek(0)
            return stream.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"it is not a whole gzip file ({error}).") from error
