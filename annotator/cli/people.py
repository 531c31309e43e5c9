"""Commands about annotators and access."""

from __future__ import annotations

import secrets
from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import say

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace


@click.command()
@options.with_study
@click.argument("annotator")
@click.option("--restore", is_flag=True, help="Learn from their judgments again.")
def exclude(workspace: Workspace, study: Study, annotator: str, restore: bool) -> None:
    """Stop learning from ANNOTATOR. Their judgments stay in the ledger."""
    from annotator.study.annotators import set_excluded

    set_excluded(workspace, study, annotator, not restore)
    say(f"{annotator} is {'restored' if restore else 'excluded'}.")


@click.command()
@click.argument("annotator")
def token(annotator: str) -> None:
    """Print a new API token with which ANNOTATOR answers. Their earlier one stops working."""
    from annotator.study.access import issue_token
    from annotator.workspace import Workspace

    say(issue_token(Workspace(), annotator))


@click.command()
def password() -> None:
    """Print a new password for the admin pages. The earlier one stops working."""
    from annotator.workspace import Workspace

    say(new_admin_password(Workspace()))


def new_admin_password(workspace: Workspace) -> str:
    from annotator.study.access import set_admin_password

    set_admin_password(workspace, chosen := secrets.token_hex(10))
    return chosen


COMMANDS = [exclude, token, password]
