"""Commands about accounts and API tokens."""

from dataclasses import asdict

import click

from annotator.cli import options
from annotator.cli.output import print_json, print_table, say
from annotator.store.enums import AccountRole, TokenRole

ROLE = click.Choice([role.value for role in AccountRole])


@click.group()
def accounts() -> None:
    """List, add, change or remove the accounts that open the pages."""


@accounts.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List the accounts."""
    from annotator.installation.accounts import list_accounts
    from annotator.workspace import Workspace

    found = [{"name": account.name, "role": account.role} for account in list_accounts(Workspace())]
    if as_json:
        return print_json({"accounts": found})
    return print_table(["name", "role"], [list(row.values()) for row in found])


@accounts.command()
@click.argument("name")
@click.option(
    "--role", type=ROLE, default="viewer", show_default=True, help="A viewer only looks and searches."
)
def add(name: str, role: str) -> None:
    """Add an account, and print its password."""
    from annotator.installation.accounts import add_account
    from annotator.workspace import Workspace

    say(add_account(Workspace(), name, AccountRole(role)))


@accounts.command("role")
@click.argument("name")
@click.argument("role", type=ROLE)
def change_role(name: str, role: str) -> None:
    """Make an account an admin or a viewer."""
    from annotator.installation.accounts import set_role
    from annotator.workspace import Workspace

    set_role(Workspace(), name, AccountRole(role))


@accounts.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove an account, and sign it out."""
    from annotator.installation.accounts import remove_account
    from annotator.workspace import Workspace

    remove_account(Workspace(), name)


@click.command()
@click.argument("account", default="admin")
def password(account: str) -> None:
    """Print a new password for ACCOUNT, or for admin. The earlier one stops working."""
    from annotator.installation.accounts import reset_password
    from annotator.workspace import Workspace

    say(reset_password(Workspace(), account))


@click.command()
@click.argument("annotator", required=False)
@click.option("--admin", is_flag=True, help="A token that runs studies.")
@click.option("--embeddings", is_flag=True, help="A token that only gets vectors.")
@click.option("--search", metavar="STUDY", help="A token that only searches STUDY and gets its vectors.")
@click.option("--name", help="Of a search token, such as the program that will use it.")
def token(annotator: str | None, admin: bool, embeddings: bool, search: str | None, name: str | None) -> None:
    """Print a new API token, such as one with which ANNOTATOR answers.

    The earlier one of its kind stops working. Search tokens last until `aspectwise tokens` revokes them.
    """
    if (annotator is not None) + admin + embeddings + (search is not None) != 1:
        raise click.UsageError("Give one of ANNOTATOR, --admin, --embeddings and --search.")
    if (search is None) != (name is None):
        raise click.UsageError("--search and --name go together.")
    from annotator.installation.access import issue_search_token, issue_token
    from annotator.study.records.studies import find_study
    from annotator.workspace import Workspace

    workspace = Workspace()
    if search is not None:
        return say(issue_search_token(workspace, find_study(workspace, search), name or ""))
    return say(issue_token(workspace, annotator, TokenRole.ADMIN if admin else TokenRole.EMBEDDINGS))


@click.command()
@click.option(
    "--revoke", metavar="NAME", help="End the search token of that name, or any token by its number."
)
@options.as_json
def tokens(revoke: str | None, as_json: bool) -> None:
    """List or revoke API tokens."""
    from annotator.installation.access import list_tokens, revoke_token
    from annotator.workspace import Workspace

    workspace = Workspace()
    if revoke is not None:
        revoke_token(workspace, revoke)
    rows = [
        asdict(found) | {"created_at": found.created_at.isoformat(timespec="seconds")}
        for found in list_tokens(workspace)
    ]
    if as_json:
        return print_json({"tokens": rows})
    if not rows:
        return say("No token works now.")
    return print_table(["number", "kind", "name", "study", "made"], [list(row.values()) for row in rows])


COMMANDS = [accounts, password, token, tokens]
