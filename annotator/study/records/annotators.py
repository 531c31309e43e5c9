"""The people who answer, and whom a study learns from."""

from sqlalchemy import bindparam, delete, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from annotator.store.studies import Annotator, Exclusion, Study
from annotator.workspace import Workspace
from trainer.errors import InputError, NotFoundError

LONGEST_NAME = 254
MODEL_PREFIX = "model: "
"""Of the names under which language models answer."""
ANNOTATOR_NAMED = select(Annotator).filter_by(name=bindparam("name"))


def check_annotator_name(name: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME or "\0" in name:
        raise InputError(f"An annotator's name must have 1 to {LONGEST_NAME} characters.")
    return name.strip()


def annotator_named(session: Session, name: str) -> Annotator:
    """Found, or added."""
    named = {"name": check_annotator_name(name)}
    if not (annotator := session.scalar(ANNOTATOR_NAMED, named)):
        insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
        session.execute(insert(Annotator).values(named).on_conflict_do_nothing())
        annotator = session.scalars(ANNOTATOR_NAMED, named).one()
    return annotator


def excluded_annotators(session: Session, study: Study) -> list[int]:
    query = select(Exclusion.annotator_id).filter_by(study_id=study.id)
    return sorted(session.scalars(query))


def set_excluded(workspace: Workspace, study: Study, name: str, excluded: bool) -> None:
    """An excluded annotator's judgments stay in the ledger, and count again when they are restored."""
    with workspace.write(study) as session:
        annotator_id = session.scalar(select(Annotator.id).filter_by(name=check_annotator_name(name)))
        if annotator_id is None:
            raise NotFoundError(f"There is no annotator named {name!r}.")
        session.execute(delete(Exclusion).filter_by(study_id=study.id, annotator_id=annotator_id))
        if excluded:
            session.add(Exclusion(study_id=study.id, annotator_id=annotator_id))
