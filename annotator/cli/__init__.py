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
from trainer.errors import NO_MEMORY, AspectwiseError


class Commands(click.Group):
    """The one place where errors become messages."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except AspectwiseError as error:
            message = str(error)
        except MemoryError:
            message = NO_MEMORY
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.filename or 'A file'}: {error.strerror or error}"
        # Only now has the error let go of the command's data, which may have left no memory to print with.
        raise click.ClickException(message)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="aspectwise")
def main() -> None:
    """Turn a few similarity judgments into one text encoder per aspect.

    State lives under ASPECTWISE_HOME (by default ~/.aspectwise). Only `up` needs or starts servers.
    """
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not os.environ.get("OMP_NUM_THREADS") and click.get_current_context().invoked_subcommand != "up":
        _keep_to_allowed_cores()  # `up` shares them out itself.


def _keep_to_allowed_cores() -> None:
    """Torch takes a thread for each of the machine's cores, even under a container's quota."""
    from joblib import cpu_count

    if (allowed := cpu_count()) < (os.cpu_count() or 1):
        os.environ["OMP_NUM_THREADS"] = str(allowed)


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
