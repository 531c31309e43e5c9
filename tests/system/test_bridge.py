"""The bridge against a real Label Studio, with the loop turned by hand."""

from itertools import count

import pytest
from sqlalchemy import select

from annotator.labelstudio.links import annotator_links
from annotator.loop import Loop
from annotator.settings import Settings
from annotator.store.ledger import Judgment
from annotator.study.documents import remove_document
from annotator.study.health import LABEL_STUDIO, health_of, learning_part
from annotator.study.judgments import current
from annotator.study.studies import delete_study, find_study, pause_aspect, reword_aspect, set_screen
from annotator.workspace import Workspace
from tests import planted
from tests.system.servers import LabelStudioUser, project_of

pytestmark = pytest.mark.servers
people = count()


class Scene:
    def __init__(self, workspace):
        self.workspace = workspace
        self.turn()
        self.ann = self.join()

    @property
    def study(self):
        return find_study(self.workspace, "planted")

    @property
    def project(self):
        return project_of(annotator_links(self.workspace, self.study)[0].invitation)

    def join(self):
        invitation = annotator_links(self.workspace, self.study)[0].invitation
        return LabelStudioUser(invitation, f"person{next(people)}@example.com")

    def turn(self):
        """With a new `Loop`, as after a restart: it polls and audits every project."""
        Loop(self.workspace).turn()
        health = health_of(self.workspace)
        assert (health[LABEL_STUDIO].problem, health[learning_part(self.study.id)].problem) == ("", "")

    def ledger(self):
        with self.workspace.read() as session:
            return session.scalars(select(Judgment.answer).order_by(Judgment.id)).all()

    def standing(self):
        with self.workspace.read() as session:
            return sorted(session.scalars(current(Judgment.answer)))

    def task(self):
        return self.ann.next_task(self.project)


@pytest.fixture
def scene(trained, bridged):
    scene = Scene(bridged)
    with bridged.write() as session:
        session.execute(Judgment.__table__.delete())
    return scene


def test_an_answer_its_edit_and_its_deletion_each_reach_the_ledger_once(scene):
    annotation = scene.ann.annotate(scene.task(), answer="left")
    scene.turn()
    scene.turn()
    assert scene.ledger() == ["left"]
    scene.ann.call(
        "PATCH", f"/api/annotations/{annotation}/", json={"result": scene.ann.result(answer="tie")}
    )
    scene.turn()
    assert scene.standing() == ["tie"]
    scene.ann.call("DELETE", f"/api/annotations/{annotation}/")
    scene.turn()
    scene.turn()
    assert (scene.ledger(), scene.standing()) == (["left", "tie", None], [])


def test_nonsense_is_no_answer_and_a_double_answer_counts_once(scene):
    scene.ann.annotate(scene.task(), answer="sideways")
    task = scene.task()
    scene.ann.annotate(task, answer="left")
    scene.ann.annotate(task, answer="right")
    scene.ann.annotate(scene.task())
    scene.turn()
    assert scene.standing() == ["right", "skip"]


def test_an_edit_by_someone_else_says_who_made_it(scene):
    annotation = scene.ann.annotate(scene.task(), answer="left")
    scene.turn()
    scene.join().call(
        "PATCH", f"/api/annotations/{annotation}/", json={"result": scene.ann.result(answer="right")}
    )
    scene.turn()
    with scene.workspace.read() as session:
        first, second = session.scalars(select(Judgment).order_by(Judgment.id))
    assert first.annotator_id == second.annotator_id
    assert first.changed_by is None
    assert second.changed_by.startswith("person")


def test_new_questions_go_first_and_a_retired_task_can_still_be_answered(scene):
    held, aspect = scene.task(), scene.study.aspects[0]
    reword_aspect(scene.workspace, scene.study, aspect, "the <b>hue</b> of $anchor", "Ignore <script>.")
    scene.turn()
    assert scene.join().next_task(scene.project)["data"]["aspect_0"] == "colour: the <b>hue</b> of $anchor"
    assert (
        "&lt;script&gt;"
        in scene.ann.call("GET", f"/api/projects/{scene.project}/").json()["expert_instruction"]
    )
    scene.ann.annotate(held, answer="right")
    scene.turn()
    assert scene.standing() == ["right"]


def test_deleted_tasks_and_projects_are_rebuilt_and_no_judgment_is_lost(scene):
    scene.ann.annotate(scene.task(), answer="left")
    scene.turn()
    scene.ann.call("DELETE", f"/api/projects/{scene.project}/tasks/")
    assert scene.task() is None
    scene.turn()
    scene.ann.annotate(scene.task(), answer="tie")
    scene.turn()
    scene.ann.call("DELETE", f"/api/projects/{scene.project}/")
    scene.turn()
    scene.turn()
    scene.ann.annotate(scene.task(), answer="right")
    scene.turn()
    assert scene.standing() == ["left", "right", "tie"]


def test_a_paused_aspect_and_a_removed_document_are_no_longer_asked_about(scene):
    anchor = scene.task()["data"]["anchor"]
    remove_document(
        scene.workspace, scene.study, next(row["id"] for row in planted.rows() if row["text"] == anchor)
    )
    scene.turn()
    assert anchor not in scene.task()["data"].values()
    project = scene.project
    pause_aspect(scene.workspace, scene.study, scene.study.aspects[0], True)
    scene.turn()
    assert scene.ann.next_task(project) is None


def test_deleting_a_study_deletes_its_projects_and_no_others(scene):
    ours = scene.project
    theirs = scene.ann.call("POST", "/api/projects/", json={"title": "Someone else's"}).json()["id"]
    delete_study(scene.workspace, scene.study)
    Loop(scene.workspace).turn()
    assert [scene.ann.http.get(f"/api/projects/{key}/").status_code for key in (ours, theirs)] == [404, 200]


@pytest.mark.parametrize(
    ("screen", "keys", "answers"),
    [
        ("same-anchor", "3", ["right"]),
        ("all-aspects", "1w", ["left", "tie"]),
        ("best-worst", "1r", ["left"] * 5),
    ],
)
def test_each_screen_is_answered_by_keyboard(scene, browser, screen, keys, answers):
    set_screen(scene.workspace, scene.study, screen, highlight=True)
    scene.turn()
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        link = annotator_links(scene.workspace, scene.study)[0].tasks
        context.add_cookies(
            [
                {"name": c.name, "value": c.value, "url": link.split("/projects")[0]}
                for c in scene.ann.http.cookies.jar
            ]
        )
        page = context.new_page()
        page.goto(link)
        page.locator(".aw-body >> text=paint").first.wait_for(timeout=90_000)
        for key in keys:
            page.keyboard.press(key)
        with page.expect_response(lambda response: "/annotations" in response.url):
            page.keyboard.press("Enter")
    scene.turn()
    assert scene.standing() == answers


def test_a_wrong_token_is_reported_in_plain_words(study, label_studio):
    workspace = Workspace(Settings(**label_studio | {"label_studio_token": "0" * 40}))
    Loop(workspace).turn()
    assert "refuses our token" in health_of(workspace)[LABEL_STUDIO].problem
