"""A folder or zip of text files: a record for each file, whose id is its path without the suffix."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from annotator.corpus import limits
from annotator.corpus.decoding import decode, storable
from annotator.corpus.formats.archive import open_archive
from annotator.corpus.table import Row, Table, naming_file
from trainer.errors import InputError

_TEXT_SUFFIXES = (".txt", ".text", ".md")
_SYSTEM_NAMES = ("__MACOSX", "Thumbs.db", "desktop.ini")
_MOST_BYTES_A_CHARACTER = 4


def read(path: Path) -> Table:
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file())
        sizes = {file.relative_to(path).as_posix(): file.stat().st_size for file in files}
        return Table.from_records(_rows(sizes, lambda name: (path / name).read_bytes()), "folder")
    with open_archive(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}
        return Table.from_records(_rows(sizes, archive.read), "zip")


def _rows(sizes: dict[str, int], content_of: Callable[[str], bytes]) -> Iterator[Row]:
    """Files of other kinds get a row without text, so that they are listed as skipped."""
    names = sorted(name for name in sizes if not _is_hidden(PurePosixPath(name).parts))
    texts = {name for name in names if name.lower().endswith(_TEXT_SUFFIXES)}
    if not texts:
        raise InputError(f"it holds no text files ({', '.join(_TEXT_SUFFIXES)}).")
    limits.check_record_count(len(names))
    limits.check_unpacked_size(size := sum(sizes[name] for name in texts))
    limits.check_fits_memory(size)
    # Zipping a folder puts its name before every path; without it, both give the same ids.
    first, last = PurePosixPath(names[0]), PurePosixPath(names[-1])
    root = next((folder for folder in first.parents if folder in last.parents), None)
    for number, name in enumerate(names, 1):
        file = PurePosixPath(storable(name.removeprefix(f"{root}/")))
        cells = {"id": str(file), "text": "", "file": str(file), "folder": "/".join(file.parts[:-1])}
        if name in texts:
            with naming_file(Path(file)):
                limits.check_document_length(sizes[name] // _MOST_BYTES_A_CHARACTER, "the text")
                text = re.sub(r"\r\n?", "\n", decode(content_of(name)))
            cells |= {"id": str(file.with_suffix("")), "text": text}
        yield Row(number, cells)


def _is_hidden(parts: Iterable[str]) -> bool:
    return any(part.startswith(".") or part in _SYSTEM_NAMES for part in parts)
