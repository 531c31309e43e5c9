"""Deciding what to ask, and writing it to the ledger."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.store.enums import Channel, DocumentRole, Purpose
from annotator.store.language_models import ModelReply
from annotator.store.ledger import Judgment, Question, Screen
from annotator.store.operations import Offer
from annotator.store.studies import Document, Study
from annotator.store.versions import Version
from annotator.study.questions.highlights import highlighted
from annotator.study.records.documents import FIRST_DOCUMENTS, POOL_ROLES
from annotator.study.records.judgments import LEARNING_PURPOSES
from annotator.study.records.measurements import progress_of
from annotator.study.records.screens import Draft, Stream, write_screens
from annotator.study.records.versions import head_records, live_version
from annotator.workspace import Workspace
from trainer.errors import ConflictError
from trainer.selection import SELECTORS
from trainer.selection.batches import Batch, random_ranking, shuffled

CHECK_QUESTION_SHARE, EARLY_CHECK_SHARE = 0.07, 0.12
"""The second holds until the stream's aspects are known to be better than the untrained model."""
REPEAT_SHARE = 0.05
"""Asked again to compare annotators, once there are two."""
ROUND = 40
"""Screens chosen from one shortlist."""


def ask(
    workspace: Workspace,
    study: Study,
    stream: Stream,
    count: int,
    channel: Channel,
    selector: str = SELECTORS[0],
) -> list[Offer]:
    """Offer `count` new screens, ahead of all earlier ones. The "random" selector needs no model."""
    with workspace.read() as session:
        study, version = session.get_one(Study, study.id), live_version(session, study)
        asked = session.scalar(select(func.count()).where(Screen.study_id == study.id)) or 0
        by_model = select(func.count()).where(ModelReply.aspect_id.in_([a.id for a in study.aspects]))
        rng = np.random.default_rng([study.seed, asked - session.scalars(by_model).one()])
        batch = Batch(lambda key: session.get_one(Document, key).text, stream.run_length)
        knows_all = version and all(aspect.id in head_records(version) for aspect in stream.aspects)
        chooser = version if knows_all and selector != "random" else None
        checks = rng.binomial(count, _check_share(session, stream, version))
        extras = _checks(workspace, study, stream, chooser, Batch(batch.text_of), checks, rng)
        extras += _repeats(session, stream, rng.binomial(count - len(extras), REPEAT_SHARE), rng)
        if chooser:
            from annotator.study.questions.reviewing import reviews  # It imports torch.

            extras += reviews(
                workspace,
                study,
                stream,
                chooser,
                Batch(batch.text_of, used=batch.used),
                count - len(extras),
                rng,
            )
        drafts = _fresh(workspace, session, study, stream, chooser, batch, count - len(extras), selector, rng)
    for extra in extras:
        drafts.insert(rng.integers(len(drafts) + 1), extra)
    drafts = [replace(draft, documents=shuffled(draft.documents, rng)) for draft in drafts]
    if channel == Channel.LABEL_STUDIO:
        drafts = highlighted(workspace, study, stream.aspects, drafts)
    with workspace.write(study) as session:
        screens = write_screens(session, study, stream, drafts)
        shared = {"study_id": study.id, "aspect_id": stream.aspect_id, "channel": channel}
        offers = [Offer(screen=screen, batch=screens[0].id, **shared) for screen in screens]
        session.add_all(offers)
    return offers


