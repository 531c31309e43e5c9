"""How the cells of a spreadsheet or a delimited file are laid out."""

from dataclasses import dataclass

from trainer.errors import InputError

ONE_COLUMN = "\0"
"""As the separator, it splits nothing, because decoded text has none."""
SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "none": ONE_COLUMN}
LAST_HEADER_ROW = 1_000_000


class DialectError(InputError):
    """Another header row or separator might make the file readable."""


@dataclass(frozen=True)
class Dialect:
    """What is None is guessed. A `header_row` of 0 means that there is no header."""

    header_row: int | None = None
    separator: str | None = None

    @classmethod
    def named(cls, header_row: int | None, separator: str | None) -> "Dialect":
        if separator and separator not in SEPARATORS:
            raise InputError(f"The separator must be one of {', '.join(SEPARATORS)}.")
        if not 0 <= (header_row or 0) <= LAST_HEADER_ROW:
            raise InputError(f"The header row must be between 1 and {LAST_HEADER_ROW:,}, or 0 for none.")
        return cls(header_row, SEPARATORS.get(separator or ""))

    @property
    def separator_name(self) -> str | None:
        return next((name for name, character in SEPARATORS.items() if character == self.separator), None)


GUESSED = Dialect()
