"""On our own Label Studio, an annotator's account can annotate its studies, and do nothing else."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest

from annotator.cli.launcher import label_studio as launcher
from annotator.corpus import read_corpus
from annotator.labelstudio.links import annotator_links
from annotator.settings import Settings
from annotator.study.records.studies import NewAspect, create_study
from benchmarks.rig import servers
from benchmarks.rig.servers import LabelStudioUser, project_of
from tests.running import run

pytestmark = pytest.mark.servers

LIST_ROUTES = """
import django, json
django.setup()
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.urls import get_resolver
views = extract_views_from_urlpatterns(get_resolver().url_patterns)
print(json.dumps([simplify_regex(view[1]) for view in views]))
"""
PUBLIC = re.compile(
    r"/(static/|react-app/|sw[.-]|favicon|health/|.*version/$|logout|user/login/|api/token/refresh/"
    r"|aspectwise/(assets|password)/)"
)
"""They are open to a stranger too. Label Studio shows its version at any path that ends in that word."""
EMPTY = {
    *("GET /api/dm/actions/", "GET /api/dm/views/", "GET /api/dm/views/<pk>/", "PATCH /api/dm/views/<pk>/"),
    *("GET /api/tasks/", "GET /api/ml/", "GET /api/label_links/", "POST /api/tasks/<int:pk>/drafts"),
    "POST /api/tasks/<int:pk>/annotations/<int:annotation_id>/drafts",
    *("GET /api/users/", "GET /api/current-user/whoami"),
}
"""The editor needs an answer from these. They tell nothing but who is asking."""


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    home = tmp_path_factory.mktemp("routes")
    settings = Settings(home=home, label_studio_environment=servers.LABEL_STUDIO_ENVIRONMENT)
    environment = dict(launcher.service(settings, "127.0.0.1", 0, "http://127.0.0.1").environment)
    package = next(servers.LABEL_STUDIO_ENVIRONMENT.glob("lib/*/site-packages/label_studio"))
    environment["PYTHONPATH"] += f"{os.pathsep}{package}"
    command = [servers.LABEL_STUDIO_ENVIRONMENT / "bin/python", "-c", LIST_ROUTES]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = {path.replace("\\.", ".") for path in json.loads(done.stdout.splitlines()[-1])}
    # Django's own admin site has hundreds of routes, all behind one check.
    return sorted(path for path in found if "<format>" not in path and not re.match(r"/admin/.+/.+/.", path))


@pytest.fixture
def other(scene, corpus_file):
    """A second study, as one of its annotators and its project."""
    study, _ = create_study(
        scene.workspace, "other", read_corpus(corpus_file), [NewAspect("size", "how big")]
    )
    scene.turn()
    return scene.join(study), project_of(annotator_links(scene.workspace, study)[0].invitation)


def with_token(user, home):
    """One that the account got before there was a fence."""
    with closing(sqlite3.connect(home / "label-studio/data/label_studio.sqlite3")) as database:
        query = "SELECT key FROM authtoken_token JOIN htx_user ON user_id = id WHERE email = ?"
        (token,) = database.execute(query, [user.email]).fetchone()
    return httpx.Client(
        base_url=user.http.base_url, headers={"Authorization": f"Token {token}"}, trust_env=False
    )


@pytest.mark.parametrize("credential", ["cookie", "token", "none"])
def test_every_route_is_closed_to_someone_from_another_study(
    scene, other, routes, label_studio_home, credential
):
    task = scene.task()
    ids = {"tasks": task["id"], "annotations": scene.ann.annotate(task, answer="left")}
    stranger = httpx.Client(base_url=scene.ann.http.base_url, trust_env=False)
    client = {"cookie": other[0].http, "token": with_token(other[0], label_studio_home)}.get(
        credential, stranger
    )
    client.headers["Connection"] = "close"  # Its server takes 40 ms longer over one that is kept.
    opened = set()
    assert len(routes) > 200
    for route in (route for route in routes if not PUBLIC.match(route) and route != "/user/signup/"):
        number = ids.get(route.removeprefix("/api/").partition("/")[0], scene.project)
        path = re.sub(r"<[^>]+>", str(number), route)
        for method in ("GET", "POST", "PATCH", "DELETE") if credential == "cookie" else ["GET"]:
            response = client.request(
                method, path, params={"project": scene.project, "id": "next_task"}, json={}
            )
            if response.status_code not in (401, 403, 404):
                opened.add(f"{method} {route}")
                assert not re.search(f"paint|{scene.ann.email}|owner@|planted", response.text), route
    assert opened <= (EMPTY if credential != "none" else set())
    scene.turn()
    assert scene.standing() == ["left"]


def test_in_their_own_study_they_reach_only_what_they_were_served_and_their_own_answers(scene):
    bob, task, project = scene.join(), scene.task(), scene.project
    answer = scene.ann.annotate(task, answer="left")
    closed = [
        *(("GET", f"/api/tasks/{key}/") for key in (task["id"], task["id"] + 3)),
        *((method, f"/api/annotations/{answer}/") for method in ("GET", "PATCH", "DELETE")),
        *((method, f"/api/projects/{project}/") for method in ("PATCH", "DELETE")),
        *(
            ("GET", f"/api/projects/{project}/{page}")
            for page in ("tasks/", "export", "summary/", "annotators/")
        ),
        ("POST", f"/api/projects/{project}/import"),
        ("POST", f"/api/tasks/{task['id']}/annotations/"),
        ("POST", f"/api/dm/actions?id=delete_tasks_annotations&project={project}"),
        ("GET", f"/projects/{project}/settings/"),
    ]
    assert {bob.http.request(*call, json={}).status_code for call in closed} == {403}
    assert bob.call("GET", f"/api/tasks/?project={project}").json()["tasks"] == []
    assert [user["email"] for user in bob.call("GET", "/api/users/").json()] == [bob.email]
    ann = scene.ann.call("GET", "/api/current-user/whoami").json()["id"]
    forged = {"result": bob.result(answer="right"), "completed_by": ann, "task": task["id"]}
    own = bob.call("POST", f"/api/tasks/{bob.next_task(project)['id']}/annotations/", json=forged).json()
    own = bob.call("PATCH", f"/api/annotations/{own['id']}/", json=forged).json()
    assert own["completed_by"] != ann
    assert own["task"] != task["id"]


def test_an_invitation_opens_one_study_and_a_second_one_adds_another(scene, other):
    invitation, (bob, theirs) = annotator_links(scene.workspace, scene.study)[0].invitation, other
    cy = LabelStudioUser(invitation.replace(f"/{scene.project}/", f"/{theirs}/"), f"cy{theirs}@example.com")
    assert cy.http.get(f"/api/projects/{theirs}/next/").status_code == 403
    assert bob.http.get(f"/api/projects/{scene.project}/next/").status_code == 403
    bob.http.get(invitation)
    assert bob.next_task(scene.project)
    assert bob.next_task(theirs)
    for_everything = scene.owner.get("/api/invite").json()["invite_url"]
    assert httpx.get(bob.http.base_url.join(for_everything), trust_env=False).status_code == 403


def test_withdrawn_invitations_stop_working_and_those_who_joined_carry_on(scene):
    invitation = annotator_links(scene.workspace, scene.study)[0].invitation
    run("access", "planted", "--withdraw-links")
    refusal = httpx.get(invitation, trust_env=False)
    assert (refusal.status_code, "has been withdrawn" in refusal.text) == (403, True)
    assert scene.task()
    assert scene.join().next_task(scene.project)


def test_ended_access_outlasts_an_invitation_until_it_is_given_back(scene):
    task, email = scene.task(), scene.ann.email
    assert f"{email} (access ended)" in run("access", "planted", "--end", email.upper())
    scene.ann.http.get(annotator_links(scene.workspace, scene.study)[0].invitation)
    scene.turn()
    assert scene.ann.http.get(f"/api/projects/{scene.project}/next/").status_code == 403
    assert scene.ann.http.post(f"/api/tasks/{task['id']}/annotations/", json={}).status_code == 403
    run("access", "planted", "--allow", email)
    assert scene.task()
    for unknown in ("nobody@example.com", launcher.OWNER):
        assert "Nobody has joined this study as" in run(
            "access", "planted", "--reset-password", unknown, code=1
        )


def test_accounts_from_before_the_fence_keep_the_studies_that_they_answered_in(scene):
    scene.ann.annotate(scene.task(), answer="left")
    scene.join()
    root = scene.workspace.files(scene.study).root
    with scene.workspace.write() as session:  # To the fence it is a study that it has never heard of.
        session.merge(scene.study).folder = root.rename(root.with_name(f"{scene.project:016x}")).name
    scene.turn()
    assert json.loads(run("access", "planted", "--json"))["accounts"] == {scene.ann.email: True}
