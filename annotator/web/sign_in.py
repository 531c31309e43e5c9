"""Signing in. Every page needs it, unless its view is marked `public`."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import Blueprint, Flask, current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_limiter import Limiter
from flask_limiter.util import get_remote_address
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user
from werkzeug.urls import iri_to_uri

from annotator.installation.access import admin_with
from annotator.store.operations import Admin
from annotator.web.context import workspace
from annotator.web.returning import own_page

View = TypeVar("View", bound=Callable[..., Any])
FAILED_ATTEMPTS = "10 per 5 minutes"

blueprint = Blueprint("sign_in", __name__)


class User(UserMixin):
    def __init__(self, admin: Admin) -> None:
        self.id, self.name = admin.id, admin.name


def public(view: View) -> View:
    view.is_public = True  # type: ignore[attr-defined]
    return view


def install(app: Flask) -> None:
    LoginManager(app).user_loader(_load_user)
    app.before_request(_require_sign_in)
    app.register_blueprint(blueprint)
    limiter = app.extensions["sign_in_limiter"] = Limiter(
        get_remote_address, app=app, storage_uri="memory://"
    )
    app.view_functions["sign_in.form"] = limiter.limit(
        FAILED_ATTEMPTS,
        methods=["POST"],
        deduct_when=lambda response: response.status_code == 401,
        error_message="Too many failed sign-ins. Try again in five minutes.",
    )(form)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
def form() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    if admin := admin_with(workspace(), request.form.get("name", ""), request.form.get("password", "")):
        login_user(User(admin))
        return redirect(own_page(request.args.get("next", "")))
    g.problem = "That name and password do not match."
    return render_template("sign_in.html"), 401


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    logout_user()
    return redirect(url_for(".form"))


def _require_sign_in() -> ResponseReturnValue | None:
    """The API's blueprint asks for a token instead."""
    view = current_app.view_functions.get(request.endpoint or "")
    if (
        view is None
        or request.endpoint == "static"
        or request.blueprint == "api"
        or hasattr(view, "is_public")
    ):
        return None
    if current_user.is_authenticated:
        return None
    wanted = iri_to_uri(request.url) if request.method == "GET" and request.path != "/" else None
    return redirect(url_for("sign_in.form", next=wanted and own_page(wanted)))


def _load_user(admin_id: str) -> User | None:
    with workspace().read() as session:
        admin = session.get(Admin, int(admin_id))
    return User(admin) if admin else None
