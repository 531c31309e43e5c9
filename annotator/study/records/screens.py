"""The kinds of screen: which questions each one asks, and what an annotator's choices there mean."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from annotator.store.enums import Layout, Purpose, ScreenKind
from annotator.store.ledger import Question, Screen
from annotator.store.studies import Aspect, Study
from trainer.errors import InputError

SCREENS = {
    ScreenKind.TRIPLET: "One question on three new documents.",
    ScreenKind.SAME_ANCHOR: "One question, with the same reference for a run of screens.",
    ScreenKind.ALL_ASPECTS: "Every aspect's question on three documents, with one reference for a run.",
}
RUN_LENGTH = 5
HIGHLIGHTED_CHARACTERS = 250
"""For each aspect on the screen."""
MOST_ASPECTS_ON_A_SCREEN = 6
ROW_NAMES = ("answer", *(f"answer_{row}" for row in range(1, MOST_ASPECTS_ON_A_SCREEN)))
"""Under which a screen's choices come back. Stored annotations may call the first "answer_0"."""
TIES = ("both", "neither", "tie")
"""A "tie" is both or neither, without saying which."""
CHOICES = ("left", "right", *TIES)
ANSWERS = (*CHOICES, "skip")


@dataclass(frozen=True)
class Stream:
    """A sequence of screens of one kind."""

    screen: ScreenKind
    aspects: tuple[Aspect, ...]

    @property
    def layout(self) -> Layout:
        return Layout.ALL_ASPECTS if self.screen == ScreenKind.ALL_ASPECTS else Layout.TRIPLET

    @property
    def aspect_id(self) -> int | None:
        return None if self.screen == ScreenKind.ALL_ASPECTS else self.aspects[0].id

    @property
    def run_length(self) -> int:
        return RUN_LENGTH if self.screen in (ScreenKind.SAME_ANCHOR, ScreenKind.ALL_ASPECTS) else 1


@dataclass(frozen=True)
class Draft:
    documents: tuple[int, ...]
    """Document ids: the anchor, the left and the right one."""
    purpose: Purpose
    proposed_by: int | None = None
    highlights: list[list[list[int]]] | None = None
    """For each document, the `Highlight`s of its excerpt."""


def default_screen(has_long_texts: bool, aspects: int) -> ScreenKind:
    """Long texts get the screen that asks most for one reading."""
    if not has_long_texts:
        return ScreenKind.TRIPLET
    return ScreenKind.ALL_ASPECTS if 1 < aspects <= MOST_ASPECTS_ON_A_SCREEN else ScreenKind.SAME_ANCHOR


def check_screen(screen: str, aspects: int) -> ScreenKind:
    if screen not in SCREENS:
        raise InputError(f"There is no screen {screen!r}. Choose from {', '.join(SCREENS)}.")
    if screen == ScreenKind.ALL_ASPECTS and aspects > MOST_ASPECTS_ON_A_SCREEN:
        raise InputError(f"The all-aspects screen holds {MOST_ASPECTS_ON_A_SCREEN} aspects at most.")
    return ScreenKind(screen)


def streams(study: Study) -> list[Stream]:
    """What the study is asking now."""
    active = () if study.archived else tuple(aspect for aspect in study.aspects if not aspect.paused)
    if study.screen == ScreenKind.ALL_ASPECTS:
        return [Stream(study.screen, active)] if active else []
    return [Stream(study.screen, (aspect,)) for aspect in active]


def new_question_key() -> str:
    return f"q{secrets.token_hex(7)}"


def write_screens(session: Session, study: Study, stream: Stream, drafts: Sequence[Draft]) -> list[Screen]:
    """Add screens to the ledger, each with a question for every aspect."""
    screens = []
    for draft in drafts:
        anchor, left, right = draft.documents
        questions = [
            Question(
                key=new_question_key(),
                aspect_id=aspect.id,
                wording_id=aspect.wording.id,
                anchor_id=anchor,
                left_id=left,
                right_id=right,
                purpose=draft.purpose,
            )
            for aspect in stream.aspects
        ]
        shown = {"documents": list(draft.documents), "highlights": draft.highlights}
        screens.append(
            Screen(
                study_id=study.id,
                layout=stream.layout,
                shown=shown,
                proposed_by=draft.proposed_by,
                questions=questions,
            )
        )
    session.add_all(screens)
    session.flush()
    return screens


def read_choices(screen: Screen, choices: Mapping[str, str]) -> list[str | None]:
    """An answer, or None, for each of the screen's questions. Choices that make no sense answer nothing."""
    if screen.layout == Layout.BEST_WORST:
        return _best_and_worst(screen, choices)
    rows = [choices.get(name, choices.get(f"answer_{row}")) for row, name in enumerate(ROW_NAMES)]
    return [choice if choice in CHOICES else None for choice in rows[: len(screen.questions)]]


def _best_and_worst(screen: Screen, choices: Mapping[str, str]) -> list[str | None]:
    """Label Studio keeps these screens' answers, and one that we could not read would count as deleted.

    The most alike beats the other three, and the least alike loses to them. The middle pair stays open.
    """
    candidates = {f"c{number}": document for number, document in enumerate(screen.shown["documents"][1:])}
    most, least = (candidates.get(choices.get(name, "")) for name in ("most", "least"))
    if most is None or least is None:
        return [None] * len(screen.questions)
    if most == least:
        return ["skip"] * len(screen.questions)
    return [
        "left"
        if most == q.left_id or least == q.right_id
        else "right"
        if most == q.right_id or least == q.left_id
        else None
        for q in screen.questions
    ]
