"""Which Label Studio a study's questions go to: the installation's, or one that an admin chose for it."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from sqlalchemy import select, union

from annotator.credentials import generated_secret, keep_secret
from annotator.settings import Settings
from annotator.store.operations import LabelStudio, Project
from annotator.store.studies import Study
from annotator.study.studies import change_study
from annotator.workspace import Workspace
from trainer.errors import InputError


@dataclass(frozen=True)
class Connection:
    id: int | None
    """None for the installation's."""
    url: str
    public_url: str
    token: str = field(repr=False)

    @classmethod
    def of(cls, key: int | None, url: str, public_url: str, token: str) -> "Connection":
        return cls(key, _address(url), _address(public_url or url), token.strip())

    @classmethod
    def from_settings(cls, settings: Settings) -> "Connection":
        token = settings.label_studio_token.get_secret_value()
        return cls.of(None, settings.label_studio_url, settings.label_studio_public_url, token)


def connections_in_use(workspace: Workspace) -> list[Connection]:
    """One that a study has left is among them, as its projects may still get answers."""
    used = union(select(Study.label_studio_id), select(Project.label_studio_id))
    with workspace.read() as session:
        rows = session.scalars(select(LabelStudio).where(LabelStudio.id.in_(used))).all()
    settings = workspace.settings
    return ([Connection.from_settings(settings)] if settings.label_studio_url else []) + [
        Connection(row.id, row.url, row.public_url, generated_secret(settings.home, _secret(row)))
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


def _address(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return f"{parts.scheme}://{parts.netloc}{parts.path}".rstrip("/")
    except ValueError:
        pass
    raise InputError(
        "Label Studio's address must look like https://label.example.org, with no password in it."
    )
