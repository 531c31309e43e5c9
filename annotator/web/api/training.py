"""Retrains, and the jobs that do them."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from annotator.installation import jobs
from annotator.installation.job_requests import request_retrain
from annotator.store.enums import JobKind, JobState
from annotator.web.api.operations import Body, Text, operation
from annotator.web.context import study_named, workspace


class Retrain(Body):
    deep: bool
    encoder: Text = Field("", description="For a deep retrain. By default, the live one.")
    publish: bool = Field(False, description="Go live whatever the checks say.")


class Job(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: JobKind
    options: dict[str, str | int | bool]
    state: JobState
    progress: float
    message: str
    created_at: datetime


@operation("POST studies/<name>/retrains", Job, status=202)
def retrain(name: str, json: Retrain) -> tuple[Job, int]:
    """Queue a fast refit or a deep retrain."""
    return Job.model_validate(request_retrain(workspace(), study_named(name), **json.model_dump())), 202


@operation("GET studies/<name>/jobs/<int:job_id>", Job)
def show_job(name: str, job_id: int) -> Job:
    """A job's progress, outcome or error."""
    return Job.model_validate(jobs.find_job(workspace(), study_named(name), job_id))


@operation("POST studies/<name>/jobs/<int:job_id>/cancel", Job)
def cancel_job(name: str, job_id: int) -> Job:
    """A running job stops at its next step."""
    jobs.cancel_job(workspace(), jobs.find_job(workspace(), study_named(name), job_id))
    return show_job(name, job_id)
