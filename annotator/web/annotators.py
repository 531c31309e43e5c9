"""Inviting annotators, reviewing their judgments, and moving judgments in and out as files."""

from functools import partial

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.installation.uploads import received
from annotator.labelstudio import invitations
from annotator.labelstudio.errors import LabelStudioError
from annotator.store.studies import Study
from annotator.study.exchange.judgment_export import export_judgments
from annotator.study.exchange.judgment_import import import_judgments
from annotator.study.explore.review import disagreements, latest_judgments
from annotator.study.progress.landing import invited_name, landing_token
from annotator.study.progress.status import study_status
from annotator.study.records.annotators import set_excluded
from annotator.study.records.held_changes import decide
from annotator.web.context import chosen_aspect, page_span, study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.files import download, send_triplets, sent_files
from annotator.web.returning import back
from trainer.errors import ConflictError, NotFoundError

blueprint = Blueprint("annotators", __name__, url_prefix="/studies/<name>")


@blueprint.get("/annotators")
def index(name: str) -> str:
    study, invited = study_named(name), None
    if email := request.args.get("invite"):
        with shown_on_page():
            invited = invited_name(email)
    try:
        accounts = invitations.study_accounts(workspace(), study)
    except (ConflictError, LabelStudioError):  # The page says why.
        accounts = None
    shown = {"status": study_status(workspace(), study), "invited": invited, "accounts": accounts}
    return render_template("study/annotators.html", study=study, **shown)


@blueprint.get("/annotators/review")
def review(name: str) -> str:
    study, annotator = study_named(name), request.args.get("annotator", "")
    found = next((a for a in study_status(workspace(), study).annotators if a.name == annotator), None)
    if not found:
        raise NotFoundError(f"{annotator!r} has no judgments in this study.")
    if request.args.get("order") == "disputed":
        judgments = disagreements(workspace(), study, study.aspects, annotator, *page_span())
    else:
        judgments = latest_judgments(workspace(), study, annotator, *page_span())
    return render_template("study/review.html", study=study, annotator=found, judgments=judgments)


@blueprint.post("/annotators/exclude")
def exclude(name: str) -> ResponseReturnValue:
    annotator, excluded = request.args.get("annotator", ""), request.form.get("excluded") == "yes"
    set_excluded(workspace(), study_named(name), annotator, excluded)
    return back(f"The study {'no longer learns' if excluded else 'learns again'} from {annotator}.")


@blueprint.post("/changes/<int:number>")
def decide_changes(name: str, number: int) -> ResponseReturnValue:
    accepted = request.form.get("accepted") == "yes"
    decide(workspace(), study_named(name), number, accepted)
    return back("The changes are in the ledger." if accepted else "The judgments stay as they were.")


@blueprint.post("/annotators/revoke")
def revoke(name: str) -> ResponseReturnValue:
    invitations.withdraw_links(workspace(), study_named(name))
    return back("The earlier links no longer work. Send the new ones.")


@blueprint.post("/annotators/access")
def set_access(name: str) -> ResponseReturnValue:
    email, allowed = request.args.get("email", ""), request.form.get("allowed") == "yes"
    invitations.set_access(workspace(), study_named(name), email, allowed)
    return back(f"{email} can {'again' if allowed else 'no longer'} see or answer this study's questions.")


@blueprint.post("/annotators/password")
def reset_password(name: str) -> str:
    study, email = study_named(name), request.form.get("email", "")
    link = invitations.password_link(workspace(), study, email)
    return render_template("study/password_link.html", study=study, email=email, link=link)


@blueprint.post("/judgments")
def import_file(name: str) -> ResponseReturnValue:
    with received(workspace(), sent_files()) as path:
        return back(
            str(import_judgments(workspace(), study_named(name), path, request.form.get("aspect", "")))
        )


@blueprint.get("/judgments.<any(csv, jsonl):suffix>")
def export_file(name: str, suffix: str) -> Response:
    study = study_named(name)
    write = partial(
        export_judgments, workspace(), study, model_labelled=request.args.get("model_labelled") == "true"
    )
    return download(f"{study.name}-judgments.{suffix}", write)


@blueprint.get("/triplets.jsonl")
def triplets_file(name: str) -> Response:
    study = study_named(name)
    return send_triplets(study, chosen_aspect(study))


@blueprint.app_template_global()
def landing_link(study: Study, annotator: str | None = None) -> str:
    path = url_for("landing.show", study_id=study.id, token=landing_token(workspace(), study, annotator))
    return (workspace().settings.public_url or request.host_url).rstrip("/") + path
