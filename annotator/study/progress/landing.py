"""The annotators' landing page: the signed links that open it, and the little that it may show."""

from contextlib import suppress
from dataclasses import dataclass

from itsdangerous import BadData, URLSafeSerializer
from sqlalchemy import func

from annotator.credentials import generated_secret
from annotator.store.files import remove
from annotator.store.ledger import Judgment
from annotator.store.studies import Annotator, Aspect, Study
from annotator.study.progress.status import study_status
from annotator.study.records.annotators import check_annotator_name
from annotator.study.records.judgments import current
from annotator.study.records.screens import streams
from annotator.study.records.studies import list_studies
from annotator.workspace import Workspace
from trainer.errors import NotFoundError


@dataclass(frozen=True)
class Need:
    aspect: Aspect
    has_enough: bool
    own_judgments: int


@dataclass(frozen=True)
class Landing:
    study: Study
    annotator: str | None
    """None for the link that all of a study's annotators can share."""
    needs: list[Need]
    """The aspects that are asking, the neediest first."""
    own_judgments: int


def landing_token(workspace: Workspace, study: Study, annotator: str | None = None) -> str:
    return _signer(workspace, study).dumps(annotator)


def invited_name(email: str) -> str:
    """The name under which this person's answers will arrive: Label Studio keeps addresses in lower case."""
    return check_annotator_name(email.lower())


def link_secret(workspace: Workspace, study: Study, name: str) -> str:
    """Each study has secrets of its own, so that its links can be withdrawn."""
    root = workspace.files(study).root
    root.mkdir(parents=True, exist_ok=True)
    return generated_secret(root, name)


def withdraw_link_secrets(workspace: Workspace, study: Study) -> None:
    remove(workspace.files(study).root / "secrets")


def open_landing(workspace: Workspace, study_id: int, token: str) -> Landing:
    """A wrong token and a wrong study get the same error, so that it tells a stranger nothing."""
    for study in list_studies(workspace):
        if study.id == study_id:
            with suppress(BadData):
                return _landing(workspace, study, _signer(workspace, study).loads(token))
    raise NotFoundError(
        "This link does not work, or has been withdrawn. Ask the study's admin for a new one."
    )


def _landing(workspace: Workspace, study: Study, annotator: str | None) -> Landing:
    own = current(Judgment.aspect_id, func.count()).join(Annotator, Annotator.id == Judgment.annotator_id)
    own = own.where(Annotator.name == annotator, Judgment.aspect_id.in_([a.id for a in study.aspects]))
    with workspace.read() as session:
        counts: dict[int, int] = dict(session.execute(own.group_by(Judgment.aspect_id)).all())
    statuses = {status.name: status for status in study_status(workspace, study).aspects}
    needs = [
        Need(aspect, statuses[aspect.name].advice.verdict == "stop", counts.get(aspect.id, 0))
        for stream in streams(study)
        for aspect in stream.aspects
    ]
    needs.sort(key=lambda need: (need.has_enough, statuses[need.aspect.name].judgments))
    return Landing(study, annotator, needs, sum(counts.values()))


def _signer(workspace: Workspace, study: Study) -> URLSafeSerializer:
    return URLSafeSerializer(link_secret(workspace, study, "landing"))
