"""What judgments, files and test sets say about documents, in one form, so that repeats can be told."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.corpus.likeness import Likeness
from annotator.store.curation import HoldoutItem
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Aspect
from annotator.study.records.judgments import current


class Claim(NamedTuple):
    """Document ids. A pair has 0 for its positive or its negative, and the lower id as its anchor."""

    anchor: int
    positive: int
    negative: int

    @classmethod
    def of(cls, anchor: int, positive: int | None, negative: int | None) -> "Claim":
        if positive and negative:
            return cls(anchor, positive, negative)
        first, second = sorted([anchor, positive or negative or 0])
        return cls(first, second, 0) if positive else cls(first, 0, second)


def as_claims(rows: Iterable[Likeness], ids: Mapping[str, int]) -> list[Claim]:
    """Without the rows that have the same document twice, which say nothing."""
    return [
        Claim.of(ids[row.anchor], ids.get(row.positive), ids.get(row.negative))
        for row in rows
        if len({ids[text] for text in row.texts}) == len(row.texts)
    ]


def judged_claims(session: Session, aspect: Aspect) -> set[Claim]:
    query = current(Question.anchor_id, Question.left_id, Question.right_id, Judgment.answer)
    found = set()
    for anchor, left, right, answer in session.execute(query.where(Judgment.aspect_id == aspect.id)):
        if answer in ("left", "right"):
            found.add(Claim.of(anchor, *(left, right)[:: 1 if answer == "left" else -1]))
        elif left == right and answer in ("both", "neither"):
            found.add(Claim.of(anchor, *(left, None)[:: 1 if answer == "both" else -1]))
    return found


def held_out_claims(session: Session, aspect: Aspect) -> set[Claim]:
    query = select(HoldoutItem.anchor_id, HoldoutItem.positive_id, HoldoutItem.negative_id)
    return {Claim.of(*row) for row in session.execute(query.filter_by(aspect_id=aspect.id, label=None))}
