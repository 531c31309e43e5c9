"""Pairs and triplets of texts, in the layouts that sentence-transformers trains on."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from annotator.corpus.table import Table, listed
from trainer.errors import InputError

LAYOUTS = "anchor, positive and negative; or sentence1, sentence2 and label or score"
WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
UNLIKE_UP_TO, ALIKE_FROM = 0.4, 0.6
"""Of a score's scale. A pair in between is neither clearly alike nor clearly not."""


@dataclass(frozen=True)
class Likeness:
    """The anchor is like the positive text, and not like the negative one. A pair lacks one of the two."""

    row: int
    anchor: str
    positive: str = ""
    negative: str = ""

    @property
    def texts(self) -> list[str]:
        return [text for text in (self.anchor, self.positive, self.negative) if text]


def holds_likenesses(table: Table) -> bool:
    return not table.find("answer") and any(map(table.find, ["positive", "sentence1"]))


def read_likenesses(table: Table) -> list[Likeness]:
    """Without the pairs that have no score, or a middling one."""
    if not holds_likenesses(table):
        raise InputError(f"Its columns must be {LAYOUTS}. They are {listed(table.columns)}.")
    if table.find("sentence1"):
        return _scored_pairs(table)
    names = ["anchor", "positive", *(["negative"] if table.find("negative") else [])]
    return [Likeness(row.number, *texts) for row, texts in zip(table.rows, _texts(table, names), strict=True)]


def _texts(table: Table, names: list[str]) -> list[list[str]]:
    columns = [table.column(name) for name in names]
    found = [[row.cells[column].strip() for column in columns] for row in table.rows]
    for row, texts in zip(table.rows, found, strict=True):
        for name, text in zip(names, texts, strict=True):
            if not text or "\0" in text:
                raise InputError(f"Row {row.number} has no text under {name!r}.")
            if table.is_error(text):
                raise InputError(f"Row {row.number} has the spreadsheet error {text} under {name!r}.")
    return found


def _scored_pairs(table: Table) -> list[Likeness]:
    column = table.find("score") or table.column("label")
    cells = {row.number: cell for row in table.rows if (cell := row.cells[column].strip())}
    values = {number: _number(cell, number, column) for number, cell in cells.items()}
    scaled, found = _scale(set(values.values()), column, bool(table.find("score"))), []
    for row, (first, second) in zip(table.rows, _texts(table, ["sentence1", "sentence2"]), strict=True):
        share = scaled(values[row.number]) if row.number in values else 0.5
        if share >= ALIKE_FROM:
            found.append(Likeness(row.number, first, positive=second))
        elif share <= UNLIKE_UP_TO:
            found.append(Likeness(row.number, first, negative=second))
    return found


def _number(cell: str, row: int, column: str) -> float:
    try:
        value = WORDS[cell.casefold()] if cell.casefold() in WORDS else float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    if not -1 <= value <= 5:
        raise InputError(
            f"Row {row} has {cell[:40]!r} under {column!r}. Give 1 for alike and 0 for not alike, or a score "
            "from 0 to 1 or from 0 to 5."
        )
    return value


def _scale(values: set[float], column: str, is_score: bool) -> Callable[[float], float]:
    """From a value to its share of the scale, which ends at 1 or at 5."""
    if max(values, default=0) <= 1:
        return lambda value: value
    if not is_score and all(value.is_integer() for value in values):
        raise InputError(
            f"The values under {column!r} look like classes, as in an inference data set. Give 1 for alike "
            "and 0 for not alike, or call the column score if they are on a scale from 0 to 5."
        )
    return lambda value: value / 5
