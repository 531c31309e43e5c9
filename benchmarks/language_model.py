"""A simulated person and a simulated language model, through the use cases of the live loop."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from annotator.store.enums import Channel, ModelState, Source
from annotator.study.evaluation.simulation import Plan, Run, scratch_workspace, unseen_vectors
from annotator.study.evaluation.splits import LabelledSplit
from annotator.study.language_model.agenda import agenda_of
from annotator.study.language_model.annotating import annotate
from annotator.study.language_model.connection import Caps, connect, connected_model, switch
from annotator.study.language_model.prompts import Prompt, Verdict
from annotator.study.language_model.replies import Completion
from annotator.study.language_model.standing import standing_of
from annotator.study.questions.asking import ask
from annotator.study.records.model_answers import compared_answers
from annotator.study.records.recording import Reply, record
from annotator.study.records.screens import streams
from annotator.study.training.refitting import publish_refit
from annotator.study.training.retraining import retrain
from annotator.study.training.schedule import deep_is_due
from benchmarks.corpora import MEASURES, load_split
from benchmarks.results import Rows, recalled, remembered
from benchmarks.suite import prepared_home
from trainer.supervision.labels import Labels
from trainer.supervision.simulated_model import SimulatedModel

CORPORA = ("banking", "cebab", "pico")
KINDS = ("none", "good", "random", "other-aspect")
MISREAD = {"banking": 0.068, "cebab": 0.068, "pico": 0.068}
"""With the leaning, each makes the model right on about 85% of the questions that it is asked."""
LEANING = 0.05
STEPS = {60: 2000, 70: 2800, 80: 3600, 90: 4300, 100: 5000}
"""After that many of the person's answers in each aspect, the model's cap is that many for each."""
TIMED_TURNS = 5


@dataclass
class SimulatedChat:
    """It never says that it is unsure, so people's questions get no hint of where it is wrong."""

    run: Run
    model: SimulatedModel
    labels: dict[str, Labels]

    def __post_init__(self):
        self.is_right = []

    def __call__(self, prompt: Prompt) -> Completion:
        rows = [self.run.rows[document.id] for document in prompt.documents]
        answer = self.model.answer(self.labels[prompt.aspect.name], *rows, self.run.seed)
        self.is_right.append(answer == self.run.split.labels[prompt.aspect.name].answer(*rows))
        return Completion(prompt.tokens, Verdict(reason="", answer=answer.name.lower(), sure=True))


def measure_model(data: Path, corpus: str, kind: str, seed: int) -> None:
    remembered(f"language-model-{corpus}-{kind}-{seed}", partial(_run, data, corpus, kind, seed))


def model_table() -> Rows:
    yield [
        "corpus",
        "simulated model",
        "seeds",
        "right",
        "agrees",
        "weight",
        "asked",
        "score",
        "after a deep retrain",
    ]
    for corpus in CORPORA:
        for kind in KINDS:
            if runs := [
                run for seed in range(10) if (run := recalled(f"language-model-{corpus}-{kind}-{seed}"))
            ]:
                formats = {
                    "right": ".0%",
                    "agrees": ".0%",
                    "weight": ".2f",
                    "asked": ",.0f",
                    "score": ".3f",
                    "deep": ".3f",
                }
                cells = (
                    format(fmean(found), spec) if (found := [run[key] for run in runs if key in run]) else "–"
                    for key, spec in formats.items()
                )
                yield [corpus, kind, len(runs), *cells]


def _run(data: Path, corpus: str, kind: str, seed: int) -> dict:
    with _new_run(data, corpus, seed) as run:
        workspace, chat, curve = run.workspace, _chat(run, corpus, kind), {}
        for by_person, by_model in STEPS.items():
            while run.answered < by_person:
                run.answer_round(by_person)
            if chat:
                caps = Caps(by_model * len(run.study.aspects), 10**9, parallel=32)
                connect(workspace, run.study, "http://simulated.invalid", kind, None, caps)
                switch(workspace, run.study, ModelState.ANSWERING)
                annotate(workspace, run.study, chat=chat)
            curve[by_person] = _score(run, corpus)
            print(f"{by_person} answers from the person: {curve[by_person]:.3f}", flush=True)
        result = {"curve": curve, "score": curve[max(STEPS)]} | (_standing(run, chat) if chat else {})
        if kind in ("none", "good") and not seed:
            result["seconds"] = _turn_seconds(run)
            if deep_is_due(workspace, run.study):
                retrain(workspace, run.study, deep=True)
                result["deep"] = _score(run, corpus)
        return result


