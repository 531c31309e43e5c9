"""The task API: an annotator's program takes the next question, and gives its answer."""

from typing import Any

from flask import Blueprint, g, request
from pydantic import BaseModel, Field
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from annotator.store.studies import Annotator
from annotator.study.access import bearer_of
from annotator.study.serving import next_question, submit_answer
from annotator.study.studies import find_aspect
from annotator.web.context import study_named, workspace

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")


class AnswerBody(BaseModel):
    answer: str
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)


@blueprint.before_request
def require_token() -> None:
    token = request.authorization.token if request.authorization else None
    g.bearer = token and bearer_of(workspace(), token)
    if not g.bearer:
        message = "Send a token from `aspectwise token` in the header Authorization: Bearer TOKEN."
        raise Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))


@blueprint.get("/studies/<name>/aspects/<aspect>/next")
def question(name: str, aspect: str) -> dict[str, Any]:
    study = study_named(name)
    posed = next_question(workspace(), study, find_aspect(study, aspect), _annotator())
    sides = {"anchor": posed.anchor, "left": posed.left, "right": posed.right}
    return {
        "id": posed.id,
        "aspect": posed.aspect.name,
        "description": posed.aspect.description,
        "guidelines": posed.aspect.wording.guidelines,
    } | {side: {"id": document.key, "text": document.text} for side, document in sides.items()}


@blueprint.put("/studies/<name>/questions/<question_id>/answer")
def answer(name: str, question_id: str) -> dict[str, bool]:
    body = AnswerBody.model_validate_json(request.get_data())
    return {
        "changed": submit_answer(
            workspace(), study_named(name), question_id, _annotator(), body.answer, body.seconds
        )
    }


def _annotator() -> Annotator:
    if g.bearer.annotator is None:
        raise Forbidden("Questions are answered with an annotator's token.")
    return g.bearer.annotator
