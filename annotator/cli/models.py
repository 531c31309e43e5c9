"""Commands that train, measure and roll back models."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.evaluation import print_highlights, print_scores, print_top_words
from annotator.cli.output import print_json, print_table, progress, say
from annotator.cli.vectors import joined
from trainer.baselines import BASELINES, QUICK_BASELINES
from trainer.encoders import ENCODERS

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace

word_vectors_file = click.option(
    "--word-vectors",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A word2vec or GloVe file for a new model that reads words. By default, it trains its own.",
)


@click.command()
@options.with_study
@click.option("--deep", is_flag=True, help="Retrain the trunk too. Run it again to resume after a kill.")
@click.option("--encoder", type=click.Choice(list(ENCODERS)), help="The kind of trunk. Implies --deep.")
@click.option("--publish", is_flag=True, help="Go live whatever the checks say.")
@word_vectors_file
@options.as_json
def train(
    workspace: Workspace,
    study: Study,
    deep: bool,
    encoder: str | None,
    publish: bool,
    word_vectors: Path | None,
    as_json: bool,
) -> None:
    """Learn from STUDY's judgments."""
    from annotator.study.training.retraining import retrain

    workspace.settings.word_vectors = word_vectors or workspace.settings.word_vectors
    with progress() as report:
        outcome = retrain(workspace, study, deep, encoder, publish, report)
    print_json(outcome) if as_json else say(str(outcome))


@click.command()
@options.with_study
@click.option(
    "--baseline",
    "baselines",
    type=click.Choice([*BASELINES, "all", "none"]),
    multiple=True,
    default=QUICK_BASELINES,
    show_default=True,
    help="Repeat for several.",
)
@click.option("--labels", multiple=True, metavar="[ASPECT=]COLUMN", help="Add retrieval AUC by these labels.")
@click.option(
    "--highlight", "keys", multiple=True, metavar="ID", help="Show a document's gates, word by word."
)
@joined
@word_vectors_file
@options.as_json
def evaluate(
    workspace: Workspace,
    study: Study,
    baselines: tuple[str, ...],
    labels: tuple[str, ...],
    keys: tuple[str, ...],
    join: bool,
    word_vectors: Path | None,
    as_json: bool,
) -> None:
    """Compare the model with baselines, on judgments and documents that none of them learned from."""
    from annotator.study.evaluation import scoring
    from annotator.study.explore import highlighting
    from annotator.study.explore.samples import sample_of
    from annotator.study.records.columns import parse_columns
    from annotator.study.records.versions import aspects_of
    from annotator.study.training.preparing import catch_up

    workspace.settings.word_vectors = word_vectors or workspace.settings.word_vectors
    names = [name for name in BASELINES if name in baselines or "all" in baselines]
    columns = parse_columns(study, labels)
    with progress() as report:
        version = catch_up(workspace, study, report)
        highlights = highlighting.highlights_in_every_aspect(workspace, study, version, keys)
        scores = scoring.evaluate(workspace, study, version, report, names, columns, join)
        sample = sample_of(workspace, study, version)
        words = {
            aspect.name: highlighting.top_gated_words(workspace, study, version, aspect, sample)
            for aspect in aspects_of(study, version)
        }
    if as_json:
        return print_json({"scores": scores, "top_words": words, "highlights": highlights})
    print_scores(scores)
    print_top_words(words)
    return print_highlights(highlights)


@click.command()
@options.with_study
@options.as_json
def versions(workspace: Workspace, study: Study, as_json: bool) -> None:
    """List the versions that are kept."""
    from annotator.study.records.history import kept_versions

    rows = [
        {
            "version": number,
            "live": number == study.live_version,
            "release": kept.release,
            "kind": kept.version.kind,
            "encoder": kept.version.trunk.encoder,
            **kept.learned_from._asdict(),
            "time": kept.version.created_at.isoformat(timespec="seconds"),
            "note": kept.version.note,
        }
        for number, kept in kept_versions(workspace, study).items()
    ]
    if as_json:
        return print_json({"versions": rows})
    return (
        print_table(list(rows[0]), [list(row.values()) for row in rows]) if rows else say("No versions yet.")
    )


@click.command()
@options.with_study
@click.argument("version", type=click.IntRange(1, 2**31 - 1), required=False)
@click.option("--lift", is_flag=True, help="Let the study learn again.")
def rollback(workspace: Workspace, study: Study, version: int | None, lift: bool) -> None:
    """Make VERSION live, and keep it so until the rollback is lifted."""
    from annotator.study.records.versions import lift_rollback, roll_back

    if lift == bool(version):
        raise click.UsageError("Give either a version or --lift.")
    roll_back(workspace, study, version) if version else lift_rollback(workspace, study)


COMMANDS = [train, evaluate, versions, rollback]
