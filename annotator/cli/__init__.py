"""The `aspectwise` command. Commands import their use cases when they run, so that the rest start quickly."""

import os
from typing import Any

import click

from annotator.cli import (
    backups,
    judgments,
    language_model,
    models,
    people,
    service,
    sharing,
    simulate,
    studies,
    vectors,
)
from trainer.errors import AspectwiseError


class Commands(click.Group):
    """The one place where errors become messages."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except AspectwiseError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'A file'}: {error.strerror or error}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="aspectwise")
def main() -> None:
    """Turn a few similarity judgments into one text encoder per aspect.

    State lives under ASPECTWISE_HOME (by default ~/.aspectwise). Only `up` needs or starts servers.
    """
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


for module in (
    service,
    sharing,
    studies,
    judgments,
    people,
    language_model,
    models,
    vectors,
    backups,
    simulate,
):
    for command in module.COMMANDS:
        main.add_command(command)
