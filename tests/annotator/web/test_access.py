import io
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from annotator.installation.access import issue_search_token, issue_token
from annotator.installation.accounts import set_admin_password
from annotator.web import files
from annotator.web.permissions import VIEWERS_POST

PUBLIC = {"static", "health", "sign_in.form"}
VALUES = {"name": "planted", "aspect": "colour", "suffix": "csv", "filename": "style.css"}
VALUES |= {"file": "plain.zip", "model": "planted/colour@1"}
OPEN_TO = {
    "annotator": {"api.description", "api.next_task", "api.answer_task"},
    "embeddings": {"api.description", "api.create_embeddings", "api.list_models", "api.show_model"},
    "wrong": set(),
}
OPEN_TO["search"] = OPEN_TO["embeddings"] | {"api.search_documents"}


def routes(app):
    """Every endpoint, method and an address for it."""
    urls = app.url_map.bind("localhost")
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            values = {name: VALUES.get(name, 1) for name in rule.arguments}
            yield rule.endpoint, method, urls.build(rule.endpoint, values, method)


@pytest.mark.parametrize("role", OPEN_TO)
def test_every_route_needs_a_sign_in_or_its_own_kind_of_token(workspace, study, app, stranger, role):
    token = {
        "annotator": lambda: issue_token(workspace, "ann"),
        "embeddings": lambda: issue_token(workspace, None, role),
        "search": lambda: issue_search_token(workspace, study, "site"),
        "wrong": lambda: "aw_wrong",
    }[role]()
    headers = {"Authorization": f"Bearer {token}"}
    guarded = [route for route in routes(app) if route[0] not in PUBLIC]
    assert len(guarded) > 40
    for endpoint, method, url in guarded:
        response = stranger.open(url, method=method, headers=headers, data={"csrf_token": stranger.token})
        if endpoint.startswith("api."):
            assert (response.status_code == 401) == (role == "wrong"), url
            assert (response.status_code in (401, 403)) != (endpoint in OPEN_TO[role]), url
        elif endpoint == "landing.show":
            assert response.status_code == 404
            assert "planted" not in response.text
        else:
            assert response.status_code == 302, url
            assert response.location.startswith("/sign-in"), url


def test_a_viewer_opens_only_the_listed_pages_and_changes_nothing(workspace, trained, app, viewer):
    def stored():
        with closing(sqlite3.connect(workspace.settings.home / "aspectwise.db")) as database:
            return list(database.iterdump())

    app.add_url_rule("/added-later", "added_later", lambda: "For admins.")
    before, opened = stored(), set()
    for endpoint, method, url in routes(app):
        if endpoint not in {*PUBLIC, "sign_in.sign_out", "landing.show"}:
            status = viewer.open(url, method=method, data={"csrf_token": viewer.token}).status_code
            if status != (401 if endpoint.startswith("api.") else 403):
                opened.add(f"{method} {url.removeprefix('/studies/planted')}")
    read = "/ /documents /document /search /rank /ranking.csv /clusters /clusters.csv /highlights /map"
    assert opened == {
        *(f"GET {path}" for path in ["", "/password", "/cross-aspect", *read.split()]),
        *(f"POST {path}" for path in ("/search", "/rank", "/password")),
    }
    for page in ("search", "rank"):
        form = {"like": "d0", "shown like": "d0", "teach": "alike/colour/d1"}
        assert "Only an admin" in viewer.submit(f"/studies/planted/{page}", form, 403)
    assert stored() == before


def test_a_viewers_pages_lead_to_nothing_that_is_closed_and_hold_no_invitation(trained, app, viewer):
    urls, seen, waiting = app.url_map.bind("localhost"), set(), ["/"]
    while waiting:
        page = viewer.visit(waiting.pop())
        assert "/annotate/" not in page.source
        assert page.all("//button[@name='teach'] | //input[@type='file']") == []
        posted = page.all("//form[@method='post']/@action | //button[@form='act']/@formaction")
        assert {urls.match(urlsplit(url).path, "POST")[0] for url in posted} <= VIEWERS_POST
        for link in page.all("//a[starts-with(@href, '/')][not(@data-file)]/@href"):
            if (kind := (urlsplit(link).path, "like=" in link)) not in seen:
                seen.add(kind)
                waiting.append(link)
    assert len(seen) > 12


def test_every_form_needs_its_csrf_token(study, app, admin, stranger):
    changing = [url for endpoint, method, url in routes(app) if method != "GET" and "api." not in endpoint]
    assert len(changing) > 15
    for url in changing:
        for data in ({}, {"csrf_token": stranger.token}):
            response = admin.post(url, data=data)
            assert response.status_code == 400, url
            assert "nothing was changed" in response.text


def test_a_sign_in_does_not_open_the_api(study, admin):
    assert admin.get("/api/v1/studies/planted/aspects/colour/next").status_code == 401


def test_signing_in_leads_to_the_page_that_was_wanted_and_signing_out_ends_it(study, admin, stranger):
    form = stranger.get("/studies/planted/documents?words=red").location
    page = stranger.submit(form, {"name": "admin", "password": "pw"})
    assert page.url.endswith("/studies/planted/documents?words=red")
    cookie, export = stranger.get_cookie("aspectwise").value, "/studies/planted/judgments.csv"
    assert stranger.get(export).status_code == 200
    stranger.submit("/sign-out")
    stranger.set_cookie("aspectwise", cookie)
    assert stranger.get(export).status_code == 302
    assert admin.get(export).status_code == 200


@pytest.mark.parametrize("wanted", ["https://elsewhere.invalid/", "//elsewhere.invalid", "/\\x", "http://["])
def test_signing_in_never_leads_to_another_site(admin, stranger, wanted):
    form = {"csrf_token": stranger.token, "name": "admin", "password": "pw"}
    assert stranger.post("/sign-in", query_string={"next": wanted}, data=form).location == "/"


def test_failed_sign_ins_are_limited_and_keep_the_name(admin, stranger):
    for _ in range(10):
        page = stranger.submit("/sign-in", {"name": "ada", "password": "guess"}, 401)
    assert page.all("//input[@name='name']/@value") == ["ada"]
    assert "Too many" in stranger.submit("/sign-in", {"name": "admin", "password": "pw"}, 429)


def test_a_new_password_ends_earlier_sessions(workspace, admin):
    admin.visit("/")
    set_admin_password(workspace, "another")
    assert admin.get("/").status_code == 302


def test_only_an_admin_may_send_a_large_body_and_only_up_to_the_limit(admin, viewer, stranger, monkeypatch):
    large = "text\n" + "".join(f"{number} {'word ' * 2000}\n" for number in range(150))
    assert "150 documents" in admin.upload("large.csv", large)
    form = {"csrf_token": stranger.token, "file": (io.BytesIO(large.encode()), "large.csv")}
    assert stranger.post("/sign-in", data=form).status_code == 413
    assert viewer.upload("large.csv", large, "/password", status=413)
    monkeypatch.setattr(files, "MOST_UPLOAD_BYTES", 10**6)
    assert "1 MB" in admin.upload("large.csv", large, status=413)


def test_pages_allow_nothing_inline_and_nothing_from_elsewhere(stranger):
    policy = stranger.get("/sign-in").headers["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "unsafe" not in policy


def test_passwords_and_tokens_are_not_stored_as_typed(workspace):
    set_admin_password(workspace, "a-typed-password")
    token = issue_token(workspace, "ann")
    stored = b"".join(path.read_bytes() for path in workspace.settings.home.glob("aspectwise.db*"))
    assert b"ann" in stored
    assert b"a-typed-password" not in stored
    assert token.encode() not in stored
