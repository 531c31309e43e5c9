"""Watching, cancelling and retrying jobs."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from annotator.installation.job_requests import retry_job
from annotator.installation.jobs import cancel_job, find_job, recent_jobs
from annotator.web.context import study_named, workspace
from annotator.web.returning import back

LISTED_JOBS = 50

blueprint = Blueprint("jobs", __name__, url_prefix="/studies/<name>/jobs")


@blueprint.get("")
def index(name: str) -> str:
    study = study_named(name)
    return render_template("study/jobs.html", study=study, jobs=recent_jobs(workspace(), study, LISTED_JOBS))


@blueprint.post("/<int:job_id>/cancel")
def cancel(name: str, job_id: int) -> ResponseReturnValue:
    cancel_job(workspace(), find_job(workspace(), study_named(name), job_id))
    return back("The job is being cancelled.")


@blueprint.post("/<int:job_id>/retry")
def retry(name: str, job_id: int) -> ResponseReturnValue:
    study = study_named(name)
    retry_job(workspace(), study, find_job(workspace(), study, job_id))
    return back("The job is queued again.")
