"""People's questions where a language model is doubtful, or has been wrong."""

import numpy as np
from sqlalchemy import exists, select

from annotator.store.enums import OfferState, Purpose
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import Offer
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.loading import head_and_pool, pool_documents
from annotator.study.records.model_answers import compared_answers, counted_answers
from annotator.study.records.screens import Draft, Stream
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.heads.learner import Learner
from trainer.hyperparameters import REVIEW_SHARE
from trainer.selection.batches import Batch
from trainer.selection.reviews import review_order


def reviews(
    workspace: Workspace,
    study: Study,
    stream: Stream,
    version: Version,
    batch: Batch,
    screens: int,
    rng: np.random.Generator,
) -> list[Draft]:
    """Their share of that many screens, for one of the stream's aspects whose head learns from a model."""
    aspects = [aspect for aspect in stream.aspects if head_records(version)[aspect.id].model_answers]
    if not aspects or not (count := rng.binomial(screens, REVIEW_SHARE)):
        return []
    aspect, documents = aspects[rng.integers(len(aspects))], pool_documents(workspace, study, version.trunk)
    is_waiting = exists().where(Offer.screen_id == Question.screen_id, Offer.state == OfferState.OPEN)
    is_answered = exists().where(Judgment.question_id == Question.id)
    earlier = select(Question.anchor_id).filter_by(aspect_id=aspect.id, purpose=Purpose.REVIEW)
    with workspace.read() as session:
        answers, is_unsure = counted_answers(session, aspect, documents.rows)
        compared = compared_answers(session, aspect)
        reviewed = list(session.scalars(earlier.where(is_waiting | is_answered)))
    rows = documents.rows
    mistakes = np.array(
        [rows[said.anchor_id] for said, _ in compared.mistakes if said.anchor_id in rows], int
    )
    is_open = ~np.isin(documents.ids[answers.documents[:, 0]], reviewed)
    learner = Learner(*head_and_pool(workspace, study, version, aspect), answers[is_open])
    order = review_order(learner, is_unsure[is_open], mistakes, rng)
    ranked = documents.ids[learner.triplets.documents[order]].tolist()
    return [Draft(ids, Purpose.REVIEW, version.number) for ids in batch.fill(lambda _: ranked, count)]
