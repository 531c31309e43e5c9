"""The whole product, started as a user starts it, and used through a real browser."""

import json
import os
import re
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from sqlalchemy import func, select
from uv import find_uv_bin

from annotator.cli.launcher.processes import Service
from annotator.example import EXAMPLE_FILE
from annotator.settings import Settings
from annotator.store.ledger import Judgment, Question, Screen
from annotator.study.records.studies import find_study
from annotator.study.records.versions import require_live_version
from annotator.workspace import Workspace
from benchmarks.rig import servers
from benchmarks.rig.servers import eventually
from tests.running import DOCS, code_blocks

pytestmark = pytest.mark.servers
PRODUCTS = {row["text"]: row["product"] for row in map(json.loads, EXAMPLE_FILE.read_text().splitlines())}


class Annotator:
    def __init__(self, browser, invitation, email, **options):
        self.page = browser.new_context(viewport={"width": 1366, "height": 768}, **options).new_page()
        self.page.set_default_timeout(90_000)
        self.page.goto(invitation)
        self.page.fill("input[name=email]", email)
        self.page.fill("input[name=password]", "correct-horse-9")
        self.page.keyboard.press("Enter")
        self.page.locator(".aw-row label").first.wait_for()  # Sign-up ends in redirects.
        self.seen = []

    def read(self):
        """The three texts of a task that is new to this annotator."""

        def texts():
            shown = tuple(text.strip() for text in self.page.locator(".aw-card .aw-text").all_inner_texts())
            return len(shown) == 3 and all(map(PRODUCTS.get, shown)) and shown not in self.seen[-1:] and shown

        return eventually(texts)

    def answer(self):
        self.seen.append(self.read())
        anchor, left, right = map(PRODUCTS.get, self.seen[-1])
        key = {(True, False): "1", (True, True): "2", (False, False): "3", (False, True): "4"}
        self.press(key[anchor == left, anchor == right])

    def skip(self):
        self.seen.append(self.read())
        self.press("Control+Space")

    def press(self, key):
        self.page.wait_for_function("(e => !e.isLoading && !e.isSubmitting)(window.dataManager.lsf.lsf)")
        with self.page.expect_response(lambda response: "/annotations" in response.url):
            self.page.keyboard.press(key)


@pytest.fixture
def installed_wheel(tmp_path, monkeypatch):
    """Child processes run the wheel's files, not the checkout's."""
    subprocess.run(
        [find_uv_bin(), "build", "--quiet", "--wheel", "-o", tmp_path, Path(__file__).parents[2]], check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))


@contextmanager
def https_proxy(folder, port):
    """The manual's Caddyfile, on loopback, with certificates that Caddy makes itself."""
    first = servers.free_port()
    sites = [f"https://localhost:{first}", f"https://localhost:{first + 1}"]
    (recipe,) = code_blocks(DOCS / "deployment.md", "caddy")
    ours = {
        "aspectwise.example.org": sites[0],
        "label.example.org": sites[1],
        ":8000": f":{port}",
        ":8001": f":{port + 1}",
    }
    for example, value in ours.items():
        recipe = recipe.replace(example, value)
    options = (
        "admin off",
        "skip_install_trust",
        "local_certs",
        "auto_https disable_redirects",
        "default_bind 127.0.0.1",
    )
    (folder / "Caddyfile").write_text("\n".join(["{", *options, "}", recipe]))
    with servers.supervising(folder) as supervisor:
        supervisor.start(
            Service("Caddy", ["caddy", "run"], {"PATH": os.environ["PATH"], "HOME": str(folder)})
        )
        supervisor.wait_until(lambda: servers.is_listening(first))
        yield sites


