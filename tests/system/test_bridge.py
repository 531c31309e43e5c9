"""The bridge against a real Label Studio, with the loop turned by hand."""

import json

import pytest
from sqlalchemy import select, update

from annotator.labelstudio import upkeep
from annotator.loop import Loop
from annotator.store.ledger import Judgment
from annotator.store.operations import Project
from annotator.study.records.documents import remove_document
from annotator.study.records.gold import mark_gold
from annotator.study.records.studies import delete_study, pause_aspect, reword_aspect, set_screen
from benchmarks.rig import planted
from tests.running import run

pytestmark = pytest.mark.servers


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


def test_nonsense_waits_for_the_admin_and_a_double_answer_counts_once(scene):
    scene.ann.annotate(scene.task(), answer="sideways")
    task = scene.task()
    scene.ann.annotate(task, answer="left")
    scene.ann.annotate(task, answer="right")
    scene.ann.annotate(scene.task())
    scene.turn()
    assert scene.standing() == ["right", "skip"]
    (group,) = scene.waiting()
    assert "“answer: sideways”. It is no answer" in str(group)
    run("changes", "planted", "--accept", group.number)
    scene.turn()
    assert (scene.standing(), scene.waiting()) == (["right", "skip"], [])


def waiting(scene):
    return json.loads(run("changes", "planted", "--json"))["changes"]


@pytest.mark.parametrize(("decision", "standing"), [("--accept", ["right"]), ("--reject", ["left", "left"])])
def test_changes_to_someone_elses_answers_wait_for_an_admin(their_scene, decision, standing):
    scene = their_scene
    first, second = (scene.ann.annotate(scene.task(), answer="left") for _ in range(2))
    scene.turn()
    bob = scene.join()
    bob.call("PATCH", f"/api/annotations/{first}/", json={"result": bob.result(answer="right")})
    bob.call("DELETE", f"/api/annotations/{second}/")
    scene.turn()
    scene.turn()
    assert scene.ledger() == ["left", "left"]
    assert f"{bob.email} edited 1 and deleted 1 of {scene.ann.email}'s answers" in run("status")
    run("changes", "planted", decision, waiting(scene)[0]["number"])
    scene.turn()
    assert (scene.standing(), waiting(scene)) == (standing, [])
    with scene.workspace.read() as session:
        assert set(session.scalars(select(Judgment.changed_by).filter_by(revision=1))) <= {bob.email}


def test_a_mass_deletion_of_ones_own_answers_waits_too(their_scene):
    scene = their_scene
    for _ in range(11):
        scene.ann.annotate(scene.task(), answer="tie")
    scene.turn()
    everything = {"selectedItems": {"all": True, "excluded": []}}
    scene.ann.call(
        "POST", f"/api/dm/actions?id=delete_tasks_annotations&project={scene.project}", json=everything
    )
    scene.turn()
    assert scene.standing() == ["tie"] * 11
    assert [group["deletions"] for group in waiting(scene)] == [11]


def test_a_copy_of_a_task_neither_doubles_nor_deletes_an_answer(their_scene):
    scene = their_scene
    task = scene.task()
    copy = scene.ann.call("POST", "/api/tasks/", json={"project": scene.project, "data": task["data"]}).json()
    scene.ann.annotate(copy, answer="left")
    scene.turn()
    scene.turn()
    scene.ann.annotate(task, answer="right")
    scene.turn()
    scene.turn()
    assert (scene.ledger(), waiting(scene)) == (["left", "right"], [])


def test_new_questions_go_first_and_a_retired_task_can_still_be_answered(scene):
    held, aspect = scene.task(), scene.study.aspects[0]
    reword_aspect(scene.workspace, scene.study, aspect, "the <b>hue</b> of $anchor", "Ignore <script>.")
    scene.turn()
    shown = scene.join().next_task(scene.project)["data"]["question_html"]
    assert "colour: the &lt;b&gt;hue&lt;/b&gt; of $anchor" in shown
    assert "Ignore &lt;script&gt;." in shown
    scene.ann.annotate(held, answer="right")
    scene.turn()
    assert scene.standing() == ["right"]


def test_deleted_tasks_and_projects_are_rebuilt_and_no_judgment_is_lost(their_scene):
    scene = their_scene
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


