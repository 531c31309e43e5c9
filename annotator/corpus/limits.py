"""The largest inputs that are read. Anything past them is refused with a `LimitError`."""

from annotator.corpus.memory import free_bytes
from trainer.errors import LimitError

MAX_FILE_BYTES = 2 * 10**9
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_DOCUMENT_CHARACTERS = 1_000_000
MAX_DOCUMENTS = 2_000_000
MAX_COLUMNS = 2_000
LEAST_MEMORY_FACTOR = 2
"""Reading takes at least this many times the size of a file's text. Most files take twice that."""
ROWS_PER_MEMORY_CHECK, SPARE_BYTES = 256, 64 * 10**6
"""Short cells take far more than that, so reading stops while that many of the widest rows still fit."""
TOO_LARGE_FOR_MEMORY = "it is too large to be read in the memory that is free here. Split it."


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(f"the file is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB. Split it.")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB. Split it.")


def most_text_bytes() -> int:
    return free_bytes() // LEAST_MEMORY_FACTOR


def check_fits_memory(size: int, most: int | None = None) -> None:
    """Before reading, because a process that runs out of memory may be killed without a word."""
    if size > (most_text_bytes() if most is None else most):
        raise LimitError(TOO_LARGE_FOR_MEMORY)


def check_memory_is_left() -> None:
    check_fits_memory(SPARE_BYTES, free_bytes())


def check_record_count(count: int) -> None:
    if count > MAX_DOCUMENTS:
        raise LimitError(f"it has more than the limit of {MAX_DOCUMENTS:,} records. Split it.")


def check_column_count(count: int) -> None:
    if count > MAX_COLUMNS:
        raise LimitError(f"it has more than the limit of {MAX_COLUMNS:,} columns. Remove some.")


def check_document_length(length: int, where: str) -> None:
    if length > MAX_DOCUMENT_CHARACTERS:
        raise LimitError(
            f"{where} is longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} characters for a document. "
            "Shorten it or split it."
        )
