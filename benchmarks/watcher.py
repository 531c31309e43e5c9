"""The time from an answer to queued questions that were chosen with it."""

import threading
import time
from bisect import bisect_left
from dataclasses import dataclass, field

from sqlalchemy import func, select

from annotator.store.enums import Channel, OfferState
from annotator.store.ledger import Judgment, Question, Screen
from annotator.store.operations import Offer
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace


@dataclass
class Watcher:
    """Notes when questions are in Label Studio, and which judgments the head that chose them had learned."""

    workspace: Workspace
    study: Study
    queued: dict[int, list[tuple[int, float]]] = field(default_factory=dict)
    done: threading.Event = field(default_factory=threading.Event)

    def watch(self) -> None:
        latest = select(Offer.aspect_id, func.max(Screen.proposed_by)).join(Screen).group_by(Offer.aspect_id)
        latest = latest.where(
            Offer.study_id == self.study.id,
            Offer.state == OfferState.OPEN,
            Offer.channel == Channel.LABEL_STUDIO,
            Offer.task_id.is_not(None),
        )
        seen = {}
        while not self.done.wait(0.1):
            with self.workspace.read() as session:
                for aspect_id, number in session.execute(latest).all():
                    if number and seen.get(aspect_id) != number:
                        seen[aspect_id] = number
                        version = session.scalars(
                            select(Version).filter_by(study_id=self.study.id, number=number)
                        ).one()
                        learned = head_records(version)[aspect_id].inputs.last_judgment_id
                        self.queued.setdefault(aspect_id, []).append((learned, time.monotonic()))

    def delays(self, answered_at: dict[str, float]) -> list[float]:
        """For each answer. The first few, before any head chooses, wait until one does."""
        with self.workspace.read() as session:
            rows = session.execute(select(Question.key, Question.aspect_id, Judgment.id).join(Judgment)).all()
        return [
            self.queued[aspect_id][bisect_left(self.queued[aspect_id], (judgment, 0))][1] - answered_at[key]
            for key, aspect_id, judgment in rows
            if key in answered_at
        ]
