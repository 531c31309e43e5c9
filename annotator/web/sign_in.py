"""Signing in and out, and the check that every page goes through."""

from flask import Blueprint, Flask, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_limiter import Limiter
from flask_limiter.util import get_remote_address
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user
from werkzeug.exceptions import Forbidden
from werkzeug.urls import iri_to_uri

from annotator.installation import accounts
from annotator.store.access import Account
from annotator.web.context import workspace
from annotator.web.errors import shown_on_page
from annotator.web.permissions import ADMINS_ONLY, PUBLIC, is_admin, may_open
from annotator.web.returning import own_page

FAILED_ATTEMPTS = "10 per 5 minutes"

blueprint = Blueprint("sign_in", __name__)


class User(UserMixin):
    """Its id, which the cookie holds, is the key of one sign-in."""

    def __init__(self, key: str, account: Account) -> None:
        self.id, self.account, self.name = key, account, account.name


def install(app: Flask) -> None:
    LoginManager(app).user_loader(_load_user)
    app.before_request(_require_permission)
    app.jinja_env.globals.update(is_admin=is_admin, may_open=may_open)
    app.register_blueprint(blueprint)
    limiter = app.extensions["sign_in_limiter"] = Limiter(
        get_remote_address, app=app, storage_uri="memory://"
    )
    limit_guesses = limiter.limit(
        FAILED_ATTEMPTS,
        methods=["POST"],
        deduct_when=lambda response: response.status_code != 302,
        error_message="Too many failed sign-ins. Try again in five minutes.",
    )
    for view in (form, own_password):
        app.view_functions[f"sign_in.{view.__name__}"] = limit_guesses(view)


@blueprint.route("/sign-in", methods=["GET", "POST"])
def form() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    name, password = request.form.get("name", ""), request.form.get("password", "")
    if account := accounts.account_with(workspace(), name, password):
        _sign_in(account)
        return redirect(own_page(request.args.get("next", "")))
    g.problem = "That name and password do not match."
    return render_template("sign_in.html"), 401


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    accounts.end_sign_in(workspace(), current_user.id)
    logout_user()
    return redirect(url_for(".form"))


@blueprint.route("/password", methods=["GET", "POST"])
def own_password() -> ResponseReturnValue:
    if request.method == "POST":
        with shown_on_page():
            current, chosen = request.form.get("current", ""), request.form.get("chosen", "")
            accounts.change_password(workspace(), current_user.name, current, chosen)
            _sign_in(current_user.account)
            flash("Your password is changed, and your other browsers are signed out.", "done")
            return redirect(url_for("studies.index"))
    return render_template("password.html", shortest=accounts.SHORTEST_PASSWORD)


def _sign_in(account: Account) -> None:
    if current_user.is_authenticated:  # Or the cookie that is being replaced would outlive a sign-out.
        accounts.end_sign_in(workspace(), current_user.id)
    login_user(User(accounts.begin_sign_in(workspace(), account), account))


def _require_permission() -> ResponseReturnValue | None:
    """The API's blueprint asks for a token instead."""
    if request.endpoint is None or request.endpoint in PUBLIC or request.blueprint == "api":
        return None
    if not current_user.is_authenticated:
        wanted = iri_to_uri(request.url) if request.method == "GET" and request.path != "/" else None
        return redirect(url_for("sign_in.form", next=wanted and own_page(wanted)))
    if not may_open(request.endpoint, request.method):
        raise Forbidden(ADMINS_ONLY)
    return None


def _load_user(key: str) -> User | None:
    account = accounts.signed_in_with(workspace(), key)
    return User(key, account) if account else None
