"""Commands that ask questions and move judgments, for annotating outside Label Studio."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import print_json, progress, say

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace


@click.command()
@options.with_study
@click.option("--aspect", required=True)
@click.option("--count", type=click.IntRange(1, 100_000), default=20, show_default=True)
@click.option("--texts", is_flag=True, help="Include the three texts.")
def questions(workspace: Workspace, study: Study, aspect: str, count: int, texts: bool) -> None:
    """Print the next questions as JSON Lines."""
    from annotator.study.serving import questions_for_file
    from annotator.study.studies import find_aspect

    with progress() as report:
        posed = questions_for_file(workspace, study, find_aspect(study, aspect), count, report)
    for question in posed:
        sides = {"anchor": question.anchor, "left": question.left, "right": question.right}
        row = {"id": question.id, "aspect": question.aspect.name} | {side: sides[side].key for side in sides}
        print_json(row | {f"{side}_text": sides[side].text for side in sides if texts})


@click.group()
def judgments() -> None:
    """Import or export judgments."""


@judgments.command("import")
@options.with_study
@click.argument("file", type=options.INPUT)
@options.as_json
def import_(workspace: Workspace, study: Study, file: Path, as_json: bool) -> None:
    """Read rows of question, answer and annotator, or of aspect, anchor, left, right, answer and annotator.

    An answer is left, right, tie or skip. A bad row imports nothing, and a second import adds nothing.
    """
    from annotator.study.judgment_files import import_judgments

    found = import_judgments(workspace, study, file)
    if as_json:
        return print_json(found)
    blank = f", and {found.unanswered:,} rows have no answer" if found.unanswered else ""
    return say(f"Added {found.added:,} judgments; {found.already_known:,} were already known{blank}.")


@judgments.command()
@options.with_study
@click.argument("file", type=options.OUTPUT)
def export(workspace: Workspace, study: Study, file: Path) -> None:
    """Write the current judgments as CSV, TSV or JSON Lines."""
    from annotator.study.judgment_files import export_judgments

    say(f"Wrote {export_judgments(workspace, study, file):,} judgments to {file}.")


COMMANDS = [questions, judgments]
