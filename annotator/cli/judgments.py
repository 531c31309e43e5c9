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
    from annotator.study.exchange.question_files import questions_for_file
    from annotator.study.records.studies import find_aspect

    with progress() as report:
        served = questions_for_file(workspace, study, find_aspect(study, aspect), count, report)
    for question in served:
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

    An answer is left, right, both, neither, tie (both or neither) or skip. A bad row imports nothing, and a
    second import adds nothing.
    """
    from annotator.study.exchange.judgment_import import import_judgments

    found = import_judgments(workspace, study, file)
    if as_json:
        return print_json(found)
    blank = f", and {found.unanswered:,} rows have no answer" if found.unanswered else ""
    derived = f" {found.derived:,} derived triplets were passed over." if found.derived else ""
    return say(
        f"Added {found.added:,} judgments; {found.already_known:,} were already known{blank}.{derived}"
    )


@judgments.command()
@options.with_study
@click.argument("file", type=options.OUTPUT)
@click.option("--derived", is_flag=True, help="Include derived triplets. An import passes over them.")
@click.option("--triplets", metavar="ASPECT", help="Write its anchor, positive and negative texts instead.")
def export(workspace: Workspace, study: Study, file: Path, derived: bool, triplets: str | None) -> None:
    """Write the current judgments as CSV, TSV or JSON Lines."""
    from annotator.study.exchange.judgment_export import export_judgments, export_triplets
    from annotator.study.records.studies import find_aspect

    if triplets:
        count = export_triplets(workspace, find_aspect(study, triplets), file, derived)
        return say(f"Wrote {count:,} triplets to {file}.")
    count = export_judgments(workspace, study, file, derived)
    return say(f"Wrote {count:,} judgments{' and derived triplets' if derived else ''} to {file}.")


@click.command()
@options.with_study
@click.option("--labels", multiple=True, metavar="[ASPECT=]COLUMN", help="Classes, or ratings from 1 to 5.")
@click.option("--summaries", multiple=True, metavar="[ASPECT=]COLUMN", help="Texts on one aspect each.")
@click.option("--aspect", help="The aspect of a bare COLUMN. By default, the one of the same name.")
@click.option("--group", metavar="COLUMN", help="With --summaries: marks documents alike in every aspect.")
@click.option("--count", type=click.IntRange(1, 100_000), default=2000, show_default=True, help="An aspect.")
@options.as_json
def derive(
    workspace: Workspace,
    study: Study,
    labels: tuple[str, ...],
    summaries: tuple[str, ...],
    aspect: str | None,
    group: str | None,
    count: int,
    as_json: bool,
) -> None:
    """Derive triplets from columns of STUDY's file, as a warm start. They never count as judgments.

    A second run adds nothing, unless --count is higher. Give all aspects' summaries in one run: each aspect
    then learns to ignore the others.
    """
    if bool(labels) == bool(summaries):
        raise click.UsageError("Give either --labels or --summaries.")
    if group and labels:
        raise click.UsageError("--group goes with --summaries.")
    from annotator.study.exchange.deriving import derive_from_labels, derive_from_summaries
    from annotator.study.records.columns import parse_columns

    columns = parse_columns(study, labels or summaries, aspect)
    if labels:
        results = derive_from_labels(workspace, study, columns, count)
    else:
        results = derive_from_summaries(workspace, study, columns, count, group)
    if as_json:
        return print_json({"derived": results})
    lines = (f'{r.aspect}: added {r.added:,} triplets; "{r.annotator}" now has {r.total:,}.' for r in results)
    return say("\n".join(lines))


COMMANDS = [questions, judgments, derive]
