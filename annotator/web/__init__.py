"""The Flask app: admin pages behind a sign-in, a landing page behind links, and a JSON API behind tokens."""

from pathlib import Path

from flask import Flask, Response
from flask_wtf import CSRFProtect

import templates
from annotator.credentials import generated_secret
from annotator.installation.accounts import SIGN_IN_LIFETIME, set_admin_password
from annotator.web import (
    annotators,
    api,
    aspects,
    documents,
    errors,
    files,
    gold,
    groups,
    holdouts,
    insight,
    jobs,
    landing,
    language_model,
    presenting,
    search,
    sharing,
    sign_in,
    starting,
    studies,
    versions,
)
from annotator.workspace import Workspace

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
BLUEPRINTS = (
    api,
    studies,
    sharing,
    starting,
    aspects,
    annotators,
    gold,
    landing,
    language_model,
    jobs,
    documents,
    search,
    insight,
    groups,
    holdouts,
    versions,
)


def create_app(workspace: Workspace | None = None) -> Flask:
    workspace = workspace or Workspace()
    settings, folder = workspace.settings, Path(templates.__file__).parent
    if password := settings.admin_password.get_secret_value():
        set_admin_password(workspace, password)
    app = Flask(__name__, template_folder=folder / "pages", static_folder=folder / "static")
    app.extensions["workspace"] = workspace
    app.config.update(
        SECRET_KEY=settings.secret_key.get_secret_value() or generated_secret(settings.home, "web"),
        # Browsers share cookies across a host's ports, and Label Studio is on the next one.
        SESSION_COOKIE_NAME="aspectwise",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.public_url.startswith("https:"),
        PERMANENT_SESSION_LIFETIME=SIGN_IN_LIFETIME,
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=1 << 20,
    )
    # In this order: only an admin may send a large body, and the CSRF check is the first to read it.
    sign_in.install(app)
    app.before_request(files.allow_upload)
    CSRFProtect(app).exempt(api.blueprint)
    errors.install(app)
    presenting.install(app)
    for module in BLUEPRINTS:
        app.register_blueprint(module.blueprint)

    @app.get("/health")
    def health() -> dict[str, str]:
        return {"status": "up"}

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.cache_control.private = True
        return response

    return app
