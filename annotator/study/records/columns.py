"""The columns of a study's files, as labels or summaries of its aspects."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy.orm import Session

from annotator.corpus import Table
from annotator.corpus.table import value_of
from annotator.store.studies import Document, Study
from annotator.study.records.document_files import field_names
from annotator.study.records.studies import find_aspect
from trainer.errors import InputError
from trainer.supervision.labels import Labels


def parse_columns(study: Study, given: Sequence[str], aspect: str | None = None) -> dict[str, str]:
    """Columns by aspect name, from "ASPECT=COLUMN". A bare column is for `aspect`, or for its namesake."""
    columns: dict[str, str] = {}
    for item in given:
        name, sign, column = item.partition("=")
        name = find_aspect(study, name if sign else aspect or item.rpartition(".")[2]).name
        if name in columns:
            raise InputError(f"The aspect {name!r} is given two columns. Write each as ASPECT=COLUMN.")
        columns[name] = column if sign else item
    return columns


@contextmanager
def naming_column(column: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"The column {column!r} cannot be used. {error}") from error


class Columns:
    """The original fields of some of a study's documents."""

    def __init__(self, session: Session, study: Study, documents: Sequence[Document]) -> None:
        self.names = tuple(field_names(session, study))
        self.documents = documents

    def full_name(self, name: str) -> str:
        return Table(self.names, [], "").column(name)

    def cells(self, name: str) -> list[str]:
        column = self.full_name(name)
        return [value_of(document.fields.get(column, "")) for document in self.documents]

    def classes(self, name: str) -> list[str | None]:
        """Ratings from 1 to 5 become low and high."""
        cells = self.cells(name)
        with naming_column(name):
            return Labels.parse(cells).classes
