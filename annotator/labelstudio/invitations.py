"""Who may answer a study's questions. Only our own Label Studio, behind its fence, can be told."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select

from annotator.installation.health import LABEL_STUDIO, health_of, label_studio_part
from annotator.labelstudio.connecting import connections_in_use
from annotator.labelstudio.connection import Connection, owner_token
from annotator.labelstudio.errors import Gone, LabelStudioError
from annotator.labelstudio.fence import Fence
from annotator.store.enums import ProjectState
from annotator.store.operations import Project
from annotator.store.studies import Study
from annotator.study.progress.landing import invited_name, link_secret, withdraw_link_secrets
from annotator.workspace import Workspace
from trainer.errors import ConflictError, NotFoundError


def is_fenced(workspace: Workspace, study: Study) -> bool | None:
    """None until a worker has reached the study's Label Studio."""
    health = health_of(workspace).get(label_studio_part(study.label_studio_id))
    return health.details.get("fenced") if health else None


def invitation_token(workspace: Workspace, study: Study) -> str:
    return link_secret(workspace, study, "invitation")


def project_ids(workspace: Workspace, study: Study, label_studio_id: int | None) -> list[int]:
    """Label Studio's ids of the study's projects there, the newest first."""
    query = select(Project.remote_id).filter_by(study_id=study.id, label_studio_id=label_studio_id)
    with workspace.read() as session:
        living = query.where(Project.state != ProjectState.LOST)
        return list(session.scalars(living.order_by(Project.id.desc())))


def withdraw_links(workspace: Workspace, study: Study) -> None:
    """Invitations and landing links stop working. Those who have joined keep their access."""
    withdraw_link_secrets(workspace, study)
    if is_fenced(workspace, study):
        projects = project_ids(workspace, study, study.label_studio_id)
        try:
            _fence(workspace, study).publish(study, invitation_token(workspace, study), projects)
        except LabelStudioError as error:
            raise LabelStudioError(
                f"The landing links are withdrawn, and the invitations will be once it answers. {error}"
            ) from error


def study_accounts(workspace: Workspace, study: Study) -> dict[str, bool]:
    """For each account that has joined the study, whether it still may answer."""
    try:
        return dict(sorted(_fence(workspace, study).access(study).items()))
    except Gone:  # The study has not reached Label Studio yet.
        return {}


def set_access(workspace: Workspace, study: Study, email: str, allowed: bool) -> None:
    """It takes effect at once, in an open tab too. Their judgments stay, and are still learned from."""
    with _naming(email):
        _fence(workspace, study).set_access(study, invited_name(email), allowed)


def password_link(workspace: Workspace, study: Study, email: str) -> str:
    """It lets whoever has it choose a new password for the account: once, and within three days."""
    with _naming(email):
        return _fence(workspace, study).password_link(study, invited_name(email))


def _fence(workspace: Workspace, study: Study) -> Fence:
    if is_fenced(workspace, study):
        for connection in connections_in_use(workspace):
            if connection.id == study.label_studio_id:
                return Fence(connection)
        # A command that runs beside `aspectwise up` does not have the settings that `up` gave its workers.
        details = health_of(workspace)[LABEL_STUDIO].details
        return Fence(Connection(None, details["own_url"], details["url"], owner_token(workspace.settings)))
    raise ConflictError(
        "Accounts can be managed here only once Aspectwise has started a Label Studio of its own. "
        "On your team's Label Studio, manage them there."
    )


@contextmanager
def _naming(email: str) -> Iterator[None]:
    try:
        yield
    except Gone as error:
        raise NotFoundError(f"Nobody has joined this study as {email!r}.") from error
