"""Which columns of a table hold the text, the title and the id."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotator.corpus import column_names as names
from annotator.corpus.column_names import normalised
from annotator.corpus.formats.grid import SAMPLE_ROWS, stands_out
from annotator.corpus.prose import PROSE_WORDS, reads_like_text, word_count
from annotator.corpus.table import Table, listed
from trainer.errors import InputError

NO_COLUMN = "-"
"""As the id or the title, it switches the guess off."""
_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Layout:
    text_columns: tuple[str, ...]
    id_column: str | None
    title_column: str | None
    field_columns: tuple[str, ...]


def choose_layout(
    table: Table, text_columns: Sequence[str], id_column: str | None, title_column: str | None
) -> Layout:
    """Resolve the columns that were given, and guess the others."""
    texts = tuple(dict.fromkeys(map(table.column, text_columns)))
    identity = _given(table, id_column) if id_column else _guess_id(table)
    titles = [column for column in _named(table, names.TITLE) if column not in texts]
    title = _given(table, title_column) if title_column else next(iter(titles), None)
    if not texts:
        texts = _guess_text(table, identity, title)
        if texts and not (title or title_column):
            title = _title_beside(table, texts[0])
    return Layout(texts, identity, title, _field_columns(table, texts))


def _field_columns(table: Table, texts: tuple[str, ...]) -> tuple[str, ...]:
    """All but a column that simply is the text. Parts of it, such as keywords, are fields as well."""
    if len(texts) == 1 and (normalised(texts[0]) in names.TEXT or not _holds_references(table)):
        return tuple(column for column in table.columns if column not in texts)
    return table.columns


def _holds_references(table: Table) -> bool:
    signs = names.PMID + names.DOI + names.AUTHORS + ("type of reference",)
    return bool(_named(table, names.TITLE) and _named(table, signs))


def _title_beside(table: Table, text: str) -> str | None:
    """`data.title` goes with `data.text`, whereas `journal.title` does not."""
    prefix = text.rpartition(".")[0]
    nested = (column for column in table.columns if column.rpartition(".")[0] == prefix and column != text)
    return next((column for column in nested if prefix and _last_name(column) in names.TITLE), None)


def _last_name(column: str) -> str:
    return normalised(column.rpartition(".")[2])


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
    if _may_be_a_record(table, candidates[0]):
        raise InputError(
            f"the header {listed(candidates)} reads like a text, not a column name. If there is no header, "
            "say so with --header-row 0. Otherwise confirm the name with --text-column."
        )
    return (candidates[0],)


def _may_be_a_record(table: Table, column: str) -> bool:
    if not reads_like_text(column) or not table.dialect or table.header_is_chosen:
        return False
    sample = [list(row.cells.values()) for row in table.rows[:SAMPLE_ROWS]]
    return len(table.columns) == 1 or not stands_out([list(table.columns), *sample])


def _text_candidates(table: Table, others: list[str], title: str | None) -> list[str]:
    likely = [column for column in _named(table, names.LIKELY_TEXT) if column in others]
    prose = [column for column in others if _is_prose(table, column)]
    if likely_prose := [column for column in likely if column in prose]:
        return likely_prose
    # Authors, journals and citations are wordy, but they are not the text of a reference.
    if title and _holds_references(table):
        return []
    # Records may be wrapped, as in Label Studio's `data.text`.
    for wanted in (names.TEXT, names.LIKELY_TEXT):
        if nested := [column for column in prose if _last_name(column) in wanted]:
            return nested
    return prose or likely or [column for column in others if "." in column and _last_name(column) == "text"]


def _is_prose(table: Table, column: str) -> bool:
    sample = table.rows[:: len(table.rows) // _SAMPLE_ROWS + 1]
    cells = [cell for row in sample if (cell := row.cells[column][:500]).strip()]
    # A list of objects, such as a task's annotations, is wordy too.
    lengths = [0 if cell.startswith(('[{"', "[[")) else word_count(cell) for cell in cells]
    return bool(lengths) and sum(lengths) >= PROSE_WORDS * len(lengths)
