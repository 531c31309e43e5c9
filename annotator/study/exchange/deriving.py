"""A warm start without annotators: triplets derived from a column of labels or summaries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.store.enums import DocumentRole, HoldoutKind, Purpose, ScreenKind, Source
from annotator.store.ledger import Judgment, Question
from annotator.store.studies import Annotator, Aspect, Document, Study
from annotator.study.records.annotators import LONGEST_NAME
from annotator.study.records.columns import Columns, naming_column
from annotator.study.records.documents import note_corpus_change, text_hash
from annotator.study.records.holdout_scores import holdout_of
from annotator.study.records.judgments import current
from annotator.study.records.recording import Reply, record
from annotator.study.records.screens import Draft, Stream, write_screens
from annotator.study.records.studies import find_aspect
from annotator.workspace import Workspace
from trainer.errors import ConflictError
from trainer.supervision.derived import label_triplets, summary_triplets
from trainer.triplets import shuffled_sides

Triplet = tuple[int, int, int]
"""The ids of an anchor, the nearer and the farther document."""


@dataclass(frozen=True)
class Derived:
    aspect: str
    annotator: str
    """The name that the triplets are recorded under. Excluding it takes them out of the learning."""
    added: int
    total: int


def derive_from_labels(
    workspace: Workspace, study: Study, columns: Mapping[str, str], count: int
) -> list[Derived]:
    """Bring each aspect up to `count` triplets from its column, if there are that many to draw."""
    with workspace.write(study) as session:
        documents = _pool(session, study)
        fields, results = Columns(session, study, documents), []
        for name, column in columns.items():
            classes, held = fields.classes(column), holdout_of(session, find_aspect(study, name))
            if held and (held.kind, held.name) == (HoldoutKind.COLUMN, fields.full_name(column)):
                raise ConflictError(f"The column {held.name!r} is the test set of {name}. Remove that first.")
            with naming_column(column):
                drawn = label_triplets(classes, study.seed)
            triplets = ((documents[a].id, documents[b].id, documents[c].id) for a, b, c in drawn)
            results.append(_top_up(session, study, name, fields.full_name(column), triplets, count))
        return results


def derive_from_summaries(
    workspace: Workspace, study: Study, columns: Mapping[str, str], count: int, group: str | None = None
) -> list[Derived]:
    """As `derive_from_labels`. The summaries are stored as documents that are learned from, never shown."""
    with workspace.write(study) as session:
        documents = _pool(session, study)
        fields, results = Columns(session, study, documents), []
        cells = {name: fields.cells(column) for name, column in columns.items()}
        groups = fields.cells(group) if group else [""] * len(documents)
        summaries = _Summaries(session, study)
        for name, column in columns.items():
            with naming_column(column):
                drawn = summary_triplets(cells, name, groups, study.seed)
            triplets = ((documents[row].id, summaries.id_of(s), summaries.id_of(o)) for row, s, o in drawn)
            origin = fields.full_name(column) + (f" by {fields.full_name(group)}" if group else "")
            results.append(_top_up(session, study, name, origin, triplets, count))
        if any(result.added for result in results):
            note_corpus_change(session, study)
        return results


def _pool(session: Session, study: Study) -> Sequence[Document]:
    """Without the check documents, which stay unseen so that they can measure the result."""
    return session.scalars(
        select(Document).filter_by(study_id=study.id, role=DocumentRole.POOL).order_by(Document.id)
    ).all()


def _top_up(
    session: Session, study: Study, name: str, origin: str, triplets: Iterable[Triplet], count: int
) -> Derived:
    aspect, annotator = find_aspect(study, name), f"{Source.DERIVED}: {origin}"[:LONGEST_NAME].strip()
    known = _known(session, aspect, annotator)
    new = list(islice((found for found in triplets if found not in known), max(0, count - len(known))))
    shown = shuffled_sides(new, study.seed + len(known))
    drafts = [Draft(documents, Purpose.DERIVED) for documents, _ in shown]
    screens = write_screens(session, study, Stream(ScreenKind.TRIPLET, (aspect,)), drafts)
    replies = [
        Reply(s.questions[0], annotator, a.name.lower()) for s, (_, a) in zip(screens, shown, strict=True)
    ]
    return Derived(aspect.name, annotator, record(session, replies, Source.DERIVED), len(known) + len(new))


def _known(session: Session, aspect: Aspect, annotator: str) -> set[Triplet]:
    query = current(Question.anchor_id, Question.left_id, Question.right_id, Judgment.answer)
    query = query.join(Annotator, Annotator.id == Judgment.annotator_id).where(
        Judgment.aspect_id == aspect.id, Judgment.source == Source.DERIVED, Annotator.name == annotator
    )
    return {
        (anchor, left, right) if answer == "left" else (anchor, right, left)
        for anchor, left, right, answer in session.execute(query)
    }


class _Summaries:
    """Each distinct text is stored once."""

    def __init__(self, session: Session, study: Study) -> None:
        self.session, self.study = session, study
        stored = select(Document.text_hash, Document.id).filter_by(
            study_id=study.id, role=DocumentRole.SUMMARY
        )
        self.ids = dict(session.execute(stored).all())

    def id_of(self, text: str) -> int:
        if (digest := text_hash(text)) not in self.ids:
            document = Document(
                study_id=self.study.id,
                key=f"summary:{digest}",
                title="",
                text=text,
                text_hash=digest,
                words=len(text.split()),
                fields={},
                identifiers="",
                role=DocumentRole.SUMMARY,
            )
            self.session.add(document)
            self.session.flush()
            self.ids[digest] = document.id
        return self.ids[digest]
