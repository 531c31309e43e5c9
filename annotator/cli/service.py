"""The command that runs everything on one machine."""

import click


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


COMMANDS = [up]
