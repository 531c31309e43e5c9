"""Starting, finding, changing and ending studies and their aspects."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session, joinedload

from annotator.corpus import Corpus
from annotator.store.enums import OfferState, ScreenKind
from annotator.store.files import new_name, remove
from annotator.store.operations import Offer
from annotator.store.studies import Aspect, Study, Wording
from annotator.store.versions import Release
from annotator.study.records.documents import Addition, has_long_texts, store_documents
from annotator.study.records.screens import check_screen, default_screen
from annotator.workspace import Workspace
from trainer.encoders import DEFAULT_BACKBONE
from trainer.encoders.backbones import locate_backbone
from trainer.errors import ConflictError, InputError, LimitError, NotFoundError
from trainer.hyperparameters import VECTOR_WIDTH
from trainer.widths import check_width

# Names become folders, URLs and model names, so they keep to what is safe in all three.
NAME = re.compile(r"\w(?:[\w .-]{0,58}\w)?")
ID_COLUMN = "document_id"
"""It stands beside the aspects in files of vectors."""
MOST_ASPECTS = 12
LONGEST_WORDING = 10_000
STUDY_NAMED = (
    select(Study)
    .filter_by(name=bindparam("name"))
    .options(joinedload(Study.aspects).joinedload(Aspect.wordings))
)


@dataclass(frozen=True)
class NewAspect:
    name: str
    description: str
    guidelines: str = ""

    @classmethod
    def parse(cls, text: str) -> "NewAspect":
        name, _, description = text.partition(":")
        if not description.strip():
            raise InputError(f'Write an aspect as "NAME: description", not as {text!r}.')
        return cls(name.strip(), description.strip())


def create_study(
    workspace: Workspace,
    name: str,
    corpus: Corpus,
    aspects: Sequence[NewAspect],
    backbone: str | None = None,
    screen: str | None = None,
    seed: int | None = None,
    width: int = VECTOR_WIDTH,
) -> tuple[Study, Addition]:
    """All or nothing. Features are cached later, by a worker or by the first command that needs them."""
    check_name("study", name)
    if not aspects:
        raise InputError("A study needs at least one aspect.")
    if len(corpus.documents) < 3:
        raise InputError(f"A question needs 3 different documents, and the file has {len(corpus.documents)}.")
    if (backbone := backbone or workspace.settings.backbone) != DEFAULT_BACKBONE:
        backbone = locate_backbone(backbone)
    with workspace.write() as session:
        if session.scalar(select(Study.id).filter_by(name=name)):
            raise ConflictError(f"There is already a study named {name!r}.")
        study = Study(
            name=name,
            folder=new_name(),
            backbone=backbone,
            width=check_width(width),
            seed=secrets.randbelow(1 << 30) if seed is None else seed,
            screen=check_screen(screen or ScreenKind.TRIPLET, len(aspects)),
        )
        session.add(study)
        session.flush()
        for aspect in aspects:
            _insert_aspect(session, study, aspect)
        addition = store_documents(session, study, corpus)
        study.highlight = is_long = has_long_texts(session, study)
        if not screen:
            study.screen = default_screen(is_long, len(aspects))
    return find_study(workspace, name), addition


def list_studies(workspace: Workspace) -> list[Study]:
    with workspace.read() as session:
        return list(session.scalars(select(Study).order_by(Study.name)))


def find_study(workspace: Workspace, name: str) -> Study:
    with workspace.read() as session:
        if study := session.scalars(STUDY_NAMED, {"name": name.replace("\0", "")}).unique().one_or_none():
            return study
    raise NotFoundError(f"There is no study named {name!r}.")


def find_aspect(study: Study, name: str) -> Aspect:
    for aspect in study.aspects:
        if aspect.name.casefold() == name.strip().casefold():
            return aspect
    known = ", ".join(aspect.name for aspect in study.aspects)
    raise NotFoundError(f"The study {study.name!r} has no aspect {name!r}. Its aspects: {known}.")


def add_aspect(workspace: Workspace, study: Study, aspect: NewAspect) -> None:
    with workspace.write(study) as session:
        check_screen(study.screen, len(study.aspects) + 1)
        _insert_aspect(session, study, aspect)
        _withdraw_offers(session, study, None)


def reword_aspect(
    workspace: Workspace, study: Study, aspect: Aspect, description: str, guidelines: str
) -> None:
    """Judgments given under the old wording stay, and the ledger says which wording each one saw."""
    with workspace.write(study) as session:
        session.add(_wording(aspect, description, guidelines))
        _withdraw_offers(session, study, aspect)


def pause_aspect(workspace: Workspace, study: Study, aspect: Aspect, paused: bool) -> None:
    with workspace.write(study) as session:
        session.get_one(Aspect, aspect.id).paused = paused
        _withdraw_offers(session, study, aspect)


def set_screen(workspace: Workspace, study: Study, screen: str, highlight: bool) -> None:
    change_study(
        workspace, study, {"screen": check_screen(screen, len(study.aspects)), "highlight": highlight}
    )


def archive_study(workspace: Workspace, study: Study, archived: bool) -> None:
    """An archived study asks no questions, and keeps everything."""
    change_study(workspace, study, {"archived": archived})


def delete_study(workspace: Workspace, study: Study) -> None:
    with workspace.write(study) as session:
        session.execute(delete(Release).filter_by(study_id=study.id))
        session.execute(delete(Study).filter_by(id=study.id))
    remove(workspace.files(study).root)


def change_study(workspace: Workspace, study: Study, values: Mapping[str, object]) -> None:
    """For settings that put the waiting screens out of date."""
    with workspace.write(study) as session:
        session.execute(update(Study).filter_by(id=study.id).values(dict(values)))
        _withdraw_offers(session, study, *study.aspects)


def _withdraw_offers(session: Session, study: Study, *aspects: Aspect | None) -> None:
    """Waiting screens of these aspects, and those that cover all aspects, are out of date."""
    affected = Offer.aspect_id.in_([aspect.id for aspect in aspects if aspect]) | Offer.aspect_id.is_(None)
    session.execute(
        update(Offer)
        .filter_by(study_id=study.id, state=OfferState.OPEN)
        .where(affected)
        .values(state=OfferState.STALE)
    )


def _insert_aspect(session: Session, study: Study, new: NewAspect) -> None:
    check_aspect_name(new.name)
    taken = session.scalars(select(Aspect.name).filter_by(study_id=study.id)).all()
    if new.name.casefold() in map(str.casefold, taken):
        raise ConflictError(f"There is already an aspect named {new.name!r}.")
    if len(taken) >= MOST_ASPECTS:
        raise LimitError(f"A study can have {MOST_ASPECTS} aspects at most.")
    aspect = Aspect(study_id=study.id, name=new.name)
    session.add(aspect)
    session.flush()
    session.add(_wording(aspect, new.description, new.guidelines))


def _wording(aspect: Aspect, description: str, guidelines: str) -> Wording:
    if not description.strip() or "\0" in description + guidelines:
        raise InputError(f"The aspect {aspect.name!r} needs a description in plain words.")
    if max(len(description), len(guidelines)) > LONGEST_WORDING:
        raise LimitError(f"A description and its guidelines can each have {LONGEST_WORDING:,} characters.")
    return Wording(aspect_id=aspect.id, description=description.strip(), guidelines=guidelines.strip())


def check_aspect_name(name: str) -> None:
    check_name("aspect", name)
    if name == ID_COLUMN:
        raise InputError(f"{ID_COLUMN!r} names the ids in files of vectors. Give the aspect another name.")


def check_name(kind: str, name: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a {kind}. Use up to 60 letters, digits, spaces, dots, hyphens and "
            "underscores, with a letter or a digit at each end."
        )