def test_two_annotators_teach_the_example_and_an_admin_takes_the_encoder(installed_wheel, browser, tmp_path):
    home = tmp_path / "home"
    with servers.up(home, "--example") as up:
        workspace = Workspace(Settings(home=home))

        def ledger(*columns):
            with workspace.read() as session:
                return session.execute(
                    select(*columns).select_from(Judgment).join(Question).join(Screen)
                ).all()

        assert httpx.post(f"http://127.0.0.1:{up.port + 1}/user/signup/", trust_env=False).status_code == 403
        ann, bob = (
            Annotator(browser, up.invitation("example", "product"), f"{n}@example.com")
            for n in ("ann", "bob")
        )
        assert ann.read() != bob.read()
        first = eventually(lambda: find_study(workspace, "example").live_version)
        for _ in range(8):
            ann.answer()
            bob.answer()
        bob.skip()
        eventually(
            lambda: len(ledger(Judgment.id)) == 17 and find_study(workspace, "example").live_version > first
        )
        assert ledger(func.count(Judgment.question_id.distinct())) == [(17,)]
        assert ledger(Judgment.answer).count(("skip",)) == 1

        def answered_a_chosen_question():
            ann.answer()
            return any(version and version > first for (version,) in ledger(Screen.proposed_by))

        eventually(answered_a_chosen_question)
        ann.page.context.close()
        bob.page.context.close()

        admin = browser.new_page()
        admin.set_default_timeout(400_000)
        admin.goto(f"http://127.0.0.1:{up.port}/studies/example")
        admin.get_by_label("Password").fill(up.password)
        admin.get_by_role("button", name="Sign in").click()
        admin.goto(f"http://127.0.0.1:{up.port}/studies/example")
        admin.get_by_role("button", name="Retrain", exact=True).click()
        admin.get_by_text(re.compile(r"Version \d+ went live\.")).first.wait_for()
        admin.get_by_role("button", name="Export", exact=True).click()
        with admin.expect_download() as download:
            admin.get_by_role("link", name="Download release 1").first.click()
        zipfile.ZipFile(download.value.path()).extractall(tmp_path / "export")
        admin.close()

    assert up.process.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(up.process.pid, 0)

    from sentence_transformers import SentenceTransformer

    # What a retrain adds depends on the few answers, and may be nothing. Either way its trunk is exported.
    study = find_study(workspace, "example")
    retrained = require_live_version(workspace, study).trunk
    assert retrained.judgments
    assert {path.name for path in (tmp_path / "export/product/trunk").iterdir()} == {
        path.name for path in workspace.files(study).trunk(retrained.folder).iterdir()
    }
    model = SentenceTransformer(str(tmp_path / "export" / "product"), trust_remote_code=True)
    vectors = model.encode(
        ["My shirt is too tight.", "The jeans and jacket don't fit.", "The laptop won't charge."]
    )
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]

    answered, password = len(ledger(Judgment.id)), up.password
    old_invitation = up.invitation("example", "product")
    with (
        https_proxy(tmp_path, up.port) as sites,
        servers.up(home, "--public-url", sites[0], port=up.port, label_studio_public_url=sites[1]) as again,
    ):
        invitation = again.invitation("example", "product")
        assert invitation == old_invitation.replace(f"http://127.0.0.1:{up.port + 1}", sites[1])
        with browser.new_context(ignore_https_errors=True) as context:
            admin = context.new_page()
            admin.goto(f"{sites[0]}/studies/example")
            admin.get_by_label("Password").fill(password)
            admin.get_by_role("button", name="Sign in").click()
            expect(admin.get_by_label("Landing page")).to_have_value(re.compile(f"^{sites[0]}/annotate/"))
            assert all(cookie["secure"] for cookie in context.cookies())
        cy = Annotator(browser, invitation, "cy@example.com", ignore_https_errors=True)
        cy.answer()
        assert next(c for c in cy.page.context.cookies() if c["name"] == "sessionid")["secure"]
        cy.page.context.close()
        eventually(lambda: ledger(func.count(Judgment.annotator_id.distinct())) == [(3,)])
        assert len(ledger(Judgment.id)) in (answered + 1, answered + 2)  # Ann's last may have been in flight.
    logs = "".join(path.read_text() for path in (home / "logs").iterdir())
    secrets = [path.read_text() for path in (home / "secrets").glob("[!.]*")]
    assert [secret for secret in [*secrets, password, "correct-horse-9"] if secret in logs] == []


def refusal(tmp_path, *options, **environment):
    command = [sys.executable, "-m", "annotator.cli", "up", *map(str, options)]
    environment = os.environ | {"ASPECTWISE_HOME": str(tmp_path)} | environment
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_a_taken_port_is_named(tmp_path):
    port = servers.free_port()
    with socket.create_server(("127.0.0.1", port + 1)):
        assert f"Port {port + 1} on 127.0.0.1 cannot be used for Label Studio" in refusal(
            tmp_path, "--port", port
        )


def test_a_failed_download_is_explained(tmp_path):
    message = refusal(
        tmp_path, "--port", servers.free_port(), UV_OFFLINE="1", UV_CACHE_DIR=str(tmp_path / "uv")
    )
    assert "Installing Label Studio failed" in message
    assert "run this again" in message


def test_listening_for_colleagues_needs_their_address(tmp_path):
    assert "--public-url" in refusal(tmp_path, "--host", "0.0.0.0")
