"""Commands that start, change and describe studies."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.cli import options
from annotator.cli.output import agreement, print_json, print_table, say
from trainer.encoders import MULTILINGUAL_BACKBONE, MULTILINGUAL_NOTE
from trainer.hyperparameters import VECTOR_WIDTH

if TYPE_CHECKING:
    from annotator.corpus import Skipped
    from annotator.installation.study_problems import CheckedStatus
    from annotator.store.studies import Study
    from annotator.workspace import Workspace

SCREEN_HELP = "triplet, same-anchor or all-aspects."
LISTED_SKIPS = 20


@click.command()
@click.argument("file", type=options.INPUT)
@options.columns
@options.as_json
def inspect(file: Path, as_json: bool, **columns: Any) -> None:
    """Show what an import of FILE would read."""
    from annotator.corpus import read_corpus

    corpus = read_corpus(file, **columns)
    if as_json:
        return print_json(vars(corpus) | {"documents": len(corpus.documents)})
    say(f"{len(corpus.documents):,} documents ({corpus.format}), {corpus.title_only:,} with only a title.")
    say(f"Text: {', '.join(corpus.text_columns) or 'none'}. Title: {corpus.title_column or 'none'}.")
    if corpus.header_row is not None:
        separator = f" Separator: {corpus.separator}." if corpus.separator else ""
        say(f"Header: {f'row {corpus.header_row}' if corpus.header_row else 'none'}.{separator}")
    say(f"Id: {corpus.id_column or 'the row number'}.")
    return _list_skipped(corpus.skipped, len(corpus.skipped))


@click.command()
@click.argument("study")
@click.argument("file", type=options.INPUT)
@click.option("--aspect", "aspects", multiple=True, required=True, metavar='"NAME: description"')
@options.columns
@options.backbone
@click.option("--width", default=VECTOR_WIDTH, show_default=True, help="Of the vectors, in every release.")
@click.option("--screen", help=f"{SCREEN_HELP} By default, it suits the length of the texts.")
@options.as_json
def new(
    study: str,
    file: Path,
    aspects: tuple[str, ...],
    backbone: str | None,
    width: int,
    screen: str | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Start STUDY on the documents in FILE."""
    from annotator.corpus import read_corpus
    from annotator.study.records.studies import NewAspect, create_study
    from annotator.workspace import Workspace

    wanted = [NewAspect.parse(aspect) for aspect in aspects]
    corpus = read_corpus(file, **columns)
    started, addition = create_study(Workspace(), study, corpus, wanted, backbone, screen, width=width)
    if as_json:
        return print_json(addition)
    say(f"Started {study} with {addition.added:,} documents. Annotate it with `aspectwise up`.")
    if not backbone and started.backbone == MULTILINGUAL_BACKBONE:
        say(MULTILINGUAL_NOTE)
    return _list_skipped(addition.skipped, LISTED_SKIPS)


@click.command()
@options.with_study
@click.argument("file", type=options.INPUT)
@options.columns
@click.option("--with-removed", is_flag=True, help="Also add those that were removed from STUDY.")
@options.as_json
def add(
    workspace: Workspace, study: Study, file: Path, with_removed: bool, as_json: bool, **columns: Any
) -> None:
    """Add the documents in FILE to STUDY."""
    from annotator.corpus import read_corpus
    from annotator.study.records.documents import add_documents

    addition = add_documents(workspace, study, read_corpus(file, **columns), with_removed)
    if as_json:
        return print_json(addition)
    say(f"Added {addition.added:,} documents.")
    return _list_skipped(addition.skipped, LISTED_SKIPS)


@click.command()
@options.with_study
@click.argument("kind")
@click.option("--highlight/--no-highlight", default=None, help="Mark each text's most relevant sentences.")
def screen(workspace: Workspace, study: Study, kind: str, highlight: bool | None) -> None:
    """Choose what annotators see: triplet, same-anchor or all-aspects."""
    from annotator.study.records.studies import set_screen

    set_screen(workspace, study, kind, study.highlight if highlight is None else highlight)


@click.command()
@options.with_study
@click.confirmation_option(prompt="Delete the study, with its judgments and releases?")
def delete(workspace: Workspace, study: Study) -> None:
    """Delete STUDY, with its judgments and releases."""
    from annotator.study.records.studies import delete_study

    delete_study(workspace, study)


@click.command()
@click.argument("study", required=False)
@options.as_json
def status(study: str | None, as_json: bool) -> None:
    """Show where STUDY stands, or every study."""
    from annotator.installation.study_problems import checked_status
    from annotator.labelstudio.links import annotator_links
    from annotator.study.records.studies import find_study, list_studies
    from annotator.workspace import Workspace

    workspace = Workspace()
    studies = [find_study(workspace, study)] if study else list_studies(workspace)
    found = [
        (checked_status(workspace, one), [] if one.archived else annotator_links(workspace, one))
        for one in studies
    ]
    if as_json:
        reports = [asdict(state) | {"links": links} for state, links in found]
        return print_json(reports[0] if study else {"studies": reports})
    for state, links in found:
        _describe(state)
        for link in links:
            say(f"Invitation to {link.aspect}: {link.invitation}")
    return None if found else say("No studies yet. Start one with `aspectwise new`.")


def _describe(study: CheckedStatus) -> None:
    live = f"version {study.live_version} is live" if study.live_version else "no model yet"
    say(
        f"\n{study.name}: {study.documents:,} documents, {live}"
        f"{' (rolled back)' if study.rolled_back else ''}{' (archived)' if study.archived else ''}"
    )
    for problem in study.problems:
        say(f"Problem: {problem}")
    for aspect in study.aspects:
        say(f"{aspect.name}: {aspect.gain or 'Not yet compared with the untrained model.'}")
        if aspect.test_set:
            say(f"{aspect.name}, test set: {aspect.test_set.about(study.live_version)}")
    if study.backbone == MULTILINGUAL_BACKBONE:
        say(MULTILINGUAL_NOTE)
    say(
        f"About {study.person_hours:.1f} person-hours so far; "
        f"100 more answers an aspect take {study.person_hours_per_100:.1f}."
    )
    print_table(
        ["aspect", "judgments", "ties", "skips", "agrees with checks", "annotators agree", "advice"],
        [
            [
                a.name,
                a.judgments,
                a.ties,
                a.skips,
                agreement(a.checks),
                agreement(a.annotators_agree),
                a.advice.verdict,
            ]
            for a in study.aspects
        ],
    )
    if study.annotators:
        print_table(
            ["annotator", "judgments", "seconds each", "reliability", "note"],
            [
                [
                    a.name,
                    a.judgments,
                    a.median_seconds and f"{a.median_seconds:.0f}",
                    None if a.reliability is None else f"{a.reliability:.0%}",
                    f"Excluded. {a.warning}".strip() if a.excluded else a.warning,
                ]
                for a in study.annotators
            ],
        )
    for aspect in (aspect for aspect in study.aspects if aspect.model_labelled):
        say(f"{aspect.name}: It also learns from {aspect.model_labelled:,} model-labelled answers.")
    for aspect in (aspect for aspect in study.aspects if aspect.warning):
        say(f"{aspect.name}: {aspect.warning}")
    for group in study.held_changes:
        say(f"{group} This waits for you: see `aspectwise changes`.")


def _list_skipped(skipped: list[Skipped], most: int) -> None:
    for entry in skipped[:most]:
        say(f"Skipped row {entry.row} (id {entry.id}): {entry.reason}")
    if len(skipped) > most:
        say(f"Skipped {len(skipped) - most:,} more; --json lists them all.")


COMMANDS = [inspect, new, add, screen, delete, status]
