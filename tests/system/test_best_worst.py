"""The first release could ask best-worst screens, and Label Studio still holds their projects."""

from itertools import combinations

import pytest
from sqlalchemy import select

from annotator.labelstudio.client import Client, NewTask
from annotator.labelstudio.connection import Connection
from annotator.store.enums import Channel, DocumentRole, Layout, OfferState, Purpose
from annotator.store.ledger import Question, Screen
from annotator.store.operations import Offer, Project
from annotator.store.studies import Document
from annotator.study.records.screens import new_question_key

pytestmark = pytest.mark.servers

OPTIONS = "".join(f'<Choice value="Text {number + 1}" alias="c{number}"/>' for number in range(4))
CONFIG = f"""<View><Text name="anchor" value="$anchor"/>
<Choices name="most" toName="anchor">{OPTIONS}</Choices>
<Choices name="least" toName="anchor">{OPTIONS}</Choices></View>"""
MARKER = "Managed by Aspectwise (0123456789abcdef)."


def old_project(workspace, study):
    """With two tasks, as the migration leaves them. Returns its id in Label Studio."""
    client, aspect = Client(Connection.from_settings(workspace.settings)), study.aspects[0]
    remote_id = client.create_project("planted: colour", MARKER, CONFIG, "")
    own = {"study_id": study.id, "aspect_id": aspect.id}
    with workspace.write(study) as session:
        session.add(project := Project(**own, remote_id=remote_id, marker=MARKER))
        ids = session.scalars(select(Document.id).filter_by(role=DocumentRole.POOL).limit(5)).all()
        asked = {"aspect_id": aspect.id, "wording_id": aspect.wording.id, "purpose": Purpose.RANDOM}
        for _ in range(2):
            questions = [
                Question(key=new_question_key(), anchor_id=ids[0], left_id=left, right_id=right, **asked)
                for left, right in combinations(ids[1:], 2)
            ]
            shown = {"documents": ids, "highlights": None}
            screen = Screen(study_id=study.id, layout=Layout.BEST_WORST, shown=shown, questions=questions)
            (task_id,) = client.add_tasks(
                remote_id, [NewTask({"screen": questions[0].key, "anchor": "A"}, 1, {})]
            )
            where = {"channel": Channel.LABEL_STUDIO, "project_id": project.id, "task_id": task_id}
            session.add(Offer(screen=screen, state=OfferState.STALE, batch=1, **own, **where))
    return remote_id


def test_answers_to_best_worst_tasks_are_collected_and_kept_and_the_rest_are_replaced(their_scene):
    scene = their_scene
    project = old_project(scene.workspace, scene.study)
    scene.ann.annotate(scene.ann.next_task(project), most="c0", least="c3")
    scene.turn()
    scene.turn()
    assert scene.ledger() == ["left"] * 5
    scene.ann.annotate(scene.ann.next_task(project), answer="both")
    scene.turn()
    assert scene.ledger() == [*["left"] * 5, "both"]
