"""Results go to standard output and progress to standard error. Users' text is never taken as markup."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import click

from trainer.evaluation.progress import Agreement
from trainer.reporting import Report

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, err: bool = False) -> None:
    click.echo(CONTROL.sub(" ", text), err=err)


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, default=asdict))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(Text(name)) for name in header), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )
    for row in rows:
        table.add_row(*(Text("–" if cell is None else CONTROL.sub(" ", str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def agreement(found: Agreement | None) -> str | None:
    if not found or not found.count:
        return None
    low, high = found.interval
    return f"{found.share:.0%} ({low:.0%}–{high:.0%}) of {found.count}"


@contextmanager
def progress() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Working", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step)
