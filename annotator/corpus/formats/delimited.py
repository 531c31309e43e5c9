"""CSV and TSV. The separator comes from the content, since a .csv may use any."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.decoding import lines, read_text
from annotator.corpus.formats.grid import (
    SAMPLE_ROWS,
    NumberedCells,
    count_known,
    find_header,
    is_blank,
    read_grid,
)
from annotator.corpus.formulas import unescape_formula
from annotator.corpus.table import Table
from trainer.errors import InputError

_SEPARATORS = "\t,;|"
_ONE_COLUMN = "\0"  # Decoded text has none, so it splits nothing.
_SAMPLE_CHARACTERS = 4_000_000

csv.field_size_limit(2**31 - 1)


def read(path: Path) -> Table:
    return parse(read_text(path))


def parse(text: str) -> Table:
    separator, spaced = _dialect(text[:_SAMPLE_CHARACTERS])
    if text.count("\n") > limits.MAX_DOCUMENTS + SAMPLE_ROWS:  # Count first: a refusal then holds no rows.
        rows = islice(_rows(text, separator, spaced), SAMPLE_ROWS, SAMPLE_ROWS + limits.MAX_DOCUMENTS + 1)
        limits.check_record_count(sum(1 for _ in rows))
    return read_grid(_rows(text, separator, spaced), "tsv" if separator == "\t" else "csv")


def _dialect(start: str) -> tuple[str, bool]:
    """The separator that gives the most convincing header, and whether a space follows it."""
    best, best_score = (_ONE_COLUMN, False), (0, 0.0, 0)
    for separator in _SEPARATORS:
        reader = csv.reader(lines(start), delimiter=separator)
        rows = list(islice((cells for cells in reader if not is_blank(cells)), SAMPLE_ROWS))
        if not rows:
            continue
        index = find_header(rows)
        header, known = rows[index], count_known(rows[index])
        spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        if len(header) == 1 or (index and not known and (spaced or not _keeps_width(rows[index:]))):
            dialect, score = (_ONE_COLUMN, False), (known, 0.0, 0)  # Any separators are punctuation.
        else:
            agreement = sum(len(cells) == len(header) for cells in rows) / len(rows)
            dialect, score = (separator, spaced), (known, agreement, len(header))
        if score > best_score:
            best, best_score = dialect, score
    return best


def _keeps_width(rows: list[list[str]]) -> bool:
    return len(rows) > 1 and sum(len(cells) == len(rows[0]) for cells in rows) > 0.8 * len(rows)


def _rows(text: str, separator: str, spaced: bool) -> Iterator[NumberedCells]:
    last_line = ""
    source = (last_line := line for line in lines(text))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Tab-separated exports and plain lists quote nothing, so a cell may start with a quotation.
            unquoted = separator in ("\t", _ONE_COLUMN) and last_line.count('"') % 2 == 0
            if not unquoted or reader.line_num > number:
                raise InputError(
                    f"row {number} has an unclosed or stray double quote. "
                    'Close it, and write a quote inside a quoted cell as "".'
                ) from error
            cells = last_line.rstrip("\r\n").split(separator)
        # In a single column, `""` is how programs write a record without text.
        if not is_blank(cells) or (separator == _ONE_COLUMN and cells == [""]):
            yield number, [unescape_formula(cell) if cell[:1] == "'" else cell for cell in cells]
