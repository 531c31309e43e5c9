"""One Label Studio project for each stream of screens. We touch only the projects that we made."""

import json
from contextlib import suppress

from sqlalchemy import delete, select, update

from annotator.labelstudio.client import Client, Gone
from annotator.labelstudio.tasks import instruction, labeling_config
from annotator.store.enums import OfferState, ProjectState
from annotator.store.files import new_name
from annotator.store.operations import Offer, Project
from annotator.store.studies import Study
from annotator.study.records.screens import Stream, streams
from annotator.workspace import Workspace


def arrange_projects(
    workspace: Workspace, client: Client, study: Study
) -> list[tuple[Project, Stream | None]]:
    """Every project that may hold answers, each with the stream that it is asking now, if any."""
    here = client.connection.id
    wanted = {_shape(study, stream): stream for stream in streams(study) if study.label_studio_id == here}
    living = (
        select(Project)
        .filter_by(study_id=study.id, label_studio_id=here)
        .where(Project.state != ProjectState.LOST)
    )
    with workspace.read() as session:
        projects = list(session.scalars(living))
    for shape in [shape for shape in wanted if shape not in {project.shape for project in projects}]:
        projects.append(_create(workspace, client, study, wanted[shape], shape))
    for project in projects:
        stream = wanted.get(project.shape)
        state, text = (
            (ProjectState.ACTIVE, instruction(stream))
            if stream
            else (ProjectState.CLOSED, project.instruction)
        )
        if (project.state, project.instruction) != (state, text) and is_ours(workspace, client, project):
            client.set_instruction(project.remote_id, text)
            with workspace.write(study) as session:
                session.execute(
                    update(Project).filter_by(id=project.id).values(state=state, instruction=text)
                )
    return [
        (project, wanted.get(project.shape)) for project in projects if project.state != ProjectState.LOST
    ]


def delete_orphaned_projects(workspace: Workspace, client: Client) -> None:
    """Those of deleted studies, so that their texts go too and nobody answers in vain."""
    with workspace.read() as session:
        orphans = session.scalars(
            select(Project).filter_by(study_id=None, label_studio_id=client.connection.id)
        ).all()
    for project in orphans:
        if is_ours(workspace, client, project):
            client.delete_project(project.remote_id)
        with workspace.write() as session:
            session.execute(delete(Project).filter_by(id=project.id))


def is_ours(workspace: Workspace, client: Client, project: Project) -> bool:
    """If the project is gone, or another has its id, it is given up. Its judgments stay in the ledger."""
    with suppress(Gone):
        if project.marker in client.marker_of(project.remote_id):
            return True
    client.invitation_path()  # It raises if the 404 came from something other than Label Studio.
    client.forget()
    project.state = ProjectState.LOST
    with workspace.write() as session:
        session.execute(update(Project).filter_by(id=project.id).values(state=ProjectState.LOST))
        unanswered = update(Offer).filter_by(project_id=project.id).where(Offer.state != OfferState.ANSWERED)
        session.execute(unanswered.values(state=OfferState.RETIRED))
    return False


def _create(workspace: Workspace, client: Client, study: Study, stream: Stream, shape: str) -> Project:
    title = f"{study.name}: {stream.aspects[0].name if stream.aspect_id else 'all aspects'}"
    marker, text = f"Managed by Aspectwise ({new_name()}).", instruction(stream)
    remote_id = client.create_project(title, marker, labeling_config(stream, study.highlight), text)
    project = Project(
        study_id=study.id,
        aspect_id=stream.aspect_id,
        label_studio_id=client.connection.id,
        remote_id=remote_id,
        marker=marker,
        shape=shape,
        instruction=text,
    )
    with workspace.write(study) as session:
        session.add(project)
    return project


def _shape(study: Study, stream: Stream) -> str:
    return json.dumps([stream.layout, study.highlight, [aspect.id for aspect in stream.aspects]])
