"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from annotator.corpus.dialect import SEPARATORS

INPUT = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
backbone = click.option(
    "--backbone", metavar="NAME", help="A sentence-transformers model or folder, or two joined by ' + '."
)
release = click.option("--release", "number", type=int, help="Use this release, not the live version.")


def with_study(command: Callable[..., None]) -> Callable[..., None]:
    """Take a STUDY argument, and call the command with the workspace and the study."""

    @click.argument("study")
    @wraps(command)
    def run(study: str, **options: Any) -> None:
        from annotator.study.records.studies import find_study
        from annotator.workspace import Workspace

        workspace = Workspace()
        with workspace.working_on(found := find_study(workspace, study)):
            command(workspace, found, **options)

    return run


def columns(command: Callable[..., None]) -> Callable[..., None]:
    """How to read FILE, as keyword arguments for `read_corpus`."""
    for option in [
        click.option("--separator", type=click.Choice(list(SEPARATORS)), help="Guessed if not given."),
        click.option("--header-row", type=int, metavar="N", help="Guessed if not given; 0 for none."),
        click.option("--title-column", metavar="C", help="Guessed if not given; - for none."),
        click.option("--id-column", metavar="C", help="Guessed if not given; - to number the rows."),
        click.option(
            "--text-column", "text_columns", metavar="C", multiple=True, help="Repeat to join several."
        ),
    ]:
        command = option(command)
    return command
