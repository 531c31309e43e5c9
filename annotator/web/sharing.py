"""Accounts for colleagues, and tokens for programs."""

from flask import Blueprint, Response, make_response, render_template, request
from flask.typing import ResponseReturnValue

from annotator.installation import accounts
from annotator.installation.access import issue_search_token, list_tokens, revoke_token
from annotator.store.enums import AccountRole
from annotator.study.records.studies import list_studies
from annotator.web.context import study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.returning import back

blueprint = Blueprint("sharing", __name__, url_prefix="/sharing")


@blueprint.route("", methods=["GET", "POST"])
def index() -> Response:
    """A new secret is on the page that answers its form, so that no cookie or address ever holds it."""
    made = None
    if request.method == "POST":
        with shown_on_page():
            made = _make_secret()
    page = render_template(
        "sharing.html",
        accounts=accounts.list_accounts(workspace()),
        own_account=accounts.ADMIN,
        tokens=list_tokens(workspace()),
        studies=list_studies(workspace()),
        made=made,
    )
    return make_response(page, {"Cache-Control": "no-store"})


@blueprint.post("/accounts/role")
def set_role() -> ResponseReturnValue:
    name, role = request.args.get("account", ""), _chosen_role()
    accounts.set_role(workspace(), name, role)
    return back(f"{name} is now {'an admin' if role == AccountRole.ADMIN else 'a viewer'}.")


@blueprint.post("/accounts/remove")
def remove() -> ResponseReturnValue:
    accounts.remove_account(workspace(), name := request.args.get("account", ""))
    return back(f"The account {name} is removed, and signed out.")


@blueprint.post("/tokens/<int:number>/revoke")
def revoke(number: int) -> ResponseReturnValue:
    revoke_token(workspace(), str(number))
    return back("The token no longer works.")


def _make_secret() -> tuple[str, str]:
    """What it is, and the secret."""
    if name := request.form.get("reset"):
        return f"New password of {name}", accounts.reset_password(workspace(), name)
    if (name := request.form.get("token")) is not None:
        study = study_named(request.form.get("study", ""))
        return f"Token {name}", issue_search_token(workspace(), study, name)
    name = request.form.get("account", "")
    return f"Password of {name}", accounts.add_account(workspace(), name, _chosen_role())


def _chosen_role() -> AccountRole:
    return request.form.get("role", AccountRole.VIEWER, type=AccountRole)
