"""The part of asking that needs the live version."""

import numpy as np
from sqlalchemy import exists, select

from annotator.store.enums import DocumentRole, OfferState, Purpose
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import Offer
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_and_pool, learner_of, pool_documents
from annotator.study.models.untrained import backbone_spaces, searched_rows
from annotator.study.records.measurements import progress_of
from annotator.study.records.screens import Draft, Stream
from annotator.workspace import Workspace
from trainer.evaluation.precision import Space
from trainer.heads.learner import Learner
from trainer.selection.batches import Batch, Ranking
from trainer.selection.checks import check_ranking
from trainer.selection.ranking import chosen_ranking

FEWEST_WAITING = 10


def choose(
    workspace: Workspace,
    study: Study,
    stream: Stream,
    version: Version,
    batch: Batch,
    count: int,
    run: tuple[int, int] | None,
    selector: str,
    rng: np.random.Generator,
) -> list[Draft]:
    documents = pool_documents(workspace, study, version.trunk)
    open_rows = np.flatnonzero(
        (documents.roles == DocumentRole.POOL) & ~np.isin(documents.ids, list(batch.used))
    )
    if len(open_rows) < 3:
        return []
    anchor_row = documents.rows.get(run[0]) if run else None
    learners = _learners(workspace, study, stream, version)
    waiting = _waiting(workspace, stream, documents.rows, max(FEWEST_WAITING, 2 * count))
    ranking = chosen_ranking(learners, documents.ids, open_rows, selector, rng, anchor_row, waiting)
    return [
        Draft(screen, Purpose.TARGETED if screen in ranking.targeted else Purpose.CHOSEN, version.number)
        for screen in batch.fill(ranking, count, None if anchor_row is None else run)
    ]


def near_checks(
    workspace: Workspace, study: Study, stream: Stream, version: Version, rng: np.random.Generator
) -> Ranking | None:
    """Documents that are set aside, against their near neighbours. None until some have been read."""
    documents = pool_documents(workspace, study, version.trunk)
    if not documents.is_check.any() or len(searched := searched_rows(documents)) < 2:
        return None
    anchors, models = np.flatnonzero(documents.is_check), []
    used = np.concatenate([anchors, searched])
    places = np.arange(len(anchors), len(used))
    for aspect in stream.aspects:
        head, pool = head_and_pool(workspace, study, version, aspect)
        models.append(Space(head.embed(pool.take(used)).numpy(), places))
    backbones = backbone_spaces(workspace, study, version)
    with workspace.read() as session:
        progress = progress_of(session, stream.aspects[rng.integers(len(stream.aspects))], version)
    # Mostly against the backbone that the gain is measured by, but the other can still overtake it.
    names = [*backbones, *[progress.gain.backbone] * 3] if progress and progress.gain else list(backbones)
    spaces = {name: Space(space.vectors[used], places) for name, space in backbones.items()}
    rivals = [spaces[name] for name in names if name in spaces] or models
    return check_ranking(models, rivals, np.arange(len(anchors)), documents.ids[used], rng)


def _waiting(workspace: Workspace, stream: Stream, rows: dict[int, int], count: int) -> list[list[int]]:
    """The pool rows of the latest open questions. People answer those while the next are being chosen."""
    query = (
        select(Question.anchor_id, Question.left_id, Question.right_id)
        .join(Offer, Offer.screen_id == Question.screen_id)
        .where(
            Question.aspect_id == stream.aspects[0].id, ~exists().where(Judgment.question_id == Question.id)
        )
        .where(Offer.study_id == stream.aspects[0].study_id, Offer.state == OfferState.OPEN)
    )
    with workspace.read() as session:
        found = session.execute(query.order_by(Question.id.desc()).limit(count)).all()
    return [[rows[key] for key in keys] for keys in found if all(key in rows for key in keys)]


def _learners(workspace: Workspace, study: Study, stream: Stream, version: Version) -> list[Learner]:
    with workspace.read() as session:
        return [learner_of(workspace, session, study, version, aspect) for aspect in stream.aspects]
