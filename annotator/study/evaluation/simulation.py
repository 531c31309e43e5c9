"""The live loop, answered by simulated annotators, and scored on documents that the study never sees."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from annotator.settings import Settings
from annotator.store.enums import Channel, OfferState, Source
from annotator.store.ledger import Screen
from annotator.store.operations import Offer
from annotator.store.studies import Annotator, Document, Study
from annotator.study.evaluation.splits import LabelledSplit
from annotator.study.models.caching import cache_texts, cached_features
from annotator.study.models.loading import head_of
from annotator.study.progress.reading_cost import words_read
from annotator.study.progress.status import AspectStatus, study_status
from annotator.study.questions.asking import ask
from annotator.study.questions.vetting import vet_annotators
from annotator.study.records.recording import Reply, record
from annotator.study.records.screens import Stream, streams
from annotator.study.records.studies import create_study, find_study, reword_aspect, set_screen
from annotator.study.records.versions import require_live_version
from annotator.study.training.preparing import catch_up
from annotator.study.training.refitting import refit
from annotator.study.training.retraining import retrain
from annotator.study.training.schedule import deep_is_due
from annotator.workspace import Workspace
from trainer.encoders import DEFAULT_ENCODER
from trainer.evaluation.retrieval import Retrieval
from trainer.reporting import Report, part, silent
from trainer.selection import SELECTORS, check_selector
from trainer.supervision.simulated import SimulatedAnnotator

STUDY = "simulation"
ATTENTION_ROUNDS = 5
"""After each round of answers."""


@dataclass(frozen=True)
class Plan:
    budgets: Sequence[int]
    """Screens answered for each aspect at which to measure, rising. Ties, skips and checks all count."""
    selector: str = SELECTORS[0]
    screen: str | None = None
    deep: bool = True
    """Whether deep retrains happen, as they fall due, however long they take."""
    annotators: Sequence[SimulatedAnnotator] = (SimulatedAnnotator(),)
    """They take turns."""
    encoder: str = DEFAULT_ENCODER
    measure_retrains: bool = False
    """Whether to measure after each deep retrain too."""


@dataclass(frozen=True)
class Point:
    answers: int
    retrieval: dict[str, Retrieval]
    """By aspect, among the unseen documents."""
    given: dict[str, int]
    """How often each answer has been given, over all aspects."""
    words: int
    """Read so far, over all aspects, if each document is read in full."""
    highlighted_words: int
    """The same, if only titles and highlights are read where there are highlights."""
    deep_seconds: list[float]
    """The processor time of each deep retrain so far."""
    aspects: list[AspectStatus]
    unreliable: list[str]


def prepare_simulation(
    split: LabelledSplit, home: Path, backbone: str | None, screen: str | None = None, report: Report = silent
) -> None:
    """Make an installation with the split's study and cached features, for `simulate` to copy."""
    workspace = scratch_workspace(home)
    study, _ = create_study(workspace, STUDY, split.corpus, split.aspects, backbone, screen, seed=0)
    version = catch_up(workspace, study, part(report, 0, 0.67))
    report(0.67, "Reading the unseen documents")
    cache_texts(workspace, study, version.trunk, split.unseen)
    workspace.engine.dispose()


def simulate(
    split: LabelledSplit, prepared: Path, plan: Plan, seed: int, report: Report = silent
) -> Iterator[Point]:
    check_selector(plan.selector)
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(scratch_workspace(shutil.copytree(prepared, Path(scratch) / "home")), split, plan, seed)
        for budget in plan.budgets:
            while run.answered < budget:
                retrains = len(run.deep_seconds)
                run.answer_round(budget, report)
                if plan.measure_retrains and len(run.deep_seconds) > retrains and run.answered < budget:
                    yield run.measure()
            yield run.measure()
        run.workspace.engine.dispose()


