"""Which columns of a table hold the text, the title and the id."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotator.corpus import column_names as names
from annotator.corpus.column_names import normalised
from annotator.corpus.table import Table, listed
from trainer.errors import InputError

NO_COLUMN = "-"
"""As the id or the title, it switches the guess off."""
_SAMPLE_ROWS = 500
_PROSE_WORDS = 4


@dataclass(frozen=True)
class Layout:
    text_columns: tuple[str, ...]
    id_column: str | None
    title_column: str | None


def choose_layout(
    table: Table, text_columns: Sequence[str], id_column: str | None, title_column: str | None
) -> Layout:
    """Resolve the columns that were given, and guess the others."""
    texts = tuple(dict.fromkeys(map(table.column, text_columns)))
    identity = _given(table, id_column) if id_column else _guess_id(table)
    titles = [column for column in _named(table, names.TITLE) if column not in texts]
    title = _given(table, title_column) if title_column else next(iter(titles), None)
    return Layout(texts or _guess_text(table, identity, title), identity, title)


def _given(table: Table, name: str) -> str | None:
    return None if name == NO_COLUMN else table.column(name)


def _named(table: Table, wanted: Sequence[str]) -> list[str]:
    """The columns with one of these names, best name first, that are not empty throughout."""
    matches = [column for column in table.columns if normalised(column) in wanted]
    matches.sort(key=lambda column: wanted.index(normalised(column)))
    return [column for column in matches if any(row.cells[column].strip() for row in table.rows)]


def _guess_id(table: Table) -> str | None:
    if certain := _named(table, names.ID):
        return certain[0]
    leading = [column for column in table.columns[:1] if normalised(column).endswith(" id")]
    for column in _named(table, names.PMID + names.LIKELY_ID) + leading:
        values = [row.cells[column].strip() for row in table.rows]
        # A repeated PMID marks a duplicate record, not a column of something else.
        if all(values) and (normalised(column) in names.PMID or len(set(values)) == len(values)):
            return column
    return None


def _guess_text(table: Table, identity: str | None, title: str | None) -> tuple[str, ...]:
    """The text column, or none for a list of titles."""
    others = [column for column in table.columns if column not in (identity, title)]
    candidates = _named(table, names.TEXT) or _text_candidates(table, others, title)
    if not candidates and title:
        return ()
    empty_text = [column for column in others if normalised(column) in names.TEXT]
    if len(candidates := candidates or empty_text or others) != 1:
        raise InputError(
            f"it is not clear which column holds the text: {listed(candidates or table.columns)}. "
            "Choose with --text-column."
        )
    if len(candidates[0].split()) >= _PROSE_WORDS:
        raise InputError(
            f"the header {listed(candidates)} reads like a text, not a column name. "
            "Add a header row, or confirm the name with --text-column."
        )
    return (candidates[0],)


def _text_candidates(table: Table, others: list[str], title: str | None) -> list[str]:
    likely = [column for column in _named(table, names.LIKELY_TEXT) if column in others]
    prose = [column for column in others if _is_prose(table, column)]
    if likely_prose := [column for column in likely if column in prose]:
        return likely_prose
    # Authors, journals and citations are wordy, but they are not the text of a reference.
    if title and _named(table, names.PMID + names.DOI + names.AUTHORS + ("type of reference",)):
        return []
    return prose or likely


def _is_prose(table: Table, column: str) -> bool:
    sample = table.rows[:: len(table.rows) // _SAMPLE_ROWS + 1]
    lengths = [length for row in sample if (length := _word_count(row.cells[column][:500]))]
    return bool(lengths) and sum(lengths) >= _PROSE_WORDS * len(lengths)


def _word_count(text: str) -> int:
    # Chinese and Japanese put no spaces between words of about two characters.
    return len(text.split()) + sum("\u3040" <= character <= "\u9fff" for character in text) // 2
