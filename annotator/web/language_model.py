"""The study's language model: connecting it, trying it, and how it stands with people."""

from dataclasses import fields

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from annotator.store.enums import ModelState
from annotator.store.language_models import LanguageModel
from annotator.store.studies import Study
from annotator.study.language_model import connection
from annotator.study.language_model.naming import suggest_name
from annotator.study.language_model.standing import disagreements, standing_of
from annotator.web.context import chosen_aspect, chosen_version, page_span, study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.groups import shown_clustering
from annotator.web.returning import back
from trainer.errors import AspectwiseError

SWITCHED = {
    ModelState.TRYING: "It is answering questions that people have judged. Nothing is learned from these.",
    ModelState.ANSWERING: "It is started, in each aspect in which it agrees with people.",
    ModelState.OFF: "It is stopped. The replies to requests that are on their way are still recorded.",
}

blueprint = Blueprint("language_model", __name__, url_prefix="/studies/<name>/language-model")


@blueprint.route("", methods=["GET", "POST"])
def index(name: str) -> ResponseReturnValue:
    study = study_named(name)
    if request.method == "POST":
        form = request.form
        caps = connection.Caps(*(form.get(field.name, 0, type=int) for field in fields(connection.Caps)))
        key = "" if "no_key" in form else form.get("key") or None
        with shown_on_page():
            connection.connect(workspace(), study, form.get("url", ""), form.get("model", ""), key, caps)
            return back("The connection is saved.")
    standing, aspect = standing_of(workspace(), study), chosen_aspect(study)
    return render_template(
        "study/language_model.html",
        study=study,
        aspect=aspect,
        standing=standing,
        caps=standing.connected.caps if standing.connected else connection.Caps(),
        disagreements=disagreements(workspace(), study, aspect, *page_span()) if standing.connected else [],
    )


@blueprint.post("/state")
def switch(name: str) -> ResponseReturnValue:
    state = next((state for state in ModelState if state == request.form.get("state")), ModelState.OFF)
    connection.switch(workspace(), study_named(name), state)
    return back(SWITCHED[state])


@blueprint.post("/disconnect")
def disconnect(name: str) -> ResponseReturnValue:
    connection.disconnect(workspace(), study_named(name))
    return back("It is disconnected, and its key is erased. Its answers count until you exclude it.")


@blueprint.post("/group-name")
def group_name(name: str) -> dict[str, str]:
    """For the Clusters page's script."""
    study = study_named(name)
    try:
        aspect, version = chosen_aspect(study), chosen_version(study)
        clustering = shown_clustering(study, version, aspect)
        if not clustering.is_kept and version.number != request.args.get("version", type=int):
            return {"error": "The model has moved on, and has other clusters now. Reload the page."}
        return {
            "name": suggest_name(
                workspace(), study, aspect, clustering, request.form.get("number", 0, type=int)
            )
        }
    except AspectwiseError as error:
        return {"error": str(error)}


@blueprint.app_template_global()
def language_model_of(study: Study) -> LanguageModel | None:
    with workspace().read() as session:
        return session.get(LanguageModel, study.id)
