"""Which Label Studio a study's questions go to: the installation's, or one that an admin chose for it."""

from sqlalchemy import select, union

from annotator.credentials import keep_secret, kept_secret
from annotator.labelstudio.connection import Connection
from annotator.store.operations import LabelStudio, Project
from annotator.store.studies import Study
from annotator.study.records.studies import change_study
from annotator.workspace import Workspace


def connections_in_use(workspace: Workspace) -> list[Connection]:
    """One that a study has left is among them, as its projects may still get answers."""
    used = union(select(Study.label_studio_id), select(Project.label_studio_id))
    with workspace.read() as session:
        rows = session.scalars(select(LabelStudio).where(LabelStudio.id.in_(used))).all()
    settings = workspace.settings
    return ([Connection.from_settings(settings)] if settings.label_studio_url else []) + [
        Connection(row.id, row.url, row.public_url, kept_secret(settings.home, _secret(row)) or "lost")
        for row in rows
    ]


def own_label_studio(workspace: Workspace, study: Study) -> LabelStudio | None:
    with workspace.read() as session:
        return session.scalar(select(LabelStudio).filter_by(id=study.label_studio_id))


def connect_study(workspace: Workspace, study: Study, url: str, token: str, public_url: str = "") -> None:
    """Nothing is kept unless the server takes the token. Connecting to it again replaces the token."""
    from annotator.labelstudio.client import Client  # Its SDK takes seconds to import.

    wanted = Connection.of(None, url, public_url, token)
    Client(wanted).invitation_path()
    with workspace.write() as session:
        row = session.scalar(select(LabelStudio).filter_by(url=wanted.url)) or LabelStudio(url=wanted.url)
        row.public_url = wanted.public_url
        session.add(row)
    keep_secret(workspace.settings.home, _secret(row), wanted.token)
    change_study(workspace, study, {"label_studio_id": row.id})


def disconnect_study(workspace: Workspace, study: Study) -> None:
    change_study(workspace, study, {"label_studio_id": None})


def _secret(row: LabelStudio) -> str:
    return f"label-studio-{row.id}"
