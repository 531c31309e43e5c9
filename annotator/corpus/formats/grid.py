"""From the rows of a spreadsheet or delimited file to a table: finds the header and names the cells."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from statistics import median, median_high

from annotator.corpus import limits
from annotator.corpus.column_names import KNOWN, normalised
from annotator.corpus.dialect import Dialect, DialectError
from annotator.corpus.table import Row, Table

NumberedCells = tuple[int, list[str]]
SAMPLE_ROWS = 50
_TITLE_ROWS = 3


def read_grid(rows: Iterable[NumberedCells], format: str, dialect: Dialect) -> Table:
    """`rows` come without the blank ones."""
    rows = dropwhile(lambda row: row[0] < (dialect.header_row or 0), rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    if dialect.header_row and (not sample or sample[0][0] != dialect.header_row):
        raise DialectError(f"row {dialect.header_row} is empty, so it cannot be the header.")
    if not sample:
        return Table((), [], format)
    if dialect.header_row == 0:
        width = max(len(cells) for _, cells in sample)
        start, number, header = 0, 0, ["text"] if width == 1 else [""] * width
    else:
        start = 1 + (0 if dialect.header_row else find_header([cells for _, cells in sample]))
        number, header = sample[start - 1][0], [cell.strip() for cell in sample[start - 1][1]]
    limits.check_column_count(len(header))
    columns = _distinct_names(header)
    records = Table.from_records(_records(chain(sample[start:], rows), header, columns), format).rows
    for name, column in zip(header, tuple(columns), strict=True):
        if not name and not any(record.cells[column].strip() for record in records):
            columns.remove(column)
            for record in records:
                del record.cells[column]
    return Table(
        tuple(columns), records, format, Dialect(number, dialect.separator), bool(dialect.header_row)
    )


def find_header(rows: Sequence[list[str]]) -> int:
    """The row with the most familiar column names, or else the first that is about as full as the rest."""
    # An index column often has no name, so an empty first cell counts as filled.
    filled = [1 + sum(bool(cell.strip()) for cell in cells[1:]) for cells in rows]
    typical = median_high(filled)
    first_full = next(index for index, count in enumerate(filled) if 2 * count > typical)
    scores = {}
    for index, cells in enumerate(rows):
        if not count_known(cells):
            continue
        # A word that recurs in its column, such as "review", is a value.
        values = {pair for other in rows if other != cells for pair in enumerate(other)}
        known = count_known(pair[1] for pair in enumerate(cells) if pair not in values)
        if known == 1 and index < first_full and stands_out(rows[first_full:]):
            continue  # It is a title, such as "Feedback".
        # Below a row that could be the header, a row must look the part, or records would be lost.
        near = known > 1 or index <= first_full + _TITLE_ROWS
        wider = known > 1 and filled[index] > filled[first_full]
        if known and (index <= first_full or wider or (near and all_names(cells))):
            scores[index] = (known, filled[index])
    return max(scores, key=scores.__getitem__, default=first_full)


def stands_out(rows: Sequence[list[str]]) -> bool:
    """Whether the first row is unlike the rest as a header is: words above codes, or names above texts."""
    header, records = rows[0], [cells for cells in rows[1:] if len(cells) == len(rows[0])]
    if len(records) < 2 or any(cell.strip().endswith((".", "!", "。")) for cell in header):
        return False
    for position, name in enumerate(header):
        below = [cell for cells in records if (cell := cells[position].strip())]
        if name.strip() and len(below) > 1:
            if not _is_code(name.strip()) and all(map(_is_code, below)):
                return True
            if all_names(header, 4) and median(map(len, below)) > max(20, 2 * len(name)):
                return True
    return False


def count_known(cells: Iterable[str]) -> int:
    return len(KNOWN.intersection(normalised(cell) for cell in cells if len(cell) < 40))


def is_blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def all_names(cells: Iterable[str], most_words: int = 3) -> bool:
    names = [cell.strip() for cell in cells if cell.strip()]
    return all(
        len(name.split()) <= most_words and not name[0].isdigit() and name[-1] not in ".!?。！？"
        for name in names
    )


def _is_code(cell: str) -> bool:
    """A number, a date or an id."""
    return len(cell) < 40 and len(cell.split()) <= 2 and any(map(str.isdigit, cell))


def _distinct_names(header: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        name = name or f"column {position}"
        while name in columns:
            name = f"{name} (column {position})"
        columns[name] = None
    return list(columns)


def _records(rows: Iterable[NumberedCells], header: list[str], columns: list[str]) -> Iterator[Row]:
    width = len(header)
    for number, cells in rows:
        if len(cells) > width and not is_blank(cells[width:]):
            raise DialectError(
                f"row {number} has {len(cells)} cells, but the header has {width}. Put double quotes around "
                "any text that contains the separator, or change --separator or --header-row."
            )
        if len(cells) < width:
            cells = cells + [""] * (width - len(cells))
        if width == 1 or cells != header:  # Exports joined end to end repeat their header.
            yield Row(number, dict(zip(columns, cells, strict=False)))
