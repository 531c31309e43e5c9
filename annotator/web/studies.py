"""The list of studies, a study's overview, and its settings."""

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.installation.jobs import recent_jobs
from annotator.installation.study_problems import checked_status
from annotator.installation.uploads import received
from annotator.labelstudio.connecting import connect_study, disconnect_study, own_label_studio
from annotator.labelstudio.links import annotator_links
from annotator.study.exchange.backups import lacking_models, restore
from annotator.study.exchange.release_files import kept_releases, lost_releases
from annotator.study.records.documents import find_documents
from annotator.study.records.measurements import progress_of
from annotator.study.records.screens import SCREENS
from annotator.study.records.studies import archive_study, delete_study, list_studies, set_screen
from annotator.study.records.versions import live_version
from annotator.web.context import study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.files import send_backup, sent_files
from annotator.web.returning import back
from trainer.errors import InputError

OVERVIEW_JOBS = 4

blueprint = Blueprint("studies", __name__)


@blueprint.get("/")
def index() -> str:
    statuses = [checked_status(workspace(), study) for study in list_studies(workspace())]
    return render_template("studies.html", statuses=statuses)


@blueprint.get("/studies/<name>")
def show(name: str) -> str:
    study = study_named(name)
    with workspace().read() as session:
        version = live_version(session, study)
        measured = {aspect.name: progress_of(session, aspect, version) for aspect in study.aspects}
        examples = (example for found in measured.values() if found for example in found.examples)
        keys = [key for example in examples for key in (example.query, *example.before, *example.after)]
        documents = {
            document.key: document for document in find_documents(session, study, keys, or_fewer=True)
        }
    return render_template(
        "study/overview.html",
        study=study,
        status=checked_status(workspace(), study),
        measured=measured,
        documents=documents,
        links=annotator_links(workspace(), study),
        jobs=recent_jobs(workspace(), study, OVERVIEW_JOBS),
        releases=kept_releases(workspace(), study),
    )


@blueprint.route("/studies/<name>/settings", methods=["GET", "POST"])
def settings(name: str) -> ResponseReturnValue:
    study = study_named(name)
    if request.method == "POST":
        with shown_on_page():
            set_screen(workspace(), study, request.form.get("screen", ""), "highlight" in request.form)
            return back("Saved. Annotators get the new screen from their next question on.")
    label_studio = own_label_studio(workspace(), study)
    lost = lost_releases(workspace(), study)
    return render_template(
        "study/settings.html", study=study, screens=SCREENS, label_studio=label_studio, lost=lost
    )


@blueprint.post("/studies/<name>/connect")
def connect(name: str) -> ResponseReturnValue:
    connect_study(workspace(), study_named(name), request.form.get("url", ""), request.form.get("token", ""))
    return back("Connected. Send annotators the new invitations.")


@blueprint.post("/studies/<name>/disconnect")
def disconnect(name: str) -> ResponseReturnValue:
    disconnect_study(workspace(), study_named(name))
    return back("The study uses the installation's Label Studio again.")


@blueprint.get("/studies/<name>/backup.zip")
def backup(name: str) -> Response:
    return send_backup(study_named(name))


@blueprint.post("/restore")
def restore_backup() -> ResponseReturnValue:
    with received(workspace(), sent_files()) as path:
        study = restore(workspace(), path, request.form.get("study", "").strip())
    flash("Restored. Its documents are being read again.", "done")
    if lacking := lacking_models(workspace(), study):
        flash(lacking, "problem")
    return redirect(url_for(".show", name=study.name))


@blueprint.post("/studies/<name>/archive")
def archive(name: str) -> ResponseReturnValue:
    archived = request.form.get("archived") == "yes"
    archive_study(workspace(), study_named(name), archived)
    return back("The study is archived." if archived else "The study is asking questions again.")


@blueprint.post("/studies/<name>/delete")
def delete(name: str) -> ResponseReturnValue:
    study = study_named(name)
    if request.form.get("confirmation", "").strip() != study.name:
        raise InputError(f"Nothing was deleted. To delete the study, type its name, {study.name}, exactly.")
    delete_study(workspace(), study)
    flash(f"The study {study.name} is deleted.", "done")
    return redirect(url_for(".index"))
