"""The one shape that every format is read into."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from annotator.corpus import limits
from trainer.errors import InputError


@dataclass(frozen=True, slots=True)
class Row:
    """`number` is the line, sheet row or record number that the user sees. Every column has a cell."""

    number: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: list[Row]
    format: str

    @classmethod
    def from_records(cls, records: Iterable[Row], format: str) -> "Table":
        """Collect records whose keys may differ. Columns are in order of first appearance."""
        rows: list[Row] = []
        blank: dict[str, str] = {}
        for record in records:
            rows.append(record)
            limits.check_record_count(len(rows))
            if not record.cells.keys() <= blank.keys():
                blank.update(dict.fromkeys(record.cells, ""))
                limits.check_column_count(len(blank))
        for index, row in enumerate(rows):
            if len(row.cells) < len(blank):
                rows[index] = Row(row.number, blank | row.cells)
        return cls(tuple(blank), rows, format)

    def find(self, name: str) -> str | None:
        """The one column that `name` means, ignoring case, outer space and any dotted prefix."""
        matches = self._matches(name)
        return matches[0] if len(matches) == 1 else None

    def column(self, name: str) -> str:
        """As `find`, but a name that means no column, or several, is an error."""
        matches = self._matches(name)
        if not matches:
            raise InputError(f"There is no column {name!r}. The columns are {listed(self.columns)}.")
        if len(matches) > 1:
            raise InputError(f"The column {name!r} could be any of {listed(matches)}. Give its full name.")
        return matches[0]

    def _matches(self, name: str) -> list[str]:
        if name in self.columns:
            return [name]
        wanted = name.strip().casefold()
        folded = {column: column.strip().casefold() for column in self.columns}
        whole = [column for column in folded if folded[column] == wanted]
        return whole or [column for column in folded if folded[column].endswith(f".{wanted}")]


def listed(columns: Iterable[str]) -> str:
    return ", ".join(repr(column[:80]) for column in columns)


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Start the message of any input or file-system error with the file's name."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from error
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror or error}.") from error