@dataclass
class Run:
    workspace: Workspace
    split: LabelledSplit
    plan: Plan
    seed: int
    answered: int = 0
    vetted_through: int = 0
    deep_seconds: list[float] = field(default_factory=list)
    given: Counter[str] = field(default_factory=Counter)
    words: Counter[bool] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        study = find_study(self.workspace, STUDY)
        with self.workspace.write(study) as session:
            session.get_one(Study, study.id).seed = self.seed
            ids = session.scalars(select(Document.id).order_by(Document.id)).all()
        set_screen(self.workspace, study, self.plan.screen or study.screen, study.highlight)
        for aspect, wanted in zip(study.aspects, self.split.aspects, strict=True):
            if aspect.description != wanted.description:
                reword_aspect(self.workspace, study, aspect, wanted.description, "")
        self.study = find_study(self.workspace, STUDY)
        self.rows = {document_id: row for row, document_id in enumerate(ids)}
        self.rng = np.random.default_rng(self.seed)
        self.last_anchors: dict[tuple[int | None, str], int] = {}
        refit(self.workspace, self.study)

    def answer_round(self, budget: int, report: Report = silent) -> None:
        """The live loop refits after every answer. Rounds stand in for that, at a small loss."""
        report(self.answered / self.plan.budgets[-1], f"Simulating: {self.answered} answers")
        self.answer(min(budget - self.answered, max(10, self.answered // 8)))

    def answer(self, count: int) -> None:
        for stream in streams(self.study):
            offers = ask(self.workspace, self.study, stream, count, Channel.LABEL_STUDIO, self.plan.selector)
            replies = []
            with self.workspace.write(self.study) as session:
                for turn, offer in enumerate(offers, self.answered):
                    annotator = self.plan.annotators[turn % len(self.plan.annotators)]
                    answers = simulated_answers(
                        offer.screen, stream, annotator, self.split, self.rows, self.rng
                    )
                    self.given.update(answers)
                    pairs = zip(offer.screen.questions, answers, strict=True)
                    replies += [Reply(question, annotator.name, answer) for question, answer in pairs]
                    reader = (stream.aspect_id, annotator.name)
                    for skim in (False, True):
                        self.words[skim] += words_read(
                            session, offer.screen, self.last_anchors.get(reader), skim
                        )
                    self.last_anchors[reader] = offer.screen.shown["documents"][0]
                record(session, replies, Source.SIMULATION)
        self.answered += count
        if len(self.plan.annotators) > 1:
            self.vet()
        refit(self.workspace, self.study)
        if self.plan.deep and deep_is_due(self.workspace, self.study):
            start = time.process_time()
            retrain(self.workspace, self.study, encoder_name=self.plan.encoder)
            self.deep_seconds.append(time.process_time() - start)

    def vet(self) -> None:
        """A team gets attention questions, as in the live loop. They come on top of the budget."""
        by_aspect = {stream.aspect_id: stream for stream in streams(self.study)}
        people = {annotator.name: annotator for annotator in self.plan.annotators}
        waiting = select(Offer, Annotator.name).join(Annotator).where(Offer.state == OfferState.OPEN)
        for _ in range(ATTENTION_ROUNDS):
            self.vetted_through = vet_annotators(self.workspace, self.study, self.vetted_through)
            with self.workspace.write(self.study) as session:
                for offer, name in session.execute(waiting).all():
                    screen, stream = offer.screen, by_aspect[offer.aspect_id]
                    answers = simulated_answers(screen, stream, people[name], self.split, self.rows, self.rng)
                    pairs = zip(screen.questions, answers, strict=True)
                    record(session, [Reply(q, name, answer) for q, answer in pairs], Source.SIMULATION)
                    offer.state = OfferState.ANSWERED

    def measure(self) -> Point:
        status = study_status(self.workspace, self.study)
        vectors = unseen_vectors(self.workspace, self.study, self.split)
        return Point(
            self.answered,
            self.split.retrieval(vectors),
            dict(self.given),
            self.words[False],
            self.words[True],
            list(self.deep_seconds),
            status.aspects,
            [annotator.name for annotator in status.annotators if annotator.warning],
        )


def unseen_vectors(workspace: Workspace, study: Study, split: LabelledSplit) -> dict[str, NDArray]:
    version = require_live_version(workspace, study)
    features = cached_features(workspace, study, version.trunk, split.unseen)
    return {a.name: head_of(workspace, study, version, a)(features).numpy() for a in study.aspects}


def simulated_answers(
    screen: Screen,
    stream: Stream,
    annotator: SimulatedAnnotator,
    split: LabelledSplit,
    rows: dict[int, int],
    rng: np.random.Generator,
) -> list[str]:
    anchor, left, right = (rows[document] for document in screen.shown["documents"])
    return [
        annotator.answer(split.labels[aspect.name], anchor, left, right, rng).name.lower()
        for aspect in stream.aspects
    ]


def scratch_workspace(home: Path) -> Workspace:
    """Never the user's own database, whatever the environment says."""
    return Workspace(Settings(home=home, database_url="", auto_deep_minutes=float("inf")))
