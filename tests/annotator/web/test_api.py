import pytest
from sqlalchemy import select

from annotator.installation.access import issue_token
from annotator.store.ledger import Judgment
from annotator.store.studies import Annotator
from annotator.study.records.studies import pause_aspect

API = "/api/v1/studies/planted"


class Program:
    def __init__(self, app, token):
        self.client, self.headers = app.test_client(), {"Authorization": f"Bearer {token}"}

    def next(self, aspect="colour"):
        return self.client.get(f"{API}/aspects/{aspect}/next", headers=self.headers)

    def answer(self, question, **body):
        return self.client.put(f"{API}/questions/{question}/answer", json=body, headers=self.headers)


@pytest.fixture
def ann(app, workspace, study):
    return Program(app, issue_token(workspace, "ann"))


def ledger(workspace):
    query = select(Annotator.name, Judgment.answer, Judgment.seconds).join_from(Judgment, Annotator)
    with workspace.read() as session:
        return session.execute(query.order_by(Judgment.id)).all()


def test_a_question_has_three_texts_and_says_nothing_of_its_purpose(ann):
    question = ann.next().json
    assert question.keys() == {"id", "aspect", "description", "guidelines", "anchor", "left", "right"}
    assert len({question[side]["text"] for side in ("anchor", "left", "right")}) == 3


def test_a_question_stays_until_it_is_answered_and_is_nobody_elses(app, workspace, ann):
    first = ann.next().json["id"]
    assert ann.next().json["id"] == first
    assert Program(app, issue_token(workspace, "bob")).next().json["id"] != first
    ann.answer(first, answer="tie")
    assert ann.next().json["id"] != first


def test_repeating_an_answer_adds_nothing_and_changing_it_is_an_edit(workspace, ann):
    question = ann.next().json["id"]
    changed = [
        ann.answer(question, answer=word, seconds=2).json["changed"] for word in ("left", "left", "skip")
    ]
    assert changed == [True, False, True]
    assert ledger(workspace) == [("ann", "left", 2), ("ann", "skip", 2)]


def test_a_token_cannot_answer_as_someone_else(workspace, ann):
    ann.answer(ann.next().json["id"], answer="right", annotator="bob")
    assert ledger(workspace) == [("ann", "right", None)]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "answer"),
        ({"answer": "up"}, "'both', 'neither', 'tie' or 'skip'"),
        ({"answer": "left", "seconds": -1}, "seconds"),
    ],
)
def test_a_bad_answer_is_refused_with_the_cause(workspace, ann, body, cause):
    response = ann.answer(ann.next().json["id"], **body)
    assert response.status_code == 400
    assert cause in response.json["error"]
    assert ledger(workspace) == []


def test_unknown_things_and_paused_aspects_get_json_errors(workspace, study, ann):
    assert ann.next("taste").status_code == ann.answer("q0", answer="left").status_code == 404
    pause_aspect(workspace, study, study.aspects[0], True)
    assert ann.next().status_code == 409
    assert "not asking" in ann.next().json["error"]


def test_an_admins_token_does_not_answer_and_a_replaced_token_stops_working(app, workspace, ann):
    assert Program(app, issue_token(workspace, None)).next().status_code == 403
    issue_token(workspace, "ann")
    assert ann.next().status_code == 401
