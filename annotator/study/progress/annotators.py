"""What has been measured of each of a study's annotators."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.store.studies import Annotator, Study
from annotator.store.trust import Flag
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.gold import gold_answers
from annotator.study.records.observations import Answered, observation, with_other_people
from trainer.evaluation.annotators import Control, with_forecasts, with_known_answers
from trainer.evaluation.progress import Agreement

FEWEST_KNOWN, FEWEST_SIDES = 3, 30


@dataclass(frozen=True)
class AnnotatorStatus:
    name: str
    judgments: int
    median_seconds: float | None
    reliability: float | None
    """The share of gold and attention questions that they got right. None until there are a few."""
    side_bias: float | None
    """The share of Left less that of Right, among their answers that picked a side."""
    attention: Agreement
    gold: Agreement
    other_people: Agreement
    forecasts: Agreement
    excluded: bool
    warning: str
    """Why they were named. That excluded them, unless the admin has restored them since."""


def annotator_statuses(session: Session, study: Study, rows: Sequence[Answered]) -> list[AnnotatorStatus]:
    by_annotator: dict[int, list[Answered]] = defaultdict(list)
    for row in rows:
        by_annotator[row.annotator_id].append(row)
    excluded, gold = excluded_annotators(session, study), gold_answers(session, study)
    flags = dict(session.execute(select(Flag.annotator_id, Flag.reason).filter_by(study_id=study.id)).all())
    # A careful person is not marked down for disagreeing with someone who is excluded.
    with_included = with_other_people([row for row in rows if row.annotator_id not in excluded])
    with_anyone = with_other_people(rows) if excluded else with_included
    statuses = []
    for annotator, theirs in by_annotator.items():
        seen = [observation(row, gold) for row in theirs if row.answer != "skip"]
        known, timed = with_known_answers(seen, *Control), [row.seconds for row in theirs if row.seconds]
        answers = Counter(row.answer for row in theirs)
        sides = answers["left"] + answers["right"]
        statuses.append(
            AnnotatorStatus(
                session.get_one(Annotator, annotator).name,
                len(theirs),
                median(timed) if timed else None,
                known.share if known.count >= FEWEST_KNOWN else None,
                (answers["left"] - answers["right"]) / sides if sides >= FEWEST_SIDES else None,
                with_known_answers(seen, Control.ATTENTION),
                with_known_answers(seen, Control.GOLD),
                (with_anyone if annotator in excluded else with_included)[annotator],
                with_forecasts(seen),
                annotator in excluded,
                flags.get(annotator, ""),
            )
        )
    return sorted(statuses, key=lambda status: status.name)
