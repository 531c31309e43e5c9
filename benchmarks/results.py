"""Finished measurements, one JSON file each, so that an interrupted suite carries on where it stopped."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from trainer.files import atomic_write

Rows = Iterator[list[object]]
"""A table: its header, and then its rows."""
RESULTS = Path(__file__).with_name(".cache")


def remembered(name: str, measure: Callable[[], Any]) -> Any:
    path = RESULTS / f"{name}.json"
    if not path.exists():
        print(f"Measuring {name}", flush=True)
        result = measure()
        with atomic_write(path) as draft:
            draft.write_text(json.dumps(result))
    return recalled(name)


def recalled(name: str) -> Any:
    """None if it has not been measured."""
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None
