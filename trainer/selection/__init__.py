"""Which questions to ask next."""

from trainer.errors import InputError

SELECTORS = ("d-optimal", "information", "margin", "random")
"""The first is the default. All but "random" name a function in `criteria.py`, for coarse aspects."""


def check_selector(name: str) -> str:
    if name not in SELECTORS:
        raise InputError(f"There is no selector {name!r}. Choose from {', '.join(SELECTORS)}.")
    return name
