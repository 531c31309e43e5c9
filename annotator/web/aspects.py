"""Adding, trying, rewording and pausing a study's aspects."""

from collections.abc import Callable

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from annotator.study.explore.descriptions import try_description
from annotator.study.records.browsing import sample_texts
from annotator.study.records.studies import NewAspect, add_aspect, find_aspect, pause_aspect, reword_aspect
from annotator.web.context import study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.returning import back

FIELDS = ("aspect", "description", "guidelines")

blueprint = Blueprint("aspects", __name__, url_prefix="/studies/<name>")


@blueprint.route("/aspects", methods=["GET", "POST"])
def index(name: str) -> ResponseReturnValue:
    study, typed = study_named(name), next(iter(typed_aspects()), NewAspect("", ""))
    if request.method == "POST":
        with shown_on_page():
            if "reword" in request.form:
                aspect = find_aspect(study, typed.name)
                reword_aspect(workspace(), study, aspect, typed.description, typed.guidelines)
                return back(f"Saved the wording of {aspect.name}. Its judgments so far still count.")
            add_aspect(workspace(), study, typed)
            return back(f"Added the aspect {typed.name}.")
    return render_template("study/aspects.html", study=study, typed=typed)


@blueprint.post("/aspects/<aspect>/pause")
def pause(name: str, aspect: str) -> ResponseReturnValue:
    study, paused = study_named(name), request.form.get("paused") == "yes"
    found = find_aspect(study, aspect)
    pause_aspect(workspace(), study, found, paused)
    return back(f"The aspect {found.name} is {'paused' if paused else 'asking questions again'}.")


@blueprint.post("/try")
def try_out(name: str) -> str:
    study = study_named(name)
    return tried_description(lambda: (study.backbone, sample_texts(workspace(), study)))


def typed_aspects() -> list[NewAspect]:
    """The form's aspects, but for those that were left blank."""
    rows = zip(*map(request.form.getlist, FIELDS), strict=False)
    typed = [[cell.replace("\r\n", "\n").strip() for cell in row] for row in rows]
    return [NewAspect(*row) for row in typed if any(row)]


def tried_description(sample: Callable[[], tuple[str, list[str]]]) -> str:
    """The part of a page that shows the form's description at work. `sample` gives a backbone and texts."""
    tried = None
    with shown_on_page():
        tried = try_description(*sample(), request.form.get("description", ""))
    return render_template("parts/tried.html", tried=tried)
