"""The widths that a study's vectors can have."""

from trainer.errors import InputError

NARROWEST, WIDEST = 32, 1024


def check_width(width: int) -> int:
    if not NARROWEST <= width <= WIDEST:
        raise InputError(f"The vectors' width must be from {NARROWEST} to {WIDEST:,}.")
    return width
