"""The kinds of screen: which questions each one asks, and what an annotator's choices there mean."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy.orm import Session

from annotator.store.ledger import Question, Screen
from annotator.store.studies import Aspect, Study
from trainer.errors import InputError

SCREENS = {
    "triplet": "One question on three new documents.",
    "same-anchor": "One question, with the same reference for a run of screens.",
    "all-aspects": "Every aspect's question on the same three documents, with the same reference for a run.",
    "best-worst": "The most and the least alike of four documents.",
}
RUN_LENGTH = 5
MOST_ASPECTS_ON_A_SCREEN = 6
CHOICES = ("left", "tie", "right")
ANSWERS = (*CHOICES, "skip")


@dataclass(frozen=True)
class Stream:
    """A sequence of screens of one kind. In Label Studio, each stream is a project."""

    screen: str
    aspects: tuple[Aspect, ...]

    @property
    def layout(self) -> str:
        return "triplet" if self.screen == "same-anchor" else self.screen

    @property
    def aspect_id(self) -> int | None:
        return None if self.screen == "all-aspects" else self.aspects[0].id

    @property
    def candidates(self) -> int:
        return 4 if self.screen == "best-worst" else 2

    @property
    def run_length(self) -> int:
        return RUN_LENGTH if self.screen in ("same-anchor", "all-aspects") else 1


@dataclass(frozen=True)
class Draft:
    documents: tuple[int, ...]
    """Document ids: the anchor, then the candidates in the order shown."""
    purpose: str
    proposed_by: int | None = None
    highlights: list[list[tuple[int, int]]] | None = None


def default_screen(has_long_texts: bool, aspects: int) -> str:
    """Long texts get the screen that asks most for one reading."""
    if not has_long_texts:
        return "triplet"
    return "all-aspects" if 1 < aspects <= MOST_ASPECTS_ON_A_SCREEN else "same-anchor"


def check_screen(screen: str, aspects: int) -> str:
    if screen not in SCREENS:
        raise InputError(f"There is no screen {screen!r}. Choose from {', '.join(SCREENS)}.")
    if screen == "all-aspects" and aspects > MOST_ASPECTS_ON_A_SCREEN:
        raise InputError(f"The all-aspects screen holds {MOST_ASPECTS_ON_A_SCREEN} aspects at most.")
    return screen


def streams(study: Study) -> list[Stream]:
    """What the study is asking now."""
    active = () if study.archived else tuple(aspect for aspect in study.aspects if not aspect.paused)
    if study.screen == "all-aspects":
        return [Stream(study.screen, active)] if active else []
    return [Stream(study.screen, (aspect,)) for aspect in active]


def new_question_key() -> str:
    return f"q{secrets.token_hex(7)}"


def write_screens(session: Session, study: Study, stream: Stream, drafts: Sequence[Draft]) -> list[Screen]:
    """Add screens to the ledger, each with a question for every aspect and every pair of candidates."""
    screens = []
    for draft in drafts:
        anchor, *candidates = draft.documents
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
            for left, right in combinations(candidates, 2)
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
    if screen.layout == "best-worst":
        return _best_and_worst(screen, choices)
    names = (
        ["answer"] if screen.layout == "triplet" else [f"answer_{n}" for n in range(len(screen.questions))]
    )
    return [choices.get(name) if choices.get(name) in CHOICES else None for name in names]


def _best_and_worst(screen: Screen, choices: Mapping[str, str]) -> list[str | None]:
    """The most alike beats the other three, and the least alike loses to them. The middle pair stays open."""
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
