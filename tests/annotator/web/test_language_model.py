"""The language model from its page, its commands and the API."""

import json

import pytest
from playwright.sync_api import expect

from annotator.installation.access import issue_token
from annotator.installation.job_handlers import request_due_jobs
from annotator.store.enums import TokenRole
from annotator.study.language_model.connection import Caps, connect
from benchmarks.rig.planted import CLASSES, answer_questions
from tests.chat_server import KEY, chat_server, failure, truthfully, verdict
from tests.running import run

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def endpoint():
    with chat_server() as mock:
        yield mock


def wrong_about_animals(aspect, texts):
    return verdict("left", False, HOSTILE) if aspect == "animal" else truthfully(aspect, texts)


@pytest.mark.servers
def test_an_admin_connects_tries_and_starts_it_and_has_groups_named(
    workspace, trained, endpoint, page, run_jobs
):
    def work():
        request_due_jobs(workspace, trained)
        run_jobs()
        page.reload()

    endpoint.respond = wrong_about_animals
    page.goto("/studies/planted")
    page.get_by_role("link", name="Language model").click()
    expect(page.get_by_text("are sent to this address, and nowhere else")).to_be_visible()
    for label, typed in {"Address": endpoint.url, "API key": KEY, "Cap on questions": "0"}.items():
        page.get_by_label(label).fill(typed)
    page.get_by_label("Model", exact=True).fill("mock")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("The cap on questions must be from 1")).to_be_visible()
    page.get_by_label("Cap on questions").fill("260")
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Connect").click()
    page.get_by_role("button", name="Try it on people's questions").click()
    page.get_by_role("button", name="Stop").wait_for()
    work()
    colour, animal = page.locator("#agreement article").all()
    expect(colour.locator(".badge")).to_have_text("agrees")
    expect(animal).to_contain_text("It disagrees with people")
    page.get_by_role("link", name="animal").click()
    expect(page.locator("#disagreements q").first).to_have_text(HOSTILE)
    assert KEY not in page.content() + page.evaluate(
        "JSON.stringify([{...localStorage}, {...sessionStorage}])"
    )

    page.get_by_role("button", name="Start answering").click()
    page.get_by_role("button", name="Stop").wait_for()
    work()
    expect(page.get_by_text("It has reached its cap of 260 questions.")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.set_viewport_size({"width": 1366, "height": 768})

    connect(workspace, trained, endpoint.url, "mock", None, Caps(most_questions=262))
    page.goto("/studies/planted/clusters?count=4")
    page.get_by_label("The name of group 1").fill("mine")
    page.get_by_role("button", name="Suggest names").click()
    expect(page.locator("#suggested")).to_contain_text(
        "by the model: 2. Check them before you keep them. It has reached"
    )
    names = [page.get_by_label(f"The name of group {number}").input_value() for number in range(1, 5)]
    assert names[::3] == ["mine", ""] and set(names[1:3]) <= set(CLASSES["colour"])


def test_the_commands_connect_try_and_report(workspace, study, endpoint):
    def command(name, *arguments, **options):
        return run("language-model", name, "planted", *arguments, **options)

    answer_questions(workspace, study, 45)
    assert "not connected" in command("try", code=1)
    said = command("connect", "--url", endpoint.url, "--model", "mock", "--key-file", "-", typed=f"{KEY}\n")
    assert f"texts are sent to {endpoint.url}" in said
    endpoint.respond = lambda *_: failure(503)
    assert "failed (503" in command("try", code=1)
    endpoint.respond = wrong_about_animals
    command("connect", "--parallel", "8")
    assert "animal: It disagrees with people" in command("try")
    model = json.loads(command("status", "--json"))["connected"]
    assert [aspect["verdict"] for aspect in model["aspects"]] == ["agrees", "disagrees"]
    assert (model["has_key"], model["state"], model["caps"]["parallel"]) == (True, "off", 8)
    assert HOSTILE in command("disagreements", "--aspect", "animal")
    command("disconnect")
    assert '"model: mock" has given' in command("status")


def test_the_api_does_the_same_for_admins_only(workspace, trained, endpoint, app, run_jobs):
    def call(method, path="", role=TokenRole.ADMIN, status=200, **body):
        token = issue_token(workspace, None, role)
        url, headers = f"/api/v1/studies/planted/language-model{path}", {"Authorization": f"Bearer {token}"}
        response = app.test_client().open(url, method=method, json=body or None, headers=headers)
        assert response.status_code == status and KEY not in response.text, response.text
        return response.json

    endpoint.respond = wrong_about_animals
    call("GET", role=TokenRole.EMBEDDINGS, status=403)
    call("PUT", "/state", status=409, state="trying")
    assert (
        call("PUT", url=endpoint.url, model="mock", key=KEY, most_questions=115)["connected"]["state"]
        == "off"
    )
    assert call("POST", "/group-name", aspect="colour", group=1)["name"] in CLASSES["colour"]
    assert "suggested name" in run(
        "language-model", "name-groups", "planted", "--aspect", "colour", "--count", 2
    )
    call("PUT", "/state", state="trying")
    request_due_jobs(workspace, trained)
    run_jobs()
    assert call("GET")["connected"]["questions"] == len(endpoint.requests) == 115
    assert call("GET", "/disagreements?aspect=animal&count=1")["disagreements"][0]["reason"] == HOSTILE
    assert call("DELETE") == {
        "connected": None,
        "annotators": [{"name": "model: mock", "answers": 112, "excluded": False}],
    }
