"""Putting one aspect's questions to a language model, a few at a time, and recording each reply at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from annotator.store.enums import ScreenKind, Source
from annotator.store.language_models import LanguageModel, ModelReply
from annotator.store.studies import Annotator, Aspect, Exclusion, Study, Wording
from annotator.study.language_model.connection import ACTIVE, annotator_name
from annotator.study.language_model.prompts import (
    LONGEST_REASON,
    Example,
    Prompt,
    Verdict,
    one_line,
    question_prompt,
)
from annotator.study.language_model.replies import Chat, Completion, EndpointError
from annotator.study.language_model.spending import cap_in_the_way, charge, settle
from annotator.study.records.documents import documents_by_id
from annotator.study.records.recording import Reply, record
from annotator.study.records.screens import Draft, Stream, write_screens
from annotator.workspace import Workspace

MOST_UNUSABLE = 10
"""Replies in a row, after which no more are paid for."""


@dataclass
class Sender:
    """`study` and `model` are as they were read. When either changes, nothing more is sent."""

    workspace: Workspace
    study: Study
    model: LanguageModel
    chat: Chat
    may_go_on: Callable[[], bool]
    """It is asked before each request, and may raise to cancel. Those in flight are recorded either way."""
    answered: int = 0
    _in_flight: dict[Future, tuple[Draft, Prompt]] = field(default_factory=dict)
    _failure: BaseException | None = None

    def send(self, aspect: Aspect, examples: Sequence[Example], drafts: Sequence[Draft]) -> bool:
        """Returns whether all were sent. It raises an `EndpointError` if the model has to stop or rest."""
        waiting, done = list(reversed(drafts)), set[Future]()
        with ThreadPoolExecutor(self.model.parallel) as threads:
            while True:
                with self.workspace.write(self.study, durable=bool(done)) as session:
                    model = session.get(LanguageModel, self.study.id)
                    is_current = self._is_current(session, aspect, model)
                    self._record(session, aspect, model, done)
                    ready = (
                        self._charge(session, aspect, model, examples, waiting)
                        if model and is_current
                        else []
                    )
                self._in_flight |= {threads.submit(self.chat, prompt): (d, prompt) for d, prompt in ready}
                if not self._in_flight:
                    break
                try:
                    done = wait(self._in_flight, return_when=FIRST_COMPLETED).done
                except KeyboardInterrupt as interrupt:
                    if self._failure:
                        raise
                    self._failure, done = interrupt, set()
        if self._failure:
            raise self._failure
        return not waiting

    def _is_current(self, session: Session, aspect: Aspect, model: LanguageModel | None) -> bool:
        """No text goes out after the model was stopped or excluded, or a document was removed."""
        if not model or model.state not in ACTIVE or model.changed_at != self.model.changed_at:
            return False
        wording = select(func.max(Wording.id)).filter_by(aspect_id=aspect.id).scalar_subquery()
        is_excluded = exists().where(
            Exclusion.study_id == self.study.id,
            Exclusion.annotator_id == Annotator.id,
            Annotator.name == annotator_name(model),
        )
        query = select(Study.corpus_revision, wording, Study.archived | Aspect.paused | is_excluded)
        found = session.execute(query.join(Aspect).where(Aspect.id == aspect.id)).one()
        return tuple(found) == (self.study.corpus_revision, aspect.wording.id, False)

    def _charge(
        self,
        session: Session,
        aspect: Aspect,
        model: LanguageModel,
        examples: Sequence[Example],
        waiting: list[Draft],
    ) -> list[tuple[Draft, Prompt]]:
        try:
            free = model.parallel - len(self._in_flight) if not self._failure and self.may_go_on() else 0
        except Exception as cancelled:
            self._failure, free = cancelled, 0
        ready: list[tuple[Draft, Prompt]] = []
        following = waiting[::-1][:free]
        documents = documents_by_id(session, (key for draft in following for key in draft.documents))
        for draft in following:
            prompt = question_prompt(aspect, examples, [documents[key] for key in draft.documents])
            if cap := cap_in_the_way(model, prompt):
                if not ready and not self._in_flight:  # Those may yet cost less than they were charged.
                    self._failure = EndpointError(cap)
                break
            charge(model, prompt)
            ready.append((waiting.pop(), prompt))
        return ready

    def _record(
        self, session: Session, aspect: Aspect, model: LanguageModel | None, done: set[Future]
    ) -> None:
        drafts, completions = [], list[Completion[Verdict]]()
        for future in [future for future in self._in_flight if future in done]:
            draft, prompt = self._in_flight.pop(future)
            if error := future.exception():
                self._failure = self._failure or error
            else:
                drafts.append(draft)
                completions.append(future.result())
            if model and (not error or isinstance(error, EndpointError)):
                settle(model, prompt, error if isinstance(error, EndpointError) else future.result())
        if not drafts:
            return
        screens = write_screens(session, self.study, Stream(ScreenKind.TRIPLET, (aspect,)), drafts)
        revision = session.scalar(select(Study.corpus_revision).filter_by(id=self.study.id))
        may_quote, replies = revision == self.study.corpus_revision, []
        for (question,), completion in zip(
            (screen.questions for screen in screens), completions, strict=True
        ):
            verdict = completion.reply or Verdict(reason="", answer="skip", sure=False)
            replies.append(Reply(question, annotator_name(self.model), verdict.answer))
            session.add(
                ModelReply(
                    question_id=question.id,
                    aspect_id=aspect.id,
                    is_sure=verdict.sure,
                    reason=one_line(verdict.reason, 2 * LONGEST_REASON) if may_quote else "",
                    problem=completion.problem,
                    tokens=completion.tokens,
                )
            )
        self.answered += record(session, replies, Source.MODEL)
        if model and model.state in ACTIVE:
            model.message = ""
        if completions[-1].problem and self._only_problems(session):
            message = f"Its last {MOST_UNUSABLE} replies could not be used. {completions[-1].problem}"
            self._failure = self._failure or EndpointError(message)

    def _only_problems(self, session: Session) -> bool:
        own = ModelReply.aspect_id.in_([aspect.id for aspect in self.study.aspects])
        latest = select(ModelReply.problem).where(own).order_by(ModelReply.question_id.desc())
        return sum(map(bool, session.scalars(latest.limit(MOST_UNUSABLE)))) == MOST_UNUSABLE
