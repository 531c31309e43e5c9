"""The registry of formats. Each is a module with `read(path) -> Table`, imported on first use."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from annotator.corpus import limits
from annotator.corpus.dialect import GUESSED, Dialect
from annotator.corpus.formats import references
from annotator.corpus.table import Table, naming_file
from trainer.errors import InputError

_TEXT_FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".json": "json_document",
    ".jsonl": "json_lines",
    ".ndjson": "json_lines",
    **dict.fromkeys(references.SUFFIXES, "references"),
    ".txt": "txt",
}
_FORMATS = {
    **_TEXT_FORMATS,
    **{f"{suffix}.gz": module for suffix, module in _TEXT_FORMATS.items()},
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".zip": "text_files",
}
_GRIDS = ("delimited", "txt", "xlsx")
"""Their `read` also takes a dialect, and they have `first_rows(path)`."""
SUFFIXES = tuple(_FORMATS)


def read_table(path: Path, dialect: Dialect = GUESSED) -> Table:
    """Any supported file or folder, as rows of strings."""
    with naming_file(path):
        limits.check_file_size(path.stat().st_size)
        if dialect != GUESSED and _module(path) not in _GRIDS:
            raise InputError("this kind of file has no header row or separator to choose.")
        table: Table = _reader(path).read(path) if dialect == GUESSED else _reader(path).read(path, dialect)
        if not table.columns:
            raise InputError("it holds no records.")
        return table


def first_rows(path: Path) -> dict[int, str]:
    """The rows at the top of a spreadsheet or a delimited file, by number, to choose its header from."""
    with naming_file(path):
        return {number: " | ".join(cells) for number, cells in _reader(path).first_rows(path)}


def _reader(path: Path) -> ModuleType:
    return import_module(f"{__name__}.{_module(path)}")


def _module(path: Path) -> str:
    if path.is_dir():
        return "text_files"
    for suffix, module in _FORMATS.items():
        if path.name.lower().endswith(suffix):
            return module
    known = ", ".join(suffix for suffix in SUFFIXES if not suffix.endswith(".gz"))
    raise InputError(f"this kind of file is not supported. Use a folder of text files, or one of {known}.")
