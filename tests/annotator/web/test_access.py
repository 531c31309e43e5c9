import io

import pytest

from annotator.installation.access import issue_token, set_admin_password
from annotator.web import files

PUBLIC = {"static", "health", "sign_in.form"}
VALUES = {"name": "planted", "aspect": "colour", "suffix": "csv", "filename": "style.css"}
VALUES |= {"file": "plain.zip"}
OPEN_TO = {
    "annotator": {"api.description", "api.next_task", "api.answer_task"},
    "embeddings": {"api.description", "api.create_embeddings", "api.list_models"},
    "wrong": set(),
}


def routes(app):
    """Every endpoint, method and an address for it."""
    urls = app.url_map.bind("localhost")
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            values = {name: VALUES.get(name, 1) for name in rule.arguments}
            yield rule.endpoint, method, urls.build(rule.endpoint, values, method)


@pytest.mark.parametrize("role", OPEN_TO)
def test_every_route_needs_a_sign_in_or_its_own_kind_of_token(workspace, study, app, stranger, role):
    token = (
        "aw_wrong"
        if role == "wrong"
        else issue_token(workspace, "ann" if role == "annotator" else None, role)
    )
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
    stranger.submit("/sign-out")
    assert stranger.get("/").status_code == 302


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


def test_only_an_admin_may_send_a_large_body_and_only_up_to_the_limit(admin, stranger, monkeypatch):
    large = "text\n" + "".join(f"{number} {'word ' * 2000}\n" for number in range(150))
    assert "150 documents" in admin.upload("large.csv", large)
    form = {"csrf_token": stranger.token, "file": (io.BytesIO(large.encode()), "large.csv")}
    assert stranger.post("/sign-in", data=form).status_code == 413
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
