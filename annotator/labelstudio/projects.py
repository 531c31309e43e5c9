"""A study's Label Studio projects. We touch only those that we made.

Every project can show every screen, and lasts as long as its study. So an open tab and an old link carry on
through any change.
"""

from contextlib import suppress

from sqlalchemy import delete, select, update

from annotator.labelstudio.client import Client, RemoteProject
from annotator.labelstudio.errors import Gone, Invalid
from annotator.labelstudio.tasks import instruction, labeling_config, without_former_controls
from annotator.store.enums import OfferState, ProjectState
from annotator.store.files import new_name
from annotator.store.operations import Offer, Project
from annotator.store.studies import Study
from annotator.study.records.screens import Stream, streams
from annotator.workspace import Workspace


def arrange_projects(workspace: Workspace, client: Client, study: Study) -> list[Project]:
    """Every project here that may hold answers, after making one for each stream that has none."""
    here = client.connection.id
    living = select(Project).filter_by(study_id=study.id, label_studio_id=here)
    with workspace.read() as session:
        projects = list(session.scalars(living.where(Project.state != ProjectState.LOST)))
    covered = {project.aspect_id for project in projects if project.state == ProjectState.ACTIVE}
    wanted = streams(study) if study.label_studio_id == here else []
    return projects + [_create(workspace, client, study, s) for s in wanted if s.aspect_id not in covered]


def streams_of(study: Study, project: Project) -> list[Stream]:
    """What it asks now: the stream that it was made for, or else whatever the study is asking."""
    if project.state != ProjectState.ACTIVE or project.label_studio_id != study.label_studio_id:
        return []
    asked = streams(study)
    return [stream for stream in asked if stream.aspect_id == project.aspect_id] or asked


def delete_orphaned_projects(workspace: Workspace, client: Client) -> None:
    """Those of deleted studies, so that their texts go too and nobody answers in vain."""
    with workspace.read() as session:
        orphans = session.scalars(
            select(Project).filter_by(study_id=None, label_studio_id=client.connection.id)
        ).all()
    for project in orphans:
        if find_project(workspace, client, project):
            client.delete_project(project.remote_id)
        with workspace.write() as session:
            session.execute(delete(Project).filter_by(id=project.id))


def find_project(workspace: Workspace, client: Client, project: Project) -> RemoteProject | None:
    """If the project is gone, or another has its id, it is given up. Its judgments stay in the ledger."""
    with suppress(Gone):
        remote = client.project(project.remote_id)
        if remote.created_at == project.remote_created_at:
            return remote
        if project.marker in remote.description:
            _save(workspace, project, remote_created_at=remote.created_at)
            return remote
    client.invitation_path()  # It raises if the 404 came from something other than Label Studio.
    client.forget()
    _save(workspace, project, state=ProjectState.LOST)
    withdraw_offers(workspace, project, OfferState.RETIRED)
    return None


def is_altered(project: Project, remote: RemoteProject) -> bool:
    """Whether someone has changed its labeling config, so that its answers may not mean what they say."""
    ours = (project.config, labeling_config())
    return bool(project.config) and without_former_controls(remote.config) not in ours


def repair(workspace: Workspace, client: Client, project: Project, remote: RemoteProject) -> None:
    """Give it today's config and settings. If Label Studio refuses, it is closed, and another is made."""
    config = labeling_config()
    if project.state != ProjectState.ACTIVE:
        return
    try:
        if without_former_controls(remote.config) != config or not remote.has_our_settings:
            used = client.used_controls(project.remote_id)
            client.configure(project.remote_id, labeling_config(used), instruction())
    except Invalid:
        _save(workspace, project, state=ProjectState.CLOSED)
        withdraw_offers(workspace, project, OfferState.STALE)
    else:
        if project.config != config:
            _save(workspace, project, config=config)


def _create(workspace: Workspace, client: Client, study: Study, stream: Stream) -> Project:
    title = f"{study.name}: {stream.aspects[0].name if stream.aspect_id else 'all aspects'}"
    marker = f"Managed by Aspectwise ({new_name()})."
    project = Project(
        study_id=study.id,
        aspect_id=stream.aspect_id,
        label_studio_id=client.connection.id,
        remote_id=client.create_project(title, marker, labeling_config(), instruction()),
        marker=marker,
    )
    with workspace.write(study) as session:
        session.add(project)
    return project


def _save(workspace: Workspace, project: Project, **values: object) -> None:
    for name, value in values.items():
        setattr(project, name, value)
    with workspace.write() as session:
        session.execute(update(Project).filter_by(id=project.id).values(values))


def withdraw_offers(workspace: Workspace, project: Project, state: OfferState) -> None:
    waiting = Offer.state.in_([OfferState.OPEN, OfferState.STALE])
    with workspace.write() as session:
        session.execute(update(Offer).filter_by(project_id=project.id).where(waiting).values(state=state))
