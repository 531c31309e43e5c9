"""Retraining, comparing, releasing and rolling back."""

from flask import Blueprint, Response, flash, render_template, request
from flask.typing import ResponseReturnValue

from annotator.installation.job_requests import request_export, request_reading, request_retrain
from annotator.installation.jobs import recent_jobs
from annotator.store.enums import JobState
from annotator.study.exchange.release_files import RELEASE_FILES, kept_releases
from annotator.study.explore.comparison import compare_versions, unread_versions
from annotator.study.progress.status import gain_warning
from annotator.study.records.history import kept_versions
from annotator.study.records.versions import (
    KEPT_AGE,
    KEPT_TRUNKS,
    KEPT_VERSIONS,
    find_release,
    lift_rollback,
    roll_back,
)
from annotator.study.training.schedule import deep_minutes
from annotator.web.context import study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.files import RELEASE_FILE_ROUTE, send_release_file
from annotator.web.returning import back
from trainer.encoders import ENCODERS
from trainer.errors import NotFoundError

LISTED_JOBS = 2

blueprint = Blueprint("versions", __name__, url_prefix="/studies/<name>")


@blueprint.get("/versions")
def index(name: str) -> str:
    study = study_named(name)
    return render_template(
        "study/versions.html",
        study=study,
        versions=kept_versions(workspace(), study),
        releases=kept_releases(workspace(), study),
        jobs=recent_jobs(workspace(), study, LISTED_JOBS),
        encoders=ENCODERS,
        files=RELEASE_FILES,
        minutes=deep_minutes(workspace(), study),
        kept={"versions": KEPT_VERSIONS, "trunks": KEPT_TRUNKS, "minutes": KEPT_AGE.total_seconds() / 60},
    )


@blueprint.get("/versions/compare")
def compare(name: str) -> str:
    study, comparisons, unread = study_named(name), None, []
    versions = kept_versions(workspace(), study)
    first, second = (versions.get(request.args.get(side, 0, type=int)) for side in ("first", "second"))
    with shown_on_page():
        if not (first and second):
            raise NotFoundError("One of those versions is no longer kept. Choose two others.")
        unread = unread_versions(workspace(), study, (first.version, second.version))
        comparisons = compare_versions(workspace(), study, (first.version, second.version))
    return render_template(
        "study/compare.html",
        study=study,
        versions=versions,
        pair=(first, second),
        comparisons=comparisons,
        unread=unread,
    )


@blueprint.post("/versions/<int(max=2147483647):number>/read")
def read(name: str, number: int) -> ResponseReturnValue:
    request_reading(workspace(), study_named(name), number)
    return back(f"Version {number} is reading the documents. Compare it again when that job is done.")


@blueprint.post("/retrain")
def retrain(name: str) -> ResponseReturnValue:
    deep, encoder = request.form.get("depth") != "fast", request.form.get("encoder", "")
    job = request_retrain(workspace(), study_named(name), deep, encoder, "publish" in request.form)
    if job.state == JobState.RUNNING:
        return back("A deep retrain is already running, so no second one was queued.")
    return back(f"A {'deep retrain' if deep else 'fast refit'} is queued.")


@blueprint.post("/export")
def export(name: str) -> ResponseReturnValue:
    number, file = request.args.get("release", type=int), request.form.get("file", "encoders.zip")
    study = study_named(name)
    release = find_release(
        workspace(), study, request_export(workspace(), study, number, file).options["release"]
    )
    if warning := gain_warning(workspace(), study, release.version):
        flash(warning, "problem")
    return back(f"Release {release.number} is made. Its link appears here once it is packed.")


@blueprint.get(f"/{RELEASE_FILE_ROUTE}")
def download(name: str, number: int, file: str) -> Response:
    return send_release_file(study_named(name), number, file)


@blueprint.post("/versions/<int(max=2147483647):number>/roll-back")
def rollback(name: str, number: int) -> ResponseReturnValue:
    roll_back(workspace(), study_named(name), number)
    return back(f"Rolled back to version {number}.")


@blueprint.post("/versions/lift-rollback")
def lift(name: str) -> ResponseReturnValue:
    lift_rollback(workspace(), study_named(name))
    return back("The rollback is lifted, and the study learns again.")
