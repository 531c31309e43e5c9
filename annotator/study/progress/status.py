"""Where a study stands. It reads only the database, so it is quick whatever the models are doing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.store.enums import Channel, OfferState, Purpose, ScreenKind, Source, VersionKind
from annotator.store.ledger import Judgment
from annotator.store.operations import Offer
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.progress.annotators import AnnotatorStatus, annotator_statuses
from annotator.study.progress.reading_cost import LONGEST_ANSWER_SECONDS, estimated_seconds, excerpt_words
from annotator.study.records.annotators import excluded_annotators
from annotator.study.records.documents import POOL_ROLES, count_documents, has_long_texts
from annotator.study.records.held_changes import ChangeGroup, waiting_changes
from annotator.study.records.holdout_scores import HoldoutResult, holdout_result
from annotator.study.records.measurements import checks_of, progress_of
from annotator.study.records.observations import Answered, answered_query
from annotator.study.records.screens import TIES, streams
from annotator.study.records.versions import excluded_in_version, head_records, list_releases, live_version
from annotator.workspace import Workspace
from trainer.evaluation.progress import Advice, Agreement, Gain, Progress, advise, annotator_agreement

FEWEST_TO_WARN = 30
MOSTLY_TIES, MOSTLY_SKIPS = 0.8, 0.4


@dataclass(frozen=True)
class AspectStatus:
    name: str
    description: str
    paused: bool
    judgments: int
    """People's current answers, with ties, skips and checks. The ties, the skips and the agreements leave out
    excluded annotators."""
    derived: int
    model_labelled: int
    """A language model's answers that the live head has learned from."""
    ties: int
    skips: int
    queued: int
    counted: int
    """The answers that the ties and the skips are counted among."""
    gain: Gain | None
    test_set: HoldoutResult | None
    checks: Agreement
    """The live model against checks that picked a side."""
    annotators_agree: Agreement
    advice: Advice
    warning: str


@dataclass(frozen=True)
class StudyStatus:
    name: str
    documents: int
    judgments: int
    backbone: str
    encoder: str | None
    screen: ScreenKind
    live_version: int | None
    rolled_back: bool
    latest_release: int | None
    archived: bool
    person_hours: float
    """Spent so far: measured where answers were timed, and estimated from the words elsewhere."""
    person_hours_per_100: float
    """For 100 more answers in every aspect."""
    aspects: list[AspectStatus]
    annotators: list[AnnotatorStatus]
    held_changes: list[ChangeGroup]


def study_status(workspace: Workspace, study: Study) -> StudyStatus:
    with workspace.read() as session:
        study, version = session.get_one(Study, study.id), live_version(session, study)
        answered = {aspect: _answered(session, aspect) for aspect in study.aspects}
        human = [row for rows in answered.values() for row in rows if row.source != Source.DERIVED]
        spent, per_100 = _person_hours(session, study, human)
        return StudyStatus(
            study.name,
            count_documents(session, study),
            len(human),
            study.backbone,
            version.trunk.encoder if version else None,
            study.screen,
            study.live_version,
            study.pinned,
            next((release.number for release in list_releases(session, study)), None),
            study.archived,
            spent,
            per_100,
            [_aspect(session, study, aspect, version, rows) for aspect, rows in answered.items()],
            annotator_statuses(session, study, human),
            waiting_changes(session, study),
        )


def gain_warning(workspace: Workspace, study: Study, version: Version) -> str:
    """For whoever takes a version out of the study. It is empty if there is nothing to warn of."""
    with workspace.read() as session:
        measured = {aspect.name: progress_of(session, aspect, version) for aspect in study.aspects}
        excluded = excluded_in_version(session, version)
    gains = {name: progress.gain for name, progress in measured.items() if progress and progress.gain}
    warnings = [f"{name}: {gain}" for name, gain in gains.items() if gain.verdict == "worse"]
    if excluded:
        warnings.append(f"It has learned from {', '.join(excluded)}, whom you have since excluded.")
    return " ".join(warnings)


def _answered(session: Session, aspect: Aspect) -> list[Answered]:
    rows = session.connection().execute(answered_query().where(Judgment.aspect_id == aspect.id))
    return list(map(Answered._make, rows.all()))


