"""Commands that train, measure and roll back models."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import agreement, print_json, print_table, progress, say
from trainer.encoders import ENCODERS

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace


@click.command()
@options.with_study
@click.option("--deep", is_flag=True, help="Retrain the trunk too. Run it again to resume after a kill.")
@click.option("--encoder", type=click.Choice(list(ENCODERS)), help="The kind of trunk. Implies --deep.")
@click.option("--publish", is_flag=True, help="Go live whatever the checks say, and lift a rollback.")
@options.as_json
def train(
    workspace: Workspace, study: Study, deep: bool, encoder: str | None, publish: bool, as_json: bool
) -> None:
    """Learn from STUDY's judgments."""
    from annotator.study.retraining import retrain

    with progress() as report:
        outcome = retrain(workspace, study, deep, encoder, publish, report)
    print_json(outcome) if as_json else say(str(outcome))


@click.command()
@options.with_study
@options.as_json
def evaluate(workspace: Workspace, study: Study, as_json: bool) -> None:
    """Show how well the model predicts judgments that it did not learn from."""
    from annotator.study import evaluation
    from annotator.study.preparing import catch_up

    with progress() as report:
        scores = evaluation.evaluate(workspace, study, catch_up(workspace, study, report), report)
    if as_json:
        return print_json({"scores": scores})
    rows = [[s.aspect, s.model, agreement(s.checks), agreement(s.cross_validated)] for s in scores]
    return print_table(
        ["aspect", "model", "agrees with checks", "with other judgments, cross-validated"], rows
    )


@click.command()
@options.with_study
@options.as_json
def versions(workspace: Workspace, study: Study, as_json: bool) -> None:
    """List the versions that are kept."""
    from annotator.study.versions import head_records, list_releases, list_versions

    with workspace.read() as session:
        releases = {release.version_id: release.number for release in list_releases(session, study)}
        rows = [
            {
                "version": version.number,
                "live": version.number == study.live_version,
                "release": releases.get(version.id),
                "kind": version.kind,
                "encoder": version.trunk.encoder,
                "judgments": sum(record.judgments for record in head_records(version).values()),
                "time": version.created_at.isoformat(timespec="seconds"),
                "note": version.note,
            }
            for version in list_versions(session, study)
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
    from annotator.study.versions import lift_rollback, roll_back

    if lift == bool(version):
        raise click.UsageError("Give either a version or --lift.")
    roll_back(workspace, study, version) if version else lift_rollback(workspace, study)


COMMANDS = [train, evaluate, versions, rollback]
