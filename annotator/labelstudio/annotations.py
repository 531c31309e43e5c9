"""What a task's annotations say: each person's answer, or why we cannot be sure of it."""

from dataclasses import dataclass, field

from annotator.labelstudio.client import Annotation, Task
from annotator.store.enums import HoldReason
from annotator.store.ledger import Screen
from annotator.store.operations import Offer
from annotator.study.records.held_changes import Doubt
from annotator.study.records.recording import Reply
from annotator.study.records.screens import CHOICES, ROW_NAMES, read_choices

UNKNOWN = "Someone unknown"
Answers = list[str | None]


@dataclass(frozen=True)
class Place:
    """Where and when someone last answered a screen, as `Offer.answered_in` keeps it."""

    task_id: int
    time: float
    is_skip: bool = True
    """Where that was not noted, a later choice is believed."""


@dataclass
class Findings:
    is_altered: bool
    """Whether the project's labeling config was found changed."""
    replies: dict[tuple[int, str], Reply] = field(default_factory=dict)
    doubts: dict[tuple[int, str], Doubt] = field(default_factory=dict)

    def read(self, offer: Offer, task: Task) -> None:
        """Each person's latest annotation stands, also where there are copies of the task."""
        screen = offer.screen
        places = {name: Place(*place) for name, place in offer.answered_in.items()}
        standing: dict[str, tuple[Annotation, Answers]] = {}
        present = set()
        for note in task.annotations:
            name = note.annotator or _deleted_author(note, task, places)
            answers, reason = _answers(screen, note, places.get(name))
            if reason := reason or (HoldReason.NO_ACCOUNT if name == UNKNOWN else None):
                present.add(name)
                if name not in places or note.time > places[name].time:
                    self._doubt(screen, name, note, answers, reason)
            elif any(answers):
                standing[name] = note, answers

        for name in standing.keys() | places.keys():
            place, blank = places.get(name), read_choices(screen, {})
            latest, answers = standing.get(name, (None, blank))
            if latest and (not place or latest.time > place.time):
                places[name] = Place(task.id, latest.time, answers[0] == "skip")
                if self.is_altered:
                    self._doubt(screen, name, latest, answers, HoldReason.ALTERED)
                else:
                    self._reply(screen, name, answers, latest.seconds, latest.editor)
            elif place and name not in present and _went_from(task, place, latest):
                remover = None if task.editor == name else task.editor or UNKNOWN
                self._reply(screen, name, answers, latest.seconds if latest else None, remover)
        offer.answered_in = {name: list(vars(place).values()) for name, place in places.items()}

    def _reply(
        self, screen: Screen, name: str, answers: Answers, seconds: float | None, editor: str | None
    ) -> None:
        for question, answer in zip(screen.questions, answers, strict=True):
            self.replies[question.id, name] = Reply(question, name, answer, seconds, editor)

    def _doubt(
        self, screen: Screen, name: str, note: Annotation, answers: Answers, reason: HoldReason
    ) -> None:
        said = note.said if reason == HoldReason.UNREADABLE else ""
        for question, answer in zip(screen.questions, answers, strict=True):
            if answer or said:
                reply = Reply(question, name, answer, note.seconds, note.editor)
                self.doubts[question.id, name] = Doubt(reply, reason, said)


def _went_from(task: Task, place: Place, standing: Annotation | None) -> bool:
    """A task that is older than the answer is from a restored backup, and nobody took the answer back."""
    is_gone = not standing or standing.time < place.time
    return is_gone and place.task_id == task.id and task.updated_at.timestamp() > place.time


def _deleted_author(note: Annotation, task: Task, places: dict[str, Place]) -> str:
    """Deleting an account takes the name off its annotations, and leaves their times."""
    named = {other.annotator for other in task.annotations}
    missing = [name for name, place in places.items() if place.task_id == task.id and name not in named]
    return min(missing, key=lambda name: abs(places[name].time - note.time), default=UNKNOWN)


def _answers(screen: Screen, note: Annotation, last: Place | None) -> tuple[Answers, HoldReason | None]:
    """With a reason to doubt them, they are our best reading."""
    answers = read_choices(screen, note.choices)
    reason = HoldReason.IMPORTED if note.is_imported else None
    # Label Studio keeps the skip when someone goes back to it, chooses an answer and presses Enter.
    is_unskipped = any(answers) and note.is_edited and (not last or last.is_skip)
    if note.skipped and not is_unskipped:
        return ["skip"] * len(answers), reason
    if sum(map(bool, answers)) >= min(note.entries, len(answers)):
        return answers, reason
    choices = {name: choice.casefold() for name, choice in note.choices.items()}
    if len(choices) == len(answers) == 1:
        choices = dict.fromkeys(ROW_NAMES[:1], *choices.values())
    guessed = read_choices(screen, {name: choice for name, choice in choices.items() if choice in CHOICES})
    return guessed, HoldReason.UNREADABLE
