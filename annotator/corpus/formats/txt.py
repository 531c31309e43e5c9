"""A .txt file: an export of references, a table, JSON, or else a text on each line."""

import re
from pathlib import Path

from annotator.corpus.decoding import read_text
from annotator.corpus.dialect import GUESSED, ONE_COLUMN, Dialect
from annotator.corpus.formats import delimited, json_document, references
from annotator.corpus.formats.grid import read_grid
from annotator.corpus.table import Table

first_rows = delimited.first_rows


def read(path: Path, dialect: Dialect = GUESSED) -> Table:
    text = read_text(path)
    if dialect == GUESSED:
        if format := references.recognise(text):
            return references.parse(text, format)
        if re.match(r'\s*(?:\[\s*)?{\s*"', text):
            return json_document.parse(text)
    if dialect.separator is None and not delimited.is_table(text, dialect.header_row):
        dialect = Dialect(dialect.header_row, ONE_COLUMN)
    if dialect.separator == ONE_COLUMN:
        header_row = delimited.header_of_list(text) if dialect.header_row is None else dialect.header_row
        if not header_row:  # Quotation marks are then a part of the texts.
            return read_grid(delimited.numbered_lines(text), "lines", Dialect(0, ONE_COLUMN))
        dialect = Dialect(header_row, ONE_COLUMN)
    return delimited.parse(text, dialect)
