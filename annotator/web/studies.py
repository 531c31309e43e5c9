"""The admin pages."""

from flask import Blueprint, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from annotator.labelstudio.links import annotator_links
from annotator.study.health import health_of, learning_part, problems
from annotator.study.jobs import cancel_job, find_job, recent_jobs, request_job
from annotator.study.status import study_status
from annotator.study.studies import list_studies
from annotator.study.versions import find_release, list_releases, make_release
from annotator.web.context import study_named, workspace
from trainer.errors import NotFoundError

blueprint = Blueprint("studies", __name__)


@blueprint.get("/")
def index() -> str:
    statuses = [study_status(workspace(), study) for study in list_studies(workspace())]
    return render_template("studies.html", statuses=statuses, problems=problems(workspace()))


@blueprint.get("/studies/<name>")
def show(name: str) -> str:
    study = study_named(name)
    with workspace().read() as session:
        releases = [
            r for r in list_releases(session, study) if workspace().files(study).download(r.number).exists()
        ]
    loop = health_of(workspace()).get(learning_part(study.id))
    return render_template(
        "study.html",
        status=study_status(workspace(), study),
        links=annotator_links(workspace(), study),
        jobs=recent_jobs(workspace(), study),
        releases=releases,
        problems=problems(workspace()) | {"Learning": loop.problem if loop else ""},
    )


@blueprint.post("/studies/<name>/retrain")
def retrain(name: str) -> ResponseReturnValue:
    request_job(workspace(), study_named(name), "refit" if request.form.get("depth") == "fast" else "deep")
    return redirect(url_for(".show", name=name))


@blueprint.post("/studies/<name>/export")
def export(name: str) -> ResponseReturnValue:
    study = study_named(name)
    request_job(workspace(), study, "export", release=make_release(workspace(), study).number)
    return redirect(url_for(".show", name=name))


@blueprint.post("/studies/<name>/jobs/<int:job_id>/cancel")
def cancel(name: str, job_id: int) -> ResponseReturnValue:
    cancel_job(workspace(), find_job(workspace(), study_named(name), job_id))
    return redirect(url_for(".show", name=name))


@blueprint.get("/studies/<name>/releases/<int:number>.zip")
def download(name: str, number: int) -> ResponseReturnValue:
    study = study_named(name)
    path = workspace().files(study).download(find_release(workspace(), study, number).number)
    if not path.exists():
        raise NotFoundError(f"Release {number} has not been packed yet.")
    return send_file(path, as_attachment=True, download_name=f"{study.name}-release-{number}.zip")
