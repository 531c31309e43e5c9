"""Commands that run everything on one machine, and check on it."""

import click

from annotator.cli.output import say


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
@click.argument("part", type=click.Choice(["Label Studio", "Fast worker", "Heavy worker"]), required=False)
def health(part: str | None) -> None:
    """Say whether the services are working, and exit with 1 if not."""
    from annotator.study.health import problems
    from annotator.workspace import Workspace

    found = {name: problem for name, problem in problems(Workspace()).items() if part in (None, name)}
    for name, problem in found.items():
        say(f"{name}: {problem or 'Working.'}")
    raise SystemExit(any(found.values()))


COMMANDS = [up, health]
