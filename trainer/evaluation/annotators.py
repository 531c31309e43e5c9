"""Whether someone's answers follow the texts. It uses only what was observed, and no model of their noise.

Disagreeing with a model or a colleague proves nothing on a hard aspect. So people are named only on questions
whose answer is known, by Wald's sequential test, or for giving one answer over and over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile
from math import log
from statistics import median

from trainer.evaluation.progress import Agreement

SIDES, ALIKE = ("left", "right"), ("both", "tie")
REMEMBERED = 200
"""Screens. Those who passed are looked at again once their passes are older than this."""
CAREFUL_ON_ATTENTION, CAREFUL_ON_GOLD = 0.95, 0.75
"""The least share that a careful person passes. A guesser passes half."""
NAMED = log(200)
"""By Ville's inequality, a careful person's odds reach 200 to 1 at most once in 200 tests."""
CLEARED, CLEARED_IF_ODD = -log(12), -log(80)
"""Four attention questions in a row, or seven for someone whose answers have an odd pattern."""
FIRST_UNTESTED, PATTERN_SCREENS, FORECAST_SCREENS = 6, 12, 60
FORECAST_TO_CLEAR = 0.6
"""Agreeing with the model's forecasts surely more often than this needs no further proof."""
RUN_TO_DOUBT, RUN_TO_NAME, ATTENTION_IN_RUN = 15, 30, 8
UNREAD_SECONDS = 1.0
"""Nobody reads three texts in less."""
SCREENS_BETWEEN_GOLD = 15


class Control(Enum):
    """A question whose answer is known."""

    ATTENTION = auto()
    """One of the two texts is the anchor itself."""
    GOLD = auto()


@dataclass(frozen=True)
class Observation:
    """One answer that is no skip."""

    answer: str
    seconds: float | None = None
    control: Control | None = None
    known: str | None = None
    """A control question's answer."""
    forecast: str | None = None
    """The side that the model put nearer, before it had learned this answer."""

    @property
    def is_correct(self) -> bool:
        """The other text of an attention question may well be alike too, and a tie is both or neither."""
        if self.control == Control.ATTENTION:
            return self.answer in (self.known, *ALIKE)
        pair = {self.answer, self.known}
        return len(pair) == 1 or ("tie" in pair and pair.isdisjoint(SIDES))


@dataclass(frozen=True)
class Assessment:
    named_for: str
    """Why they should not be learned from. It is empty for most."""
    needs_attention: bool
    needs_gold: bool


def assess(screens: Sequence[Observation]) -> Assessment:
    """Oldest first, with one answer for each screen: a slip on a screen spoils all its rows at once."""
    screens = screens[-REMEMBERED:]
    run = list(takewhile(lambda seen: seen.answer == screens[-1].answer, reversed(screens)))
    odds = _log_odds_of_guessing(screens)
    if reason := _repeats_itself(run) or (_guesses(screens) if odds >= NAMED else ""):
        return Assessment(reason, False, False)
    is_cleared = odds <= (CLEARED_IF_ODD if _is_odd(screens[-PATTERN_SCREENS:]) else CLEARED) or (
        odds <= 0 and with_forecasts(screens[-FORECAST_SCREENS:]).interval[0] > FORECAST_TO_CLEAR
    )
    is_stuck = len(run) >= RUN_TO_DOUBT and _attention_count(run) < ATTENTION_IN_RUN
    lately = screens[-SCREENS_BETWEEN_GOLD:]
    return Assessment(
        "",
        is_stuck or (len(screens) >= FIRST_UNTESTED and not is_cleared),
        len(lately) == SCREENS_BETWEEN_GOLD and all(seen.control != Control.GOLD for seen in lately),
    )


def with_known_answers(answers: Sequence[Observation], *controls: Control) -> Agreement:
    """A tie on an attention question is left out, as it is neither wrong nor a sign of reading."""
    found = [
        seen.is_correct
        for seen in answers
        if seen.control in controls and not (seen.control == Control.ATTENTION and seen.answer in ALIKE)
    ]
    return Agreement(sum(found), len(found))


def with_forecasts(answers: Sequence[Observation]) -> Agreement:
    found = [seen.answer == seen.forecast for seen in answers if seen.forecast and seen.answer in SIDES]
    return Agreement(sum(found), len(found))


def _log_odds_of_guessing(screens: Sequence[Observation]) -> float:
    """On gold, only the opposite side counts against someone, as careful people differ on what is "both".

    Credit is capped, so that a good start does not cover for a long time after.
    """
    odds = 0.0
    for seen in screens:
        if seen.control == Control.ATTENTION or (seen.answer in SIDES and seen.known in SIDES):
            careful = CAREFUL_ON_ATTENTION if seen.control == Control.ATTENTION else CAREFUL_ON_GOLD
            odds = max(CLEARED_IF_ODD, odds + log(0.5 / (careful if seen.is_correct else 1 - careful)))
    return odds


def _guesses(screens: Sequence[Observation]) -> str:
    known = with_known_answers(screens, *Control)
    return (
        f"Answers seem to be at random: {known.count - known.agreed} of {known.count} questions with a known "
        "answer were wrong."
    )


def _repeats_itself(run: Sequence[Observation]) -> str:
    """Sides are shuffled, so a long run of one is no accident. A run of ties may be honest by itself."""
    if len(run) < RUN_TO_NAME:
        return ""
    said = f"Answered “{run[0].answer}” {len(run)} times in a row"
    if _is_hasty(run):
        return f"{said}, too quickly to have read the texts."
    if run[0].answer in SIDES or _attention_count(run) >= ATTENTION_IN_RUN:
        return f"{said}, whatever the texts."
    return ""


def _is_odd(screens: Sequence[Observation]) -> bool:
    return all(seen.answer in SIDES for seen in screens) or _is_hasty([s for s in screens if not s.control])


def _is_hasty(screens: Sequence[Observation]) -> bool:
    timed = [seen.seconds for seen in screens if seen.seconds]
    return 2 * len(timed) > len(screens) and median(timed) < UNREAD_SECONDS


def _attention_count(screens: Sequence[Observation]) -> int:
    return sum(seen.control == Control.ATTENTION for seen in screens)
