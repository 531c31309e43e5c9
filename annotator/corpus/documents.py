"""What an import reads from a file."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SourceDocument:
    """One record. `fields` are its cells but a sole text column's. `identifiers`: `doi:…` and `pmid:…`."""

    id: str
    text: str
    title: str
    fields: dict[str, str]
    identifiers: tuple[str, ...]
    row: int

    @property
    def full_text(self) -> str:
        """The title and the text, as an encoder reads them."""
        return self.text if self.text.startswith(self.title) else f"{self.title}\n{self.text}"


@dataclass(frozen=True, slots=True)
class Skipped:
    row: int
    id: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    """`id_column` is None where ids are ordinals. `title_only` counts documents whose text is a title.

    `header_row` and the name of the `separator` are those of a spreadsheet or a delimited file.
    """

    documents: list[SourceDocument]
    skipped: list[Skipped]
    columns: tuple[str, ...]
    text_columns: tuple[str, ...]
    id_column: str | None
    title_column: str | None
    format: str
    title_only: int = 0
    header_row: int | None = None
    separator: str | None = None