def test_a_paused_aspects_link_asks_about_the_others_and_then_says_why_not(scene):
    project, (colour, animal) = scene.project, scene.study.aspects
    pause_aspect(scene.workspace, scene.study, colour, True)
    scene.turn()
    task = scene.ann.next_task(project)
    assert task["data"]["aspect_0"].startswith("animal")
    scene.ann.annotate(task, answer="neither")
    pause_aspect(scene.workspace, scene.study, animal, True)
    scene.turn()
    scene.turn()
    assert scene.standing() == ["neither"]
    assert "has paused" in scene.ann.next_task(project)["data"]["question_html"]
    pause_aspect(scene.workspace, scene.study, colour, False)
    scene.turn()
    assert scene.ann.next_task(project)["data"]["aspect_0"].startswith("colour")


def test_a_removed_text_is_erased_from_answered_copied_and_practice_tasks(scene):
    task = scene.task()
    anchor = task["data"]["anchor"]
    scene.ann.annotate(task, answer="left")
    scene.owner.post("/api/tasks/", json={"project": scene.project, "data": task["data"]}).raise_for_status()
    mark_gold(scene.workspace, scene.study, task["data"]["screen"], "left", "To practise on.")
    scene.turn()
    remove_document(
        scene.workspace, scene.study, next(row["id"] for row in planted.rows() if row["text"] == anchor)
    )
    scene.turn()
    assert anchor not in json.dumps(scene.tasks())
    assert "was removed" in scene.ann.call("GET", f"/api/tasks/{task['id']}/").json()["data"]["anchor_html"]
    scene.owner.post(f"/api/projects/{scene.project}/import", json=[task["data"]]).raise_for_status()
    scene.turn()
    assert anchor not in json.dumps(scene.tasks())
    assert (scene.ledger(), scene.waiting()) == (["left"], [])


def test_retired_tasks_are_deleted_but_for_the_latest_and_those_still_open(scene, monkeypatch):
    monkeypatch.setattr(upkeep, "KEPT_RETIRED", 5)
    scene.ann.annotate(scene.task(), answer="left")
    held = scene.task()
    for _ in range(2):
        set_screen(scene.workspace, scene.study, "triplet", highlight=False)
        scene.turn()
    scene.turn()
    retired = [task for task in scene.tasks() if not task["overlap"] and not task["annotations"]]
    assert len(retired) == 5 + 1
    scene.ann.annotate(held, answer="both")
    scene.turn()
    assert scene.standing() == ["both", "left"]


def test_attention_questions_go_only_to_the_person_that_they_are_meant_for(scene):
    def is_attention(task):
        return task["data"]["anchor"] in (task["data"]["left"], task["data"]["right"])

    for answer in ("left", "right") * 3:
        scene.ann.annotate(scene.task(), answer=answer)
    loop, bob = Loop(scene.workspace), scene.join()
    loop.turn()
    assert not is_attention(bob.next_task(scene.project))
    task = scene.task()
    assert is_attention(task)
    assert scene.ann.email not in json.dumps(task)


def test_a_project_of_the_first_release_gets_four_answers_and_keeps_its_ties(scene):
    options = "".join(f'<Choice value="{answer}"/>' for answer in ("left", "tie", "right"))
    choices = f'<Choices name="answer_0" toName="anchor">{options}</Choices>'
    old = f'<View><Text name="anchor" value="$anchor"/>{choices}</View>'
    scene.owner.patch(f"/api/projects/{scene.project}/", json={"label_config": old}).raise_for_status()
    project, held = scene.project, scene.task()
    scene.ann.annotate(held, answer_0="tie")
    with scene.workspace.write() as session:  # As the migration leaves it.
        session.execute(update(Project).values(config="", remote_created_at=None))
    scene.turn()
    assert "$choices_0" in scene.owner.get(f"/api/projects/{project}/").json()["label_config"]
    scene.ann.annotate(scene.task(), answer="both")
    scene.turn()
    assert (scene.project, scene.ledger(), scene.waiting()) == (project, ["tie", "both"], [])


def test_deleting_a_study_deletes_its_projects_and_no_others(their_scene):
    scene = their_scene
    ours = scene.project
    theirs = scene.ann.call("POST", "/api/projects/", json={"title": "Someone else's"}).json()["id"]
    delete_study(scene.workspace, scene.study)
    Loop(scene.workspace).turn()
    assert [scene.ann.http.get(f"/api/projects/{key}/").status_code for key in (ours, theirs)] == [404, 200]
