"""Gold questions: marking them among the judgments, and listing them."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from annotator.study.explore.review import latest_judgments
from annotator.study.records.gold import gold_questions, mark_gold, unmark_gold
from annotator.web.context import page_span, study_named, workspace
from annotator.web.returning import back

blueprint = Blueprint("gold", __name__, url_prefix="/studies/<name>/gold")


@blueprint.get("")
def index(name: str) -> str:
    study = study_named(name)
    with workspace().read() as session:
        marked = gold_questions(session, study)
    judgments = latest_judgments(workspace(), study, None, *page_span())
    return render_template("study/gold.html", study=study, marked=marked, judgments=judgments)


@blueprint.post("")
def mark(name: str) -> ResponseReturnValue:
    question, answer, reason = (request.form.get(field, "") for field in ("question", "answer", "reason"))
    mark_gold(workspace(), study_named(name), question, answer, reason)
    return back("The question is gold.")


@blueprint.post("/unmark")
def unmark(name: str) -> ResponseReturnValue:
    unmark_gold(workspace(), study_named(name), request.form.get("question", ""))
    return back("The question is no longer gold.")
