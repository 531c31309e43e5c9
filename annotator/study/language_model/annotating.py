"""A language model at work: it answers people's questions to be measured, and then the bulk."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from math import inf

import numpy as np

from annotator.store.columns import now
from annotator.store.enums import ModelState, Purpose, ScreenKind
from annotator.store.language_models import LanguageModel
from annotator.store.studies import Aspect, Document, Study
from annotator.study.language_model.agenda import Agenda, agenda_of, asked_triples, examples_for
from annotator.study.language_model.connection import ACTIVE, connected_model, halt, kept_key
from annotator.study.language_model.replies import Chat, EndpointError
from annotator.study.language_model.sending import Sender
from annotator.study.records.model_answers import triple_of
from annotator.study.records.screens import Draft, Stream
from annotator.study.records.versions import head_records, live_version, stale_aspects
from annotator.workspace import Workspace
from trainer.reporting import Report, silent
from trainer.selection import SELECTORS
from trainer.selection.batches import Batch, shuffled

SMALLEST_ROUND, LARGEST_ROUND, ROUND_GROWTH = 60, 300, 1 / 3
"""The head learns after each round of the bulk, and then chooses the next."""
CHOSEN_AT_ONCE = 100
NOTHING_TO_ASK = timedelta(minutes=2)


@dataclass(frozen=True)
class Outcome:
    replies: int = 0
    stopped_by: str = ""

    def __str__(self) -> str:
        count = f"{self.replies:,} {'reply' if self.replies == 1 else 'replies'}"
        return f"The language model gave {count}. {self.stopped_by}".strip()


def has_work(workspace: Workspace, study: Study) -> bool:
    with workspace.read() as session:
        model, study = session.get(LanguageModel, study.id), session.get_one(Study, study.id)
        if model and model.state in ACTIVE and not _is_resting(model):
            agendas = (agenda_of(session, study, aspect, model) for aspect in study.aspects)
            if model.state == ModelState.TRYING or any(agenda.trials or agenda.room for agenda in agendas):
                return True
        # A worker was killed after some answers, and before it had learned from them.
        version = live_version(session, study) if model and not study.pinned else None
        return bool(
            version
            and len(stale_aspects(session, study, version))
            > len(stale_aspects(session, study, version, True))
        )


def annotate(
    workspace: Workspace,
    study: Study,
    report: Report = silent,
    seconds: float = inf,
    chat: Chat | None = None,
) -> Outcome:
    """Until nothing is left, something stops it, or the time is up.

    `chat` stands in for the connected endpoint in a simulation. What stopped it is kept for the admin.
    """
    deadline = time.monotonic() + seconds
    with workspace.files(study).lock("language-model"):
        with workspace.read() as session:
            model = session.get(LanguageModel, study.id)
        if not model or model.state not in ACTIVE or _is_resting(model):
            _learn(workspace, study)
            return Outcome()
        with _chat(workspace, study, model, chat) as chat:

            def may_go_on() -> bool:
                report(
                    min(1.0, (model.questions + sender.answered) / model.most_questions),
                    f"Asking {model.name}",
                )
                return time.monotonic() < deadline

            sender = Sender(workspace, study, model, chat, may_go_on)
            stopped_by = ""
            try:
                while _round(sender) and may_go_on():
                    _learn(workspace, study)
            except EndpointError as error:
                halt(workspace, model, stopped_by := str(error), error.rest)
        _learn(workspace, study)
        return Outcome(sender.answered, stopped_by)


@contextmanager
def open_chat(workspace: Workspace, study: Study, model: LanguageModel) -> Iterator[Chat]:
    from annotator.study.language_model.endpoint import chat_with

    with chat_with(model, kept_key(workspace, study, model)) as chat:
        yield chat


def _chat(
    workspace: Workspace, study: Study, model: LanguageModel, given: Chat | None
) -> AbstractContextManager[Chat]:
    return nullcontext(given) if given else open_chat(workspace, study, model)


def _is_resting(model: LanguageModel) -> bool:
    return bool(model.resting_until and model.resting_until > now())


def _learn(workspace: Workspace, study: Study) -> None:
    """Here, and not in the live loop, whose turns are for people."""
    with workspace.read() as session:
        version = live_version(session, study := session.get_one(Study, study.id))
        is_stale = version and stale_aspects(session, study, version)
    if is_stale:
        from annotator.study.training.refitting import refit  # It imports torch.

        refit(workspace, study)


def _round(sender: Sender) -> bool:
    """The aspect that is furthest behind gets its turn. Returns whether there may be more to do."""
    workspace, model = sender.workspace, sender.model
    with workspace.read() as session:
        if not (present := session.get(LanguageModel, model.study_id)) or present.state not in ACTIVE:
            return False
        study = sender.study = session.get_one(Study, model.study_id)
        agendas = {aspect: agenda_of(session, study, aspect, present) for aspect in study.aspects}
        is_answering = model.state == ModelState.ANSWERING
        due = [aspect for aspect, own in agendas.items() if own.trials or (is_answering and own.room)]
        if due:
            aspect = min(due, key=lambda aspect: (not agendas[aspect].trials, agendas[aspect].answered))
            examples = examples_for(session, study, aspect, agendas[aspect].compared)
    if not due:
        if not is_answering:
            halt(workspace, model, "")
        return False
    agenda = agendas[aspect]
    rng = np.random.default_rng([study.seed, aspect.id, present.questions])
    drafts = [Draft(triple, Purpose.TRIAL) for triple in agenda.trials]
    if not (drafts := drafts or _bulk(workspace, study, aspect, agenda, rng)):
        raise EndpointError("There is no new question to ask it now.", NOTHING_TO_ASK)
    return sender.send(aspect, examples, [replace(d, documents=shuffled(d.documents, rng)) for d in drafts])


def _bulk(
    workspace: Workspace, study: Study, aspect: Aspect, agenda: Agenda, rng: np.random.Generator
) -> list[Draft]:
    """Chosen as people's are, but never a check, and never the same twice."""
    from annotator.study.questions.choosing import choose  # It imports torch.

    wanted = min(agenda.room, LARGEST_ROUND, max(SMALLEST_ROUND, int(ROUND_GROWTH * agenda.answered)))
    stream, drafts = Stream(ScreenKind.TRIPLET, (aspect,)), list[Draft]()
    with workspace.read() as session:
        version, model = live_version(session, study), connected_model(session, study)
        if not version or aspect.id not in head_records(version):
            return []
        batch = Batch(lambda key: session.get_one(Document, key).text)
        while (count := min(CHOSEN_AT_ONCE, wanted - len(drafts))) and (
            found := choose(workspace, study, stream, version, batch, count, None, SELECTORS[0], rng)
        ):
            drafts += found
        asked = asked_triples(session, aspect, model, agenda.annotator_id, {d.documents[0] for d in drafts})
    return [
        replace(draft, purpose=Purpose.BULK_TARGETED if draft.purpose == Purpose.TARGETED else Purpose.BULK)
        for draft in drafts
        if triple_of(*draft.documents) not in asked
    ]