def _fresh(
    workspace: Workspace,
    session: Session,
    study: Study,
    stream: Stream,
    version: Version | None,
    batch: Batch,
    count: int,
    selector: str,
    rng: np.random.Generator,
) -> list[Draft]:
    run = _unfinished_run(session, stream)
    drafts: list[Draft] = []
    while len(drafts) < count:
        size, fresh_start = min(ROUND, count - len(drafts)), not batch.used
        found: list[Draft] = []
        if version:
            # It imports torch, which random questions do without.
            from annotator.study.questions.choosing import choose

            found = choose(workspace, study, stream, version, batch, size, run, selector, rng)
        if not found:  # Also while a lost cache is being made again.
            first = None if study.live_version else FIRST_DOCUMENTS
            pool = _pool_ids(workspace, study.id, study.corpus_revision, DocumentRole.POOL, first)
            found = [
                Draft(ids, Purpose.RANDOM) for ids in batch.fill(random_ranking(pool, size, rng), size, run)
            ]
        drafts += found
        if not found and fresh_start:
            raise ConflictError("A screen needs 3 documents that are not near-duplicates.")
        if not found:
            batch.used.clear()  # The pool is too small for every document to appear only once.
        run = None
    return drafts


def _check_share(session: Session, stream: Stream, version: Version | None) -> float:
    measured = (progress_of(session, aspect, version) for aspect in stream.aspects)
    is_proved = all(found and found.gain and found.gain.verdict == "better" for found in measured)
    return CHECK_QUESTION_SHARE if is_proved else EARLY_CHECK_SHARE


def _checks(
    workspace: Workspace,
    study: Study,
    stream: Stream,
    version: Version | None,
    batch: Batch,
    count: int,
    rng: np.random.Generator,
) -> list[Draft]:
    """Their anchors are documents that no model trains on. Without a model, so are their random sides."""
    if not count or not (
        aside := _pool_ids(workspace, study.id, study.corpus_revision, DocumentRole.CHECK, None)
    ):
        return []
    near = None
    if version:
        from annotator.study.questions.choosing import near_checks

        near = near_checks(workspace, study, stream, version, rng)
    ranking = near or random_ranking(aside, 1, rng)
    drafts: list[Draft] = []
    while len(drafts) < count and (found := batch.fill(ranking, 1)):
        drafts.append(Draft(found[0], Purpose.CHECK))
        batch.used.clear()
    return drafts


def _repeats(session: Session, stream: Stream, count: int, rng: np.random.Generator) -> list[Draft]:
    if not count:
        return []
    latest = (
        select(Judgment.annotator_id, Screen.shown)
        .join(Question, Question.id == Judgment.question_id)
        .join(Screen)
    )
    latest = latest.where(Judgment.aspect_id == stream.aspects[0].id, Screen.layout == stream.layout)
    latest = latest.where(Question.purpose.in_(LEARNING_PURPOSES), Judgment.answer.in_(["left", "right"]))
    rows = session.execute(latest.order_by(Judgment.id.desc()).limit(200)).all()
    if len({annotator for annotator, _ in rows}) < 2:
        return []
    picked = [tuple(rows[index].shown["documents"]) for index in rng.permutation(len(rows))[:count]]
    return [
        Draft(ids, Purpose.REPEAT)
        for ids in picked
        if all(session.get_one(Document, i).role == DocumentRole.POOL for i in ids)
    ]


def _unfinished_run(session: Session, stream: Stream) -> tuple[int, int] | None:
    """The anchor that annotators are reading now, and how many more screens it should last."""
    if stream.run_length == 1:
        return None
    latest = select(Question.anchor_id).join(Judgment).where(Judgment.aspect_id == stream.aspects[0].id)
    latest = latest.where(Question.purpose.in_(LEARNING_PURPOSES)).order_by(Judgment.id.desc())
    anchors = session.scalars(latest.limit(3 * stream.run_length)).all()
    if not anchors or session.get_one(Document, anchors[0]).role != DocumentRole.POOL:
        return None
    left = stream.run_length - anchors.count(anchors[0])
    return (anchors[0], left) if left > 0 else None


@lru_cache(maxsize=16)
def _pool_ids(
    workspace: Workspace, study_id: int, revision: int, role: DocumentRole, first: int | None
) -> list[int]:
    query = select(Document.id, Document.role).filter_by(study_id=study_id)
    query = query.where(Document.role.in_(POOL_ROLES if first else [role])).order_by(Document.text_hash)
    with workspace.read() as session:
        return [document_id for document_id, found in session.execute(query.limit(first)) if found == role]
