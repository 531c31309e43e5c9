"""Commands about annotators."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import print_json, say

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace


@click.command()
@options.with_study
@click.argument("annotator")
@click.option("--restore", is_flag=True, help="Learn from their judgments again.")
def exclude(workspace: Workspace, study: Study, annotator: str, restore: bool) -> None:
    """Stop learning from ANNOTATOR. Their judgments stay in the ledger."""
    from annotator.study.records.annotators import set_excluded

    set_excluded(workspace, study, annotator, not restore)
    say(f"{annotator} is {'restored' if restore else 'excluded'}.")


@click.command()
@options.with_study
@click.option("--accept", type=int, metavar="NUMBER", help="Put that group into the ledger.")
@click.option("--reject", type=int, metavar="NUMBER", help="Keep the judgments as they are.")
@options.as_json
def changes(
    workspace: Workspace, study: Study, accept: int | None, reject: int | None, as_json: bool
) -> None:
    """List, accept or reject the changes in Label Studio that wait for an admin."""
    from annotator.study.records.held_changes import decide, waiting_changes

    for number, accepted in [(accept, True), (reject, False)]:
        if number is not None:
            decide(workspace, study, number, accepted)
    with workspace.read() as session:
        groups = waiting_changes(session, study)
    if as_json:
        return print_json({"changes": groups})
    return say("\n".join(f"{group.number}: {group}" for group in groups) or "No changes are waiting.")


@click.command()
@options.with_study
@click.option("--end", metavar="EMAIL", help="End that person's access. Their judgments stay.")
@click.option("--allow", metavar="EMAIL", help="Give it back.")
@click.option("--reset-password", metavar="EMAIL", help="Print a link with which they choose a new one.")
@click.option("--withdraw-links", is_flag=True, help="Make every invitation and landing link stop working.")
@options.as_json
def access(
    workspace: Workspace,
    study: Study,
    end: str | None,
    allow: str | None,
    reset_password: str | None,
    withdraw_links: bool,
    as_json: bool,
) -> None:
    """List or change who can answer in Label Studio. Aspectwise has to be running."""
    from annotator.labelstudio import invitations

    if reset_password:
        link = invitations.password_link(workspace, study, reset_password)
        return print_json({"link": link}) if as_json else say(link)
    if withdraw_links:
        invitations.withdraw_links(workspace, study)
    for email, allowed in [(end, False), (allow, True)]:
        if email:
            invitations.set_access(workspace, study, email, allowed)
    accounts = invitations.study_accounts(workspace, study)
    if as_json:
        return print_json({"accounts": accounts})
    lines = [f"{email}{'' if allowed else ' (access ended)'}" for email, allowed in accounts.items()]
    return say("\n".join(lines) or "Nobody has joined yet.")


COMMANDS = [exclude, changes, access]
