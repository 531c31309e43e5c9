"""The registry of formats. Each is a module with `read(path) -> Table`, imported on first use."""

from importlib import import_module
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.table import Table, naming_file
from trainer.errors import InputError

_TEXT_FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".json": "json_document",
    ".jsonl": "json_lines",
    ".ndjson": "json_lines",
    ".ris": "ris",
    ".nbib": "medline",
    ".medline": "medline",
    ".txt": "txt",
}
_FORMATS = {
    **_TEXT_FORMATS,
    **{f"{suffix}.gz": module for suffix, module in _TEXT_FORMATS.items()},
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".zip": "text_files",
}
SUFFIXES = tuple(_FORMATS)


def read_table(path: Path) -> Table:
    """Any supported file or folder, as rows of strings."""
    with naming_file(path):
        limits.check_file_size(path.stat().st_size)
        table: Table = import_module(f"{__name__}.{_module(path)}").read(path)
        if not table.columns:
            raise InputError("it holds no records.")
        return table


def _module(path: Path) -> str:
    if path.is_dir():
        return "text_files"
    for suffix, module in _FORMATS.items():
        if path.name.lower().endswith(suffix):
            return module
    known = ", ".join(suffix for suffix in SUFFIXES if not suffix.endswith(".gz"))
    raise InputError(f"this kind of file is not supported. Use a folder of text files, or one of {known}.")
