import io
import threading

import pytest
from flask.testing import FlaskClient
from flask_wtf.csrf import generate_csrf
from jinja2 import FileSystemBytecodeCache
from lxml import html
from werkzeug.security import generate_password_hash
from werkzeug.serving import make_server

from annotator.installation.accounts import begin_sign_in
from annotator.store.access import Account
from annotator.web import create_app


class Browser(FlaskClient):
    """Sends a CSRF token and a referrer, follows redirects, and parses what comes back."""

    token = ""

    def visit(self, url, status=200, **query):
        return self._parsed(self.get(url, query_string=query or None), status)

    def submit(self, url, data=None, status=200, at="/"):
        form = {"csrf_token": self.token, **(data or {})}
        return self._parsed(self.post(url, data=form, headers={"Referer": at}, follow_redirects=True), status)

    def upload(self, name, content, url="/new", **options):
        return self.submit(url, {"file": (io.BytesIO(content.encode()), name)}, **options)

    @staticmethod
    def _parsed(response, status):
        assert response.status_code == status, response.text
        return Page(response)


class Page:
    def __init__(self, response):
        self.source, self.url, self.path = response.text, response.request.url, response.request.path
        self.tree = html.fromstring(response.text)
        self.text = " ".join(self.tree.text_content().split())

    def __contains__(self, words):
        return words in self.text

    def __repr__(self):
        return self.text

    def all(self, xpath):
        found = self.tree.xpath(xpath)
        return [item if isinstance(item, str) else " ".join(item.text_content().split()) for item in found]

    def target(self, label):
        """Where the first link or button with that label leads."""
        control = f"//*[normalize-space()='{label}']"
        return self.all(f"{control}/@href | {control}/@formaction")[0]


@pytest.fixture
def app(workspace, tmp_path_factory):
    app = create_app(workspace)
    app.jinja_env.bytecode_cache = FileSystemBytecodeCache(tmp_path_factory.getbasetemp())
    app.testing, app.test_client_class = True, Browser
    return app


@pytest.fixture
def stranger(app):
    return _with_token(app)


@pytest.fixture
def admin(app, workspace):
    """Signed in. Ask for it after `trained`, which replaces the database."""
    return _signed_in(app, workspace, "admin", "admin")


@pytest.fixture
def viewer(app, workspace):
    return _signed_in(app, workspace, "vera", "viewer")


def _signed_in(app, workspace, name, role):
    account = Account(name=name, role=role, password_hash=generate_password_hash("pw", "pbkdf2:sha256:1"))
    with workspace.write() as session:
        session.add(account)
    return _with_token(app, _user_id=begin_sign_in(workspace, account))


def _with_token(app, **values):
    browser = app.test_client()
    with app.test_request_context() as context:
        browser.token = generate_csrf()
        values |= context.session
    with browser.session_transaction() as session:
        session.update(values)
    return browser


@pytest.fixture
def run_jobs(workspace):
    """Does what the workers would."""
    from functools import partial

    from annotator.installation.job_handlers import perform
    from annotator.installation.jobs import jobs_to_send, run_job

    def run():
        for job in jobs_to_send(workspace):
            run_job(workspace, job.id, partial(perform, workspace))

    return run


@pytest.fixture
def served(app):
    """The app's address on a real socket, for real clients."""
    app.testing = False
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def page(browser, served, admin):
    """Chromium, signed in, with the app as its base address. A script error fails the test."""
    with browser.new_context(base_url=served, viewport={"width": 1366, "height": 768}) as context:
        context.add_cookies(
            [{"name": "aspectwise", "value": admin.get_cookie("aspectwise").value, "url": served}]
        )
        opened, faults = context.new_page(), []
        opened.set_default_timeout(30_000)
        opened.on("pageerror", faults.append)
        yield opened
    assert faults == []
