"""Commands that move a whole study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import say

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace


@click.command()
@options.with_study
@click.argument("out", type=options.OUTPUT)
@click.option("--incomplete", is_flag=True, help="Write it even if a release's files are gone or damaged.")
def backup(workspace: Workspace, study: Study, out: Path, incomplete: bool) -> None:
    """Write STUDY's documents, ledger, versions and releases to the zip file OUT. Annotators can go on."""
    from annotator.study.exchange.backups import back_up

    lacking = back_up(workspace, study, out, incomplete)
    say(f"Wrote {study.name} to {out}. {lacking}".strip())


@click.command()
@click.argument("file", type=options.INPUT)
@click.option("--name", default="", help="Another name for the study.")
def restore(file: Path, name: str) -> None:
    """Add the study in FILE, a backup from any installation."""
    from annotator.study.exchange import backups
    from annotator.workspace import Workspace

    study = backups.restore(workspace := Workspace(), file, name)
    say(f"Restored {study.name}. {backups.lacking_models(workspace, study)}".strip())


COMMANDS = [backup, restore]
