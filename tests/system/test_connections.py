"""A Label Studio that a team already runs."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from annotator.installation.health import LABEL_STUDIO, problems
from annotator.loop import Loop
from annotator.settings import Settings
from annotator.workspace import Workspace
from benchmarks.rig import servers
from tests.running import run
from tests.system.scene import Scene

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def owner(theirs):
    headers = {"Authorization": f"Token {theirs['label_studio_token']}"}
    return httpx.Client(base_url=theirs["label_studio_url"], headers=headers, trust_env=False)


def test_a_replaced_database_gets_a_new_queue_and_no_judgment_is_lost(scene, theirs, owner):
    scene.ann.annotate(scene.task(), answer="left")
    scene.turn()
    # To us, another server is the same as another database: the ids that we know belong to strangers.
    while (stranger := owner.post("/api/projects/", json={"title": "Not ours"}).json()["id"]) < scene.project:
        pass
    scene.workspace = Workspace(Settings(**theirs))
    scene.turn()
    scene.turn()
    scene.ann = scene.join()
    scene.ann.annotate(scene.task(), answer="right")
    scene.turn()
    assert scene.standing() == ["left", "right"]
    untouched = owner.get(f"/api/projects/{stranger}/").json()
    assert (untouched["task_number"], untouched["expert_instruction"]) == (0, "")


def test_a_study_moves_to_a_label_studio_of_its_own_by_a_personal_token(scene, theirs, owner):
    held, old_project = scene.task(), scene.project
    personal = owner.post("/api/token/").raise_for_status().json()["token"]
    run("connect", "planted", theirs["label_studio_url"] + "/", typed=personal)
    scene.turn()
    assert "have moved" in scene.ann.next_task(old_project)["data"]["question_html"]
    scene.ann.annotate(held, answer="left")
    scene.ann = scene.join()
    assert scene.ann.http.base_url.port == owner.base_url.port
    scene.ann.annotate(scene.task(), answer="tie")
    scene.turn()
    assert scene.standing() == ["left", "tie"]


def test_a_token_that_is_switched_off_is_reported_with_the_way_to_mend_it(trained, theirs):
    scene = Scene(Workspace(Settings(**theirs)))
    scene.ann.annotate(scene.task(), answer="left")
    before = len(scene.ledger())
    for is_on in (False, True):
        scene.ann.call(
            "POST", "/api/jwt/settings", json={"api_tokens_enabled": True, "legacy_api_tokens_enabled": is_on}
        )
        Loop(scene.workspace).turn()
        assert ("API Tokens Settings" in problems(scene.workspace)[LABEL_STUDIO]) != is_on
    assert len(scene.ledger()) == before + 1


@pytest.mark.parametrize("token", ["0" * 40, "a.b.c", "tök en"])
def test_a_wrong_token_is_named(study, theirs, token):
    assert "refuses the token" in run("connect", "planted", theirs["label_studio_url"], typed=token, code=1)


@pytest.fixture
def other_server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(307 if "moved" in self.path else 200)
            self.send_header("Location", "/elsewhere/api/version/")
            self.end_headers()
            self.wfile.write(b'{"release": "1.9.2"}' if "old" in self.path else b"<html>Hello")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_wrong_address_or_version_is_named(study, theirs, other_server):
    causes = {
        "label.example.org": "must look like",
        f"http://127.0.0.1:{servers.free_port()}": "does not answer",
        other_server: "is not Label Studio",
        f"{theirs['label_studio_url']}/projects": "is not Label Studio",
        f"{other_server}/moved": "redirects to /elsewhere",
        f"{other_server}/old": "is version 1.9",
    }
    for url, cause in causes.items():
        assert cause in run("connect", "planted", url, typed="0" * 40, code=1)


def test_texts_do_not_go_through_a_proxy_that_the_environment_names(
    trained, theirs, other_server, monkeypatch
):
    monkeypatch.setenv("http_proxy", other_server)
    monkeypatch.setenv("no_proxy", "")
    assert Scene(Workspace(Settings(**theirs))).task()
