"""The links that annotators are sent. Making them needs no call to Label Studio."""

from dataclasses import dataclass
from urllib.parse import quote

from sqlalchemy import select

from annotator.installation.health import health_of, label_studio_part
from annotator.store.enums import ProjectState
from annotator.store.operations import Project
from annotator.store.studies import Study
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
    names: dict[int | None, str] = {aspect.id: aspect.name for aspect in study.aspects}
    base, links = health.details["url"], []
    active = select(Project).filter_by(
        study_id=study.id, label_studio_id=study.label_studio_id, state=ProjectState.ACTIVE
    )
    with workspace.read() as session:
        for project in session.scalars(active.order_by(Project.aspect_id)):
            stream = f"/projects/{project.remote_id}/data?labeling=1"
            invitation = f"{base}{health.details['invitation']}&next={quote(stream)}"
            links.append(Links(names.get(project.aspect_id, "all aspects"), invitation, base + stream))
    return links