def _aspect(
    session: Session, study: Study, aspect: Aspect, version: Version | None, rows: Sequence[Answered]
) -> AspectStatus:
    human = [row for row in rows if row.source != Source.DERIVED]
    excluded, progress = excluded_annotators(session, study), progress_of(session, aspect, version)
    trusted = [row for row in human if row.annotator_id not in excluded]
    answers = Counter(row.answer for row in trusted if row.left_id != row.right_id)
    waiting = select(func.count()).where(Offer.study_id == aspect.study_id, Offer.state == OfferState.OPEN)
    waiting = waiting.where(
        (Offer.aspect_id == aspect.id) | Offer.aspect_id.is_(None), Offer.channel != Channel.FILE
    )
    picks = [
        (
            row.annotator_id,
            row.anchor_id,
            *((row.left_id, row.right_id)[:: 1 if row.answer == "left" else -1]),
        )
        for row in trusted
        if row.answer in ("left", "right") and row.purpose != Purpose.ATTENTION
    ]
    return AspectStatus(
        aspect.name,
        aspect.description,
        aspect.paused,
        len(human),
        len(rows) - len(human),
        record.model_answers if version and (record := head_records(version).get(aspect.id)) else 0,
        _ties(answers),
        answers["skip"],
        session.scalar(waiting) or 0,
        answers.total(),
        progress.gain if progress else None,
        holdout_result(session, aspect),
        checks_of(session, aspect, version),
        annotator_agreement(picks),
        _advice(session, study, aspect, version, progress, len(trusted)),
        _aspect_warning(answers),
    )


def _advice(
    session: Session,
    study: Study,
    aspect: Aspect,
    version: Version | None,
    progress: Progress | None,
    answered: int,
) -> Advice:
    if study.archived or aspect.paused:
        return Advice("not asking", "The study is archived." if study.archived else "The aspect is paused.")
    if study.pinned:
        return Advice("not learning", "The study is rolled back. Lift that to learn from the answers again.")
    # A deep retrain that did not go live has been tried all the same.
    tried = select(TrunkRecord.trained_on).join(Version).where(TrunkRecord.study_id == study.id)
    tried = tried.where(
        Version.kind == VersionKind.DEEP, TrunkRecord.id > (version.trunk_id if version else 0)
    )
    seen = [*session.scalars(tried), version.trunk.trained_on if version else {}]
    deep_judgments = max(counts.get(str(aspect.id), 0) for counts in seen)
    return advise(progress, answered, deep_judgments, partial(has_long_texts, session, study))


def _ties(answers: Counter[str]) -> int:
    return sum(answers[tie] for tie in TIES)


def _aspect_warning(answers: Counter[str]) -> str:
    total = answers.total()
    if total < FEWEST_TO_WARN:
        return ""
    if answers["skip"] > MOSTLY_SKIPS * total:
        return (
            f"{answers['skip'] / total:.0%} of the answers are skips. The texts may say too little of "
            "this aspect. Ask the annotators why, and reword it or add guidelines."
        )
    if _ties(answers) + answers["skip"] > MOSTLY_TIES * total:
        return (
            f"{(_ties(answers) + answers['skip']) / total:.0%} of the answers are ties or skips. The "
            "documents may hardly differ in this aspect. Reword it, or ask annotators to pick a side "
            "for small differences."
        )
    return ""


def _person_hours(session: Session, study: Study, rows: Sequence[Answered]) -> tuple[float, float]:
    sample = (
        select(Document.words).filter_by(study_id=study.id).where(Document.role.in_(POOL_ROLES)).limit(2000)
    )
    words, asking = float(session.scalar(select(func.avg(sample.subquery().c.words))) or 0), streams(study)
    if study.highlight:
        words = excerpt_words(words, len(asking[0].aspects) if asking else 1)
    asked = (row for row in rows if row.purpose != Purpose.FORCED and row.left_id != row.right_id)
    screens = {(row.screen_id, row.annotator_id): row.seconds for row in asked}
    timed = [min(seconds, LONGEST_ANSWER_SECONDS) for seconds in screens.values() if seconds]
    if len(timed) >= 10:
        pace = sum(timed) / len(timed)
    elif asking:
        pace = estimated_seconds(words * (2 + 1 / asking[0].run_length), len(asking[0].aspects))
    else:
        pace = estimated_seconds(3 * words, 1)
    return (sum(timed) + pace * (len(screens) - len(timed))) / 3600, 100 * len(asking) * pace / 3600
