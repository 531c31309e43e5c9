"""Files that were sent from a browser, and wait for the admin to confirm how they are read."""

import re
import shutil
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import IO

from filelock import FileLock

from annotator.corpus import Corpus, Table, corpus_of, first_rows, read_table
from annotator.corpus.dialect import GUESSED, Dialect, DialectError
from annotator.corpus.layout import NO_COLUMN
from annotator.corpus.table import naming_file
from annotator.store.files import new_name, remove
from annotator.study.records.browsing import PREVIEW_DOCUMENTS
from annotator.workspace import Workspace
from trainer.errors import InputError, NotFoundError

KEPT_SECONDS = 24 * 3600
LONGEST_FILE_NAME = 60
LONGEST_SHOWN_ROW = 100
IMPORTED = ".imported"

SentFile = tuple[str, IO[bytes]]
"""The name that the browser gave, which is never trusted as a path, and the content."""


@dataclass(frozen=True)
class ColumnChoice:
    """Those that are not given are guessed."""

    text: tuple[str, ...] = ()
    id: str | None = None
    title: str | None = None
    dialect: Dialect = GUESSED

    def among(self, columns: Sequence[str]) -> "ColumnChoice":
        """Without the names that went with another header row or separator."""
        known = {*columns, NO_COLUMN}
        return ColumnChoice(
            tuple(name for name in self.text if name in columns),
            self.id if self.id in known else None,
            self.title if self.title in known else None,
            self.dialect,
        )


@dataclass(frozen=True)
class Preview:
    columns: tuple[str, ...]
    sample: Corpus | None = None
    """What an import would read, with only a few of the documents. None if there is a `problem`."""
    documents: int = 0
    problem: str = ""
    dialect: Dialect | None = None
    """That of a spreadsheet or a delimited file, as far as it is known. Other files have none."""


@dataclass(frozen=True)
class Upload:
    path: Path

    @property
    def key(self) -> str:
        return self.path.parent.name

    def read(self, columns: ColumnChoice) -> Corpus:
        return self.corpus_of(read_table(self.path, columns.dialect), columns)

    def corpus_of(self, table: Table, columns: ColumnChoice) -> Corpus:
        columns = columns.among(table.columns)
        with naming_file(self.path):
            return corpus_of(table, columns.text, columns.id, columns.title)

    def discard(self, imported_into: str = "") -> None:
        """A note of the study that it went into stays, for a form that is sent a second time."""
        if imported_into:
            self.path.parent.with_suffix(IMPORTED).write_text(imported_into, encoding="utf-8")
        remove(self.path.parent)


def store_upload(workspace: Workspace, files: Sequence[SentFile]) -> Upload:
    """One file, or those of a folder, which are kept as a zip. Abandoned uploads are cleared away."""
    if not files:
        raise InputError("Choose a file first.")
    for old in _uploads(workspace).glob("*"):
        if old.stat().st_mtime < time.time() - KEPT_SECONDS:
            remove(old)
    folder = _uploads(workspace) / new_name()
    folder.mkdir(parents=True)
    name, content = files[0]
    if len(files) == 1:
        path = folder / _file_name(name)
        with path.open("wb") as target:
            shutil.copyfileobj(content, target)
        return Upload(path)
    path = folder / _file_name(f"{name.partition('/')[0]}.zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            with archive.open(name, "w") as member:
                shutil.copyfileobj(content, member)
    return Upload(path)


@contextmanager
def received(workspace: Workspace, files: Sequence[SentFile]) -> Iterator[Path]:
    """For a file that is read at once, and not kept."""
    upload = store_upload(workspace, files)
    try:
        yield upload.path
    finally:
        upload.discard()


def store_corpus_upload(workspace: Workspace, files: Sequence[SentFile]) -> Upload:
    """A file that no choice in the preview would make readable is refused, and not kept."""
    upload = store_upload(workspace, files)
    try:
        preview(upload, ColumnChoice())
    except InputError:
        upload.discard()
        raise
    return upload


def find_upload(workspace: Workspace, key: str) -> Upload:
    if key.isalnum() and (path := next(_uploads(workspace).glob(f"{key[:64]}/*"), None)):
        return Upload(path)
    raise NotFoundError("This upload has been imported, or is more than a day old. Upload the file again.")


@contextmanager
def one_import(workspace: Workspace, key: str) -> Iterator[str | None]:
    """Waits for any import that is under way, and gives the study that this upload went into, if any."""
    folder = _uploads(workspace) / (key[:64] if key.isalnum() else "none")
    with FileLock(workspace.settings.home / "import.lock"):
        note = folder.with_suffix(IMPORTED)
        yield note.read_text(encoding="utf-8") if note.exists() else None


@lru_cache(maxsize=8)
def preview(upload: Upload, columns: ColumnChoice) -> Preview:
    try:
        table = read_table(upload.path, columns.dialect)
    except DialectError as error:
        return Preview((), problem=str(error), dialect=columns.dialect)
    try:
        corpus = upload.corpus_of(table, columns)
    except InputError as error:
        return Preview(table.columns, problem=str(error), dialect=table.dialect)
    spread = corpus.documents[:: max(1, len(corpus.documents) // PREVIEW_DOCUMENTS)][:PREVIEW_DOCUMENTS]
    return Preview(table.columns, replace(corpus, documents=spread), len(corpus.documents), "", table.dialect)


@lru_cache(maxsize=8)
def header_choices(upload: Upload) -> dict[int, str]:
    """The start of each of the first rows, by its number."""
    return {number: row[:LONGEST_SHOWN_ROW] for number, row in first_rows(upload.path).items()}


def sample_corpus(upload: Upload, columns: ColumnChoice) -> Corpus:
    found = preview(upload, columns)
    if not found.sample:
        raise InputError(found.problem)
    return found.sample


def _uploads(workspace: Workspace) -> Path:
    return workspace.settings.home / "uploads"


def _file_name(name: str) -> str:
    """Its end is kept, because the suffix chooses the format."""
    return re.sub(r"[^\w .()-]", "_", name)[-LONGEST_FILE_NAME:].lstrip(". ") or "upload"
