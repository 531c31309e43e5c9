"""On a team's own Label Studio any account can change anything. We notice, and repair."""

import pytest

from annotator.labelstudio.tasks import labeling_config, without_former_controls
from annotator.loop import Loop
from annotator.study.progress.status import study_status
from annotator.study.records.annotators import set_excluded
from annotator.study.records.held_changes import decide
from annotator.study.records.studies import delete_study

pytestmark = pytest.mark.servers


@pytest.fixture
def scene(their_scene):
    return their_scene


def edit_project(scene, **changes):
    scene.ann.call("PATCH", f"/api/projects/{scene.project}/", json=changes)


def config_of(scene):
    return scene.owner.get(f"/api/projects/{scene.project}/").json()["label_config"]


def test_a_project_with_another_description_is_still_ours(scene):
    project = scene.project
    edit_project(scene, description="Please be careful!", title="Renamed", sampling="Uniform sampling")
    scene.turn()
    scene.ann.annotate(scene.ann.next_task(project), answer="both")
    scene.turn()
    assert (scene.project, scene.standing()) == (project, ["both"])
    assert scene.owner.get(f"/api/projects/{project}/").json()["sampling"] == "Uncertainty sampling"
    delete_study(scene.workspace, scene.study)
    Loop(scene.workspace).turn()
    assert scene.owner.get(f"/api/projects/{project}/").status_code == 404


ALTERATIONS = {
    "renamed": (lambda config: config.replace('name="answer"', 'name="verdict"'), {"verdict": "left"}),
    "no aliases": (
        lambda config: config.replace(
            'value="$choices_0" choice="single-radio" showInline="true"/>',
            '><Choice value="Left"/><Choice value="Right"/></Choices>',
        ),
        {"answer": "Left"},
    ),
    "swapped": (
        lambda config: config.replace("$left", "$@").replace("$right", "$left").replace("$@", "$right"),
        {"answer": "left"},
    ),
}


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_a_changed_config_is_repaired_and_its_answers_wait_for_the_admin(scene, alteration):
    (alter, choices), loop = ALTERATIONS[alteration], Loop(scene.workspace)
    loop.turn()
    edit_project(scene, label_config=alter(config_of(scene)))
    scene.ann.annotate(scene.task(), **choices)
    while not scene.waiting():  # By a poll, long before the next audit.
        loop.turn()
        assert scene.ledger() == []
    assert without_former_controls(config_of(scene)) == labeling_config()
    scene.ann.annotate(scene.task(), answer="neither")
    scene.turn()
    (group,) = scene.waiting()
    assert ("swapped" if alteration == "swapped" else "cannot be read with certainty") in str(group)
    assert scene.standing() == ["neither"]
    decide(scene.workspace, scene.study, group.number, accepted=True)
    scene.turn()
    assert (scene.standing(), scene.waiting()) == (["left", "neither"], [])


def test_a_config_beyond_repair_gets_a_new_project(scene):
    project = scene.project
    config = '<View><Text name="t" value="$anchor"/><Rating name="stars" toName="t"/></View>'
    edit_project(scene, label_config=config)
    result = [{"from_name": "stars", "to_name": "t", "type": "rating", "value": {"rating": 3}}]
    scene.ann.call("POST", f"/api/tasks/{scene.task()['id']}/annotations/", json={"result": result})
    scene.turn()
    scene.turn()
    assert scene.project != project
    assert [group.unread for group in scene.waiting()] == [1]
    scene.ann.annotate(scene.task(), answer="right")
    scene.turn()
    assert scene.standing() == ["right"]


@pytest.mark.parametrize("path", ["/api/organizations/1/memberships/{}/", "/api/users/{}/"])
def test_someone_who_is_removed_or_deleted_stays_the_same_excluded_person(scene, path):
    for answer in ("left", "right"):
        scene.ann.annotate(task := scene.task(), answer=answer)
    scene.turn()
    set_excluded(scene.workspace, scene.study, scene.ann.email, True)
    scene.owner.delete(
        path.format(scene.ann.call("GET", "/api/current-user/whoami").json()["id"])
    ).raise_for_status()
    scene.owner.patch(f"/api/tasks/{task['id']}/", json={"meta": {"seen": True}}).raise_for_status()
    scene.turn()
    scene.turn()
    people = study_status(scene.workspace, scene.study).annotators
    assert [(person.name, person.excluded) for person in people] == [(scene.ann.email, True)]
    assert (scene.ledger(), scene.waiting()) == (["left", "right"], [])


@pytest.mark.parametrize(
    ("accepted", "standing"), [(True, ["left", "neither"]), (False, ["neither", "right"])]
)
def test_an_earlier_export_overwrites_nothing_when_it_is_imported(scene, accepted, standing):
    corrected = scene.ann.annotate(scene.task(), answer="left")
    scene.ann.annotate(scene.task(), answer="neither")
    export = scene.ann.call("GET", f"/api/projects/{scene.project}/export?exportType=JSON").json()
    scene.ann.call(
        "PATCH", f"/api/annotations/{corrected}/", json={"result": scene.ann.result(answer="right")}
    )
    scene.turn()
    tasks = [task | {"predictions": []} for task in export]
    scene.join().call("POST", f"/api/projects/{scene.project}/import", json=tasks)
    scene.turn()
    scene.turn()
    (group,) = scene.waiting()
    assert str(group).startswith(f"1 of {scene.ann.email}'s answers came from an imported file")
    assert scene.standing() == ["neither", "right"]
    decide(scene.workspace, scene.study, group.number, accepted)
    scene.turn()
    scene.turn()
    assert (scene.standing(), scene.waiting()) == (standing, [])
