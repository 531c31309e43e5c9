"""The links that annotators are sent. Making them needs no call to Label Studio."""

from dataclasses import dataclass
from urllib.parse import quote

from sqlalchemy import select

from annotator.installation.health import health_of, label_studio_part
from annotator.labelstudio.invitations import invitation_token
from annotator.store.enums import ProjectState
from annotator.store.operations import Project
from annotator.store.studies import Study
from annotator.study.records.screens import streams
from annotator.workspace import Workspace


@dataclass(frozen=True)
class Links:
    aspect: str
    invitation: str
    """Signs a new annotator up, and lands on a task."""
    tasks: str
    """For an annotator who has an account."""


def annotator_links(workspace: Workspace, study: Study) -> list[Links]:
    """Empty until a worker has made the study's projects."""
    health = health_of(workspace).get(label_studio_part(study.label_studio_id))
    if not health or "invitation" not in health.details:
        return []
    base, sign_up = health.details["url"], health.details["invitation"]
    if health.details.get("fenced"):
        sign_up = f"/user/signup/?token={invitation_token(workspace, study)}"
    ready = select(Project.aspect_id, Project.remote_id).filter_by(
        study_id=study.id, label_studio_id=study.label_studio_id, state=ProjectState.ACTIVE
    )
    with workspace.read() as session:
        projects = dict(session.execute(ready.where(Project.config != "").order_by(Project.id)).all())
    links = []
    for stream in streams(study):
        if project := projects.get(stream.aspect_id):
            path = f"/projects/{project}/data?labeling=1"
            name = stream.aspects[0].name if stream.aspect_id else "all aspects"
            links.append(Links(name, f"{base}{sign_up}&next={quote(path)}", base + path))
    return links
