"""Commands that run the services, check on them, and connect to others."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import say

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace


@click.command()
@click.option("--example", is_flag=True, help="Add the bundled example study, of model-written texts.")
@click.option(
    "--port",
    type=click.IntRange(1, 65534),
    default=8000,
    show_default=True,
    help="Label Studio takes the next.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option("--public-url", default="", help="Where colleagues reach this machine, as http://name:8000.")
def up(example: bool, port: int, host: str, public_url: str) -> None:
    """Run the admin pages, the workers and Label Studio until Ctrl-C."""
    from annotator.cli.launcher.session import run_stack
    from annotator.cli.launcher.stack import Stack
    from annotator.workspace import Workspace

    workspace = Workspace()
    run_stack(
        workspace, Stack(workspace.settings, host, port, public_url or workspace.settings.public_url), example
    )


@click.command()
@click.argument(
    "part", type=click.Choice(["Label Studio", "Fast worker", "Heavy worker", "Web server"]), required=False
)
def health(part: str | None) -> None:
    """Say whether the services and the studies are working, and exit with 1 if not."""
    from annotator.installation.health import problems, training_device
    from annotator.workspace import Workspace

    workspace = Workspace()
    found = problems(workspace, with_web=True)
    found = {part: found[part]} if part else found | _study_health(workspace)
    for name, problem in found.items():
        say(f"{name}: {problem or 'Working.'}")
    if not part and (device := training_device(workspace)):
        say(f"Device: {device}")
    raise SystemExit(any(found.values()))


def _study_health(workspace: Workspace) -> dict[str, str]:
    from annotator.installation.health import LABEL_STUDIO, problems
    from annotator.installation.study_problems import study_problems
    from annotator.study.records.studies import list_studies

    found = {}
    for study in list_studies(workspace):
        found[f"Study {study.name}"] = " ".join(study_problems(workspace, study))
        if own := study.label_studio_id:
            found[f"{LABEL_STUDIO} of {study.name}"] = problems(workspace, own)[LABEL_STUDIO]
    return found


@click.command()
@options.with_study
@click.argument("url", required=False)
@click.option("--public-url", default="", help="Where annotators reach it, if that differs.")
@click.option("--reset", is_flag=True, help="Go back to the installation's Label Studio.")
def connect(workspace: Workspace, study: Study, url: str | None, public_url: str, reset: bool) -> None:
    """Ask STUDY's questions in the Label Studio at URL. It asks for a legacy or a personal token."""
    from annotator.labelstudio.connecting import connect_study, disconnect_study

    if reset == bool(url):
        raise click.UsageError("Give either a URL or --reset.")
    if url:
        connect_study(workspace, study, url, click.prompt("Its token", hide_input=True, err=True), public_url)
    else:
        disconnect_study(workspace, study)
    say("Done. `aspectwise status` lists the new invitations once a worker has made the projects.")


COMMANDS = [up, health, connect]
