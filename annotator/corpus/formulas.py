"""Keeps spreadsheets from running a CSV cell as a formula, in a way that reading undoes exactly."""

import re

# Leading apostrophes count as part of a formula, so that a value which starts with one also survives.
_FORMULA = re.compile(r"'*(?!-\d+(?:\.\d+)?(?:[eE][-+]?\d+)?\Z)(?:[\t\r]|\s*[-=+@])")


def escape_formula(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
