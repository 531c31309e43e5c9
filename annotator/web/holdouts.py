"""Bringing a test set, and reading its scores."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from annotator.installation.uploads import received
from annotator.study.records.browsing import sample_columns
from annotator.study.records.history import kept_versions
from annotator.study.records.holdout_scores import holdout_result
from annotator.study.records.holdouts import hold_out_column, hold_out_file, remove_holdout
from annotator.web.context import chosen_aspect, study_named, workspace
from annotator.web.files import sent_files
from annotator.web.returning import back

blueprint = Blueprint("holdouts", __name__, url_prefix="/studies/<name>/test-set")


@blueprint.get("")
def index(name: str) -> str:
    study = study_named(name)
    aspect = chosen_aspect(study)
    with workspace().read() as session:
        result = holdout_result(session, aspect)
    return render_template(
        "study/holdout.html",
        study=study,
        aspect=aspect,
        result=result,
        versions=kept_versions(workspace(), study),
        columns=sample_columns(workspace(), study),
    )


@blueprint.post("")
def bring(name: str) -> ResponseReturnValue:
    study, column = study_named(name), request.form.get("column", "")
    if request.files:
        with received(workspace(), sent_files()) as path:
            kept = hold_out_file(workspace(), study, chosen_aspect(study), path, column.strip())
    else:
        kept = hold_out_column(workspace(), study, chosen_aspect(study), column)
    return back(f"{kept} Its scores appear here.")


@blueprint.post("/remove")
def remove(name: str) -> ResponseReturnValue:
    study = study_named(name)
    remove_holdout(workspace(), study, chosen_aspect(study))
    return back("The test set is removed.")
