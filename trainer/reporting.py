"""How long work tells its caller where it is. A caller cancels the work by raising from its callback."""

from collections.abc import Callable

Report = Callable[[float, str], None]
"""Takes the share done, from 0 to 1, and the present step in plain words."""


def silent(share: float, step: str) -> None:
    pass


def part(report: Report, start: float, end: float) -> Report:
    """A report for a stage that fills the span from `start` to `end` of the whole."""
    return lambda share, step: report(start + share * (end - start), step)
