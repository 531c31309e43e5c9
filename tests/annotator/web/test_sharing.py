import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect
from werkzeug.security import generate_password_hash

from annotator.credentials import digest_of
from annotator.installation import accounts
from annotator.installation.access import bearer_of, issue_search_token
from annotator.settings import Settings
from annotator.study.exchange.backups import back_up, restore
from annotator.study.records.studies import delete_study
from annotator.study.records.versions import make_release
from annotator.workspace import Workspace
from tests.running import run

FIRST_RELEASE = Path(__file__).parents[1] / "study/exchange/stored/revision-0001-format-1.zip"
SEARCH = {"weights": {"colour": 1}, "like": ["d0"]}


def test_a_search_token_opens_one_study_until_it_is_revoked(workspace, trained, stranger, tmp_path):
    make_release(workspace, trained)
    back_up(workspace, trained, tmp_path / "backup.zip")
    other = restore(workspace, tmp_path / "backup.zip", "other")
    site, app = (run("token", "--search", "planted", "--name", name).strip() for name in ("site", "app"))

    def statuses(token, study):
        headers, model = {"Authorization": f"Bearer {token}"}, f"{study}/colour@latest"
        return {
            stranger.post(f"/api/v1/studies/{study}/search", json=SEARCH, headers=headers).status_code,
            stranger.post("/v1/embeddings", json={"model": model, "input": "a"}, headers=headers).status_code,
            stranger.get(f"/v1/models/{model}", headers=headers).status_code,
        }

    assert [statuses(site, study) for study in ("planted", "other", "unheard of")] == [{200}, {403}, {403}]
    models = stranger.get("/v1/models", headers={"Authorization": f"Bearer {site}"}).json["data"]
    assert {model["id"] for model in models} == {"planted/colour@1", "planted/animal@1"}
    assert "already a token" in run("token", "--search", "other", "--name", "site", code=1)

    (left,) = json.loads(run("tokens", "--revoke", "site", "--json"))["tokens"]
    assert (left["name"], left["kind"], left["study"]) == ("app", "search", "planted")
    assert [statuses(site, "planted"), statuses(app, "planted")] == [{401}, {200}]
    assert "no token" in run("tokens", "--revoke", "site", code=1)
    others = issue_search_token(workspace, other, "third")
    delete_study(workspace, other)
    assert bearer_of(workspace, others) is None


def test_a_change_to_an_account_holds_at_once(viewer, admin):
    viewer.visit("/sharing", 403)
    run("accounts", "role", "vera", "admin")
    viewer.visit("/sharing")
    run("accounts", "remove", "vera")
    assert viewer.get("/").status_code == 302
    admin.visit("/")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("accounts", "remove", "admin"), "always stays"),
        (("accounts", "role", "admin", "viewer"), "always stays"),
        (("accounts", "add", "Admin"), "already an account"),
        (("accounts", "add", "two\nlines"), "on one line"),
        (("password", "nobody"), "no account"),
    ],
)
def test_a_mistake_leaves_the_accounts_as_they_are(admin, arguments, cause):
    assert cause in run(*arguments, code=1)
    assert json.loads(run("accounts", "list", "--json")) == {"accounts": [{"name": "admin", "role": "admin"}]}


def test_choosing_a_password_needs_the_present_one_and_signs_other_browsers_out(workspace, viewer, stranger):
    stranger.submit("/sign-in", {"name": "vera", "password": "pw"})
    assert "present password" in viewer.submit("/password", {"current": "no", "chosen": "long enough"}, 400)
    assert "at least 10" in viewer.submit("/password", {"current": "pw", "chosen": "short"}, 400)
    assert "is changed" in viewer.submit("/password", {"current": "pw", "chosen": "long enough"})
    assert stranger.get("/").status_code == 302
    assert accounts.account_with(workspace, "vera", "long enough")


def test_a_sign_in_lapses_on_the_server(admin, monkeypatch):
    monkeypatch.setattr(accounts, "SIGN_IN_LIFETIME", timedelta(0))
    assert admin.get("/").status_code == 302


def test_the_first_releases_password_and_tokens_go_on_working(tmp_path):
    zipfile.ZipFile(FIRST_RELEASE).extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "aspectwise.db")) as database, database:
        database.execute("INSERT INTO admins VALUES (3, 'admin', ?)", [generate_password_hash("old")])
        database.execute(
            "INSERT INTO tokens VALUES (5, ?, 'admin', NULL, '2026-01-01')", [digest_of("aw_old")]
        )
    workspace = Workspace(Settings(home=tmp_path))
    assert accounts.account_with(workspace, "admin", "old").role == "admin"
    assert bearer_of(workspace, "aw_old").role == "admin"
    assert bearer_of(workspace, "aw_old").opens("planted")


@pytest.mark.servers
def test_an_admin_shares_a_study_with_a_colleague_and_a_program(workspace, trained, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/")
    page.get_by_role("link", name="Sharing").click()
    page.get_by_label("The token's name").fill("<b>site</b>")
    page.get_by_role("button", name="Make a search token").click()
    token = page.get_by_label("Token <b>site</b>").input_value()
    assert bearer_of(workspace, token).study == "planted"
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("The token no longer works.")).to_be_visible()
    assert bearer_of(workspace, token) is None

    page.get_by_label("The account's name").fill("vera@example.com")
    page.get_by_role("button", name="Add an account").click()
    first = page.get_by_label("Password of vera@example.com").input_value()
    page.get_by_role("button", name="New password").click()
    password = page.get_by_label("New password of vera@example.com").input_value()
    assert password != first
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Name").fill("vera@example.com")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="planted").click()
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Any text").fill("The paint is red red.")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".matches li").first).to_contain_text("red")
    expect(page.get_by_role("button")).to_have_text(["Sign out", "Search"])
