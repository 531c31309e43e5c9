"""An annotator's program takes the next question, and gives its answer."""

from typing import Literal

from flask import g
from pydantic import BaseModel, Field

from annotator.store.enums import TokenRole
from annotator.study.questions.serving import next_question, submit_answer
from annotator.study.records.studies import find_aspect
from annotator.web.api.operations import Body, operation
from annotator.web.context import study_named, workspace

Choice = Literal["left", "right", "both", "neither", "tie", "skip"]


class Shown(BaseModel):
    id: str
    text: str


class Task(BaseModel):
    id: str
    aspect: str
    description: str
    guidelines: str
    anchor: Shown
    left: Shown
    right: Shown


class Answer(Body):
    answer: Choice
    seconds: float | None = Field(None, ge=0)


class Recorded(BaseModel):
    changed: bool


@operation("GET studies/<name>/aspects/<aspect>/next", Task, (TokenRole.ANNOTATOR,))
def next_task(name: str, aspect: str) -> Task:
    """The same question until it is answered, and never another annotator's."""
    study = study_named(name)
    served = next_question(workspace(), study, find_aspect(study, aspect), g.bearer.annotator)
    anchor, left, right = (
        Shown(id=side.key, text=side.text) for side in (served.anchor, served.left, served.right)
    )
    wording = served.aspect.wording
    return Task(
        id=served.id,
        aspect=served.aspect.name,
        description=wording.description,
        guidelines=wording.guidelines,
        anchor=anchor,
        left=left,
        right=right,
    )


@operation("PUT studies/<name>/questions/<question_id>/answer", Recorded, (TokenRole.ANNOTATOR,))
def answer_task(name: str, question_id: str, json: Answer) -> Recorded:
    """Sending it again changes nothing. Sending another answer is an edit."""
    study, annotator = study_named(name), g.bearer.annotator
    return Recorded(
        changed=submit_answer(workspace(), study, question_id, annotator, json.answer, json.seconds)
    )
