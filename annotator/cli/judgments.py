"""Commands that ask questions and move judgments, for annotating outside Label Studio."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import print_json, print_table, progress, say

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
@click.option("--aspect", default="", help="For a file of texts, the aspect that they are alike in.")
@options.as_json
def import_(workspace: Workspace, study: Study, file: Path, aspect: str, as_json: bool) -> None:
    """Read rows of question, answer and annotator, or of aspect, anchor, left, right, answer and annotator.

    An answer is left, right, both, neither, tie (both or neither) or skip. A bad row imports nothing, and a
    second import adds nothing.

    Or read texts: anchor, positive and negative; or sentence1, sentence2 and label or score. Those that the
    study lacks join its documents.
    """
    from annotator.study.exchange.judgment_import import import_judgments

    found = import_judgments(workspace, study, file, aspect)
    print_json(found) if as_json else say(str(found))


@judgments.command()
@options.with_study
@click.argument("file", type=options.OUTPUT)
@click.option("--derived", is_flag=True, help="Include derived triplets. An import passes over them.")
@click.option("--model-labelled", is_flag=True, help="Include a language model's answers, marked as such.")
@click.option("--triplets", metavar="ASPECT", help="Write its anchor, positive and negative texts instead.")
def export(
    workspace: Workspace, study: Study, file: Path, derived: bool, model_labelled: bool, triplets: str | None
) -> None:
    """Write the current judgments as CSV, TSV or JSON Lines."""
    from annotator.study.exchange.judgment_export import export_judgments, export_triplets
    from annotator.study.records.studies import find_aspect

    if triplets:
        count = export_triplets(workspace, find_aspect(study, triplets), file, derived, model_labelled)
        return say(f"Wrote {count:,} triplets to {file}.")
    count = export_judgments(workspace, study, file, derived, model_labelled)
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


@click.command("test-set")
@options.with_study
@click.argument("file", type=options.INPUT, required=False)
@click.option("--aspect", required=True)
@click.option("--column", default="", help="Of labels: in FILE, or else among STUDY's documents.")
@click.option("--remove", is_flag=True, help="Remove the aspect's test set.")
@options.as_json
def holdout(
    workspace: Workspace,
    study: Study,
    file: Path | None,
    aspect: str,
    column: str,
    remove: bool,
    as_json: bool,
) -> None:
    """Give an aspect a test set that nothing learns from, and print every kept version's score on it.

    FILE holds triplets, pairs or labelled texts. With neither FILE nor --column, it only prints the scores.
    """
    from annotator.study.records import holdouts
    from annotator.study.records.holdout_scores import holdout_result
    from annotator.study.records.studies import find_aspect

    found = find_aspect(study, aspect)
    if remove:
        if file or column:
            raise click.UsageError("--remove goes with neither FILE nor --column.")
        return holdouts.remove_holdout(workspace, study, found)
    if file:
        click.echo(holdouts.hold_out_file(workspace, study, found, file, column), err=True)
    elif column:
        click.echo(holdouts.hold_out_column(workspace, study, found, column), err=True)
    from annotator.study.training.holdout_scoring import score_holdouts
    from annotator.study.training.preparing import catch_up

    with progress() as report:
        catch_up(workspace, study, report)
        score_holdouts(workspace, study, report)
    with workspace.read() as session:
        if not (result := holdout_result(session, found)):
            raise click.UsageError(f"The aspect {found.name!r} has no test set. Give a FILE or a --column.")
    if as_json:
        return print_json(result)
    scores = ([f"version {number}", result.versions[number]] for number in sorted(result.versions))
    return print_table(["model", result.measure], [["untrained", result.untrained], *scores])


COMMANDS = [questions, judgments, derive, holdout]