def try_real_model(data: Path, corpus: str, url: str, name: str, key: str) -> dict:
    """A trial on the simulated person's 100 answers an aspect, and how often it is right by the labels."""
    with _new_run(data, corpus, 0) as run:
        workspace, study = run.workspace, run.study
        while run.answered < max(STEPS):
            run.answer_round(max(STEPS))
        connect(workspace, study, url, name, key, Caps(parallel=1))
        switch(workspace, study, ModelState.TRYING)
        start = time.monotonic()
        annotate(workspace, study)
        seconds, right = time.monotonic() - start, []
        with workspace.read() as session:
            for aspect in study.aspects:
                for _, said in compared_answers(session, aspect).pairs:
                    rows = (run.rows[key] for key in (said.anchor_id, said.left_id, said.right_id))
                    right.append(said.answer == run.split.labels[aspect.name].answer(*rows).name.lower())
        return asdict(standing_of(workspace, study)) | {"seconds": seconds, "right": [sum(right), len(right)]}


@contextmanager
def _new_run(data: Path, corpus: str, seed: int) -> Iterator[Run]:
    split = load_split(data, corpus)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = scratch_workspace(shutil.copytree(prepared_home(corpus, split), Path(scratch) / "home"))
        yield Run(workspace, split, Plan([max(STEPS)], screen="triplet", deep=False), seed)
        workspace.engine.dispose()


def _chat(run: Run, corpus: str, kind: str) -> SimulatedChat | None:
    models = {
        "good": SimulatedModel(MISREAD[corpus], LEANING),
        "random": SimulatedModel(lapses=1),
        "other-aspect": SimulatedModel(),
    }
    labels = _other_aspects(run.split) if kind == "other-aspect" else run.split.labels
    return SimulatedChat(run, models[kind], labels) if kind in models else None


def _other_aspects(split: LabelledSplit) -> dict[str, Labels]:
    """Each aspect's next. Banking has only one, and its other is what a message is about: a card, say."""
    names = list(split.labels)
    if len(names) > 1:
        return {name: split.labels[other] for name, other in zip(names, np.roll(names, -1), strict=True)}
    products = ("card", "transfer", "top", "cash", "account", "exchange")
    texts = (document.full_text.casefold() for document in split.corpus.documents)
    return {names[0]: Labels([next((word for word in products if word in text), "other") for text in texts])}


def _score(run: Run, corpus: str) -> float:
    found = run.split.retrieval(unseen_vectors(run.workspace, run.study, run.split))
    return fmean(getattr(retrieval, MEASURES[corpus]) for retrieval in found.values())


def _standing(run: Run, chat: SimulatedChat) -> dict:
    with run.workspace.read() as session:
        model = connected_model(session, run.study)
        agendas = [agenda_of(session, run.study, aspect, model) for aspect in run.study.aspects]
    reviews = [pair for agenda in agendas for pair in agenda.compared.with_model(agenda.annotator_id, True)]
    return {
        "right": fmean(chat.is_right),
        "agrees": fmean(agenda.trust.agreement.share for agenda in agendas),
        "weight": fmean(agenda.trust.weight for agenda in agendas),
        "asked": model.questions / len(agendas),
        "reviews": dict(
            Counter("upheld" if p.answer == m.as_shown_in(p) else "overruled" for p, m in reviews)
        ),
        "aspects": [
            [a.trust.agreement.share, a.trust.chance, a.trust.weight, a.waiting_for] for a in agendas
        ],
    }


def _turn_seconds(run: Run) -> dict[str, list[float]]:
    """The processor time to choose 16 questions for people, and to learn from one more answer, in a copy."""
    home = run.workspace.settings.home
    workspace = scratch_workspace(shutil.copytree(home, home.with_name("timed")))
    seconds, stream = {"choose": [], "refit": []}, streams(run.study)[0]
    for _ in range(TIMED_TURNS + 1):
        start = time.process_time()
        offers = ask(workspace, run.study, stream, 16, Channel.API)
        seconds["choose"].append(time.process_time() - start)
        with workspace.write(run.study) as session:
            record(session, [Reply(offers[0].screen.questions[0], "timed", "left")], Source.SIMULATION)
        start = time.process_time()
        publish_refit(workspace, run.study, wait=False)
        seconds["refit"].append(time.process_time() - start)
    workspace.engine.dispose()
    return {step: [round(one, 3) for one in found[1:]] for step, found in seconds.items()}
