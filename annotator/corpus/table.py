"""The one shape that every format is read into."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.dialect import Dialect
from trainer.errors import InputError, LimitError

_ERROR_NAMES = "REF VALUE DIV/0 NUM NULL SPILL CALC FIELD BLOCKED CONNECT BUSY UNKNOWN PYTHON ERROR"
_ERROR_VALUES = {"#N/A", "#NAME?", "#GETTING_DATA", *(f"#{name}!" for name in _ERROR_NAMES.split())}


@dataclass(frozen=True, slots=True)
class Row:
    """`number` is the line, sheet row or record number that the user sees. Every column has a cell."""

    number: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    """Only a spreadsheet or a delimited file has a `dialect`: the one in which it was read."""

    columns: tuple[str, ...]
    rows: list[Row]
    format: str
    dialect: Dialect | None = None
    header_is_chosen: bool = False

    @classmethod
    def from_records(cls, records: Iterable[Row], format: str) -> "Table":
        """Collect records whose keys may differ. Columns are in order of first appearance."""
        rows: list[Row] = []
        blank: dict[str, str] = {}
        for record in records:
            rows.append(record)
            limits.check_record_count(len(rows))
            if len(rows) % limits.ROWS_PER_MEMORY_CHECK == 0:
                limits.check_memory_is_left()
            if not record.cells.keys() <= blank.keys():
                blank.update(dict.fromkeys(record.cells, ""))
                limits.check_column_count(len(blank))
        for index, row in enumerate(rows):
            if len(row.cells) < len(blank):
                rows[index] = Row(row.number, blank | row.cells)
        return cls(tuple(blank), rows, format)

    def is_error(self, cell: str) -> bool:
        """Whether the cell shows a formula's failure, such as `#NAME?`, which saving as CSV keeps."""
        return cell in _ERROR_VALUES and self.dialect is not None and self.format != "lines"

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


def value_of(cell: str) -> str:
    """As a label or a summary, for which a spreadsheet's error is no value."""
    return "" if (value := cell.strip()) in _ERROR_VALUES else value


def listed(columns: Iterable[str]) -> str:
    return ", ".join(repr(column[:80]) for column in columns)


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Start the message of any input, memory or file-system error with the file's name."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from error
    except MemoryError as error:
        raise LimitError(f"{path.name}: {limits.TOO_LARGE_FOR_MEMORY}") from error
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror or error}.") from error
