"""CSV and TSV. The separator comes from the content, since a .csv may use any."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.decoding import lines, read_text
from annotator.corpus.dialect import GUESSED, ONE_COLUMN, SEPARATORS, Dialect, DialectError
from annotator.corpus.formats.grid import (
    SAMPLE_ROWS,
    NumberedCells,
    all_names,
    count_known,
    find_header,
    is_blank,
    read_grid,
    stands_out,
)
from annotator.corpus.formulas import unescape_formula
from annotator.corpus.table import Table

_SAMPLE_CHARACTERS = 4_000_000

csv.field_size_limit(2**31 - 1)


def read(path: Path, dialect: Dialect = GUESSED) -> Table:
    return parse(read_text(path), dialect)


def parse(text: str, dialect: Dialect) -> Table:
    separator = dialect.separator or _guess_separator(text, dialect.header_row)
    sample = _sample(text, separator, dialect.header_row)
    spaced = bool(sample) and _is_spaced(sample[_header_index(sample, dialect.header_row)])
    if text.count("\n") > limits.MAX_DOCUMENTS + SAMPLE_ROWS:  # Count first: a refusal then holds no rows.
        rest = islice(_rows(text, separator, spaced), SAMPLE_ROWS, SAMPLE_ROWS + limits.MAX_DOCUMENTS + 1)
        limits.check_record_count(sum(1 for _ in rest))
    rows = _rows(text, separator, spaced, dialect.header_row)
    return read_grid(rows, "tsv" if separator == "\t" else "csv", Dialect(dialect.header_row, separator))


def first_rows(path: Path) -> list[NumberedCells]:
    return list(islice(numbered_lines(read_text(path)), SAMPLE_ROWS))


def numbered_lines(text: str) -> Iterator[NumberedCells]:
    return ((number, [line.strip()]) for number, line in enumerate(lines(text), 1) if not line.isspace())


def is_table(text: str, header_row: int | None) -> bool:
    """Whether it has columns, and is not a list of texts with some commas in them."""
    if (separator := _guess_separator(text, header_row)) == ONE_COLUMN:
        return False
    rows = _sample(text, separator, header_row)
    rows = rows[_header_index(rows, header_row) :]
    known = count_known(rows[0])
    if not _keeps_width(rows):
        return known > _is_spaced(rows[0])
    is_headed = all_names(rows[0]) or stands_out(rows)
    return bool(known) or separator == "\t" or (is_headed and _has_columns(rows, separator))


def header_of_list(text: str) -> int:
    """The line that names a list of texts, or 0. It is a familiar name, or a word such as `utterance`."""
    numbered = list(islice(numbered_lines(text), SAMPLE_ROWS))
    if not (rows := [cells for _, cells in numbered]):
        return 0
    number, header = numbered[find_header(rows)]
    is_named = count_known(header) or (re.fullmatch("[a-z][a-z0-9_]*", header[0]) and stands_out(rows))
    return number if is_named else 0


def _guess_separator(text: str, header_row: int | None) -> str:
    """The one that gives the most convincing header."""
    best, best_score = ONE_COLUMN, (0, 0.0, 0)
    for separator in SEPARATORS.values():
        if not (rows := _sample(text, separator, header_row)):
            continue
        index = _header_index(rows, header_row)
        header, known = rows[index], count_known(rows[index])
        # Only a header with familiar names, at the top, vouches for its separator by itself.
        doubtful = (index or header_row == 0) and not known
        if len(header) == 1 or (doubtful and not _has_columns(rows[index:], separator)):
            separator, score = ONE_COLUMN, (known, 0.0, 0)  # Any separators are punctuation.
        else:
            agreement = sum(len(cells) == len(header) for cells in rows) / len(rows)
            # A title such as "Comments" would otherwise win, as the header of a single column.
            titled = any(map(count_known, rows[:index]))
            score = (max(known, titled), agreement, len(header))
        if score > best_score:
            best, best_score = separator, score
    return best


def _sample(text: str, separator: str, header_row: int | None) -> list[list[str]]:
    start = islice(lines(text[:_SAMPLE_CHARACTERS]), (header_row or 1) - 1, None)
    rows = csv.reader(start, delimiter=separator)
    return list(islice((cells for cells in rows if not is_blank(cells)), SAMPLE_ROWS))


def _header_index(sample: list[list[str]], header_row: int | None) -> int:
    return find_header(sample) if header_row is None else 0


def _is_spaced(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])


def _has_columns(rows: list[list[str]], separator: str) -> bool:
    """Sentences have a space after each comma, and some have the same number of commas."""
    is_prose = _is_spaced(rows[0]) and ((separator == "," and len(rows[0]) < 3) or not stands_out(rows))
    return _keeps_width(rows) and not is_prose


def _keeps_width(rows: list[list[str]]) -> bool:
    return len(rows) > 1 and sum(len(cells) == len(rows[0]) for cells in rows) >= 0.8 * len(rows)


def _rows(text: str, separator: str, spaced: bool, first: int | None = None) -> Iterator[NumberedCells]:
    last_line, skipped = "", (first or 1) - 1
    source = (last_line := line for line in islice(lines(text), skipped, None))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        number = skipped + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Tab-separated exports and plain lists quote nothing, so a cell may start with a quotation.
            unquoted = separator in ("\t", ONE_COLUMN) and last_line.count('"') % 2 == 0
            if not unquoted or skipped + reader.line_num > number:
                raise DialectError(
                    f"row {number} has an unclosed or stray double quote. "
                    'Close it, and write a quote inside a quoted cell as "".'
                ) from error
            cells = last_line.rstrip("\r\n").split(separator)
        # In a single column, `""` is how programs write a record without text.
        if not is_blank(cells) or (separator == ONE_COLUMN and cells == [""]):
            yield number, [unescape_formula(cell) if cell[:1] == "'" else cell for cell in cells]
