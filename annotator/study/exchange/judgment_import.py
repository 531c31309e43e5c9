"""Judgments from users' files."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from annotator.corpus import Table, read_table
from annotator.corpus.table import naming_file
from annotator.store.enums import DocumentRole, Purpose, ScreenKind, Source
from annotator.store.ledger import Question
from annotator.store.studies import Aspect, Document, Study
from annotator.study.records.annotators import check_annotator_name
from annotator.study.records.documents import chunks, note_corpus_change
from annotator.study.records.recording import Reply, check_answer, record
from annotator.study.records.screens import Draft, Stream, write_screens
from annotator.study.records.studies import find_aspect
from annotator.workspace import Workspace
from trainer.errors import AspectwiseError, InputError

SIDES = ("anchor", "left", "right")
READ = ("question", "aspect", *SIDES, "answer", "annotator")
UNNAMED = "imported"

Triple = tuple[int, int, int, int]
"""The ids of an aspect, an anchor, a left and a right document."""


@dataclass(frozen=True)
class Imported:
    added: int
    already_known: int
    unanswered: int
    derived: int = 0
    """Rows of derived triplets, which are passed over."""


def import_judgments(workspace: Workspace, study: Study, path: Path) -> Imported:
    table = read_table(path)
    with naming_file(path):
        return import_table(workspace, study, table)


def import_table(workspace: Workspace, study: Study, table: Table) -> Imported:
    """All rows or none. A second import of the same rows adds nothing."""
    with workspace.write(study) as session:
        columns = {name: table.find(name) for name in (*READ, "source")}
        columns["question"] = columns["question"] or table.find("id")
        if table.rows:
            for name in ["answer"] if columns["question"] else ["answer", "aspect", *SIDES]:
                table.column(name)
        matcher = _Matcher(session, study)
        wanted: dict[tuple[Triple, int, str], str] = {}
        unanswered = derived = 0
        for row in table.rows:
            cells = {name: row.cells[column].strip() if column else "" for name, column in columns.items()}
            if not cells["answer"]:
                unanswered += 1
                continue
            if cells["source"].casefold() == Source.DERIVED or cells["annotator"].startswith(
                f"{Source.DERIVED}:"
            ):
                derived += 1
                continue
            with _naming_row(row.number):
                annotator = check_annotator_name(cells["annotator"] or UNNAMED)
                wanted[(*matcher.match(cells, annotator), annotator)] = check_answer(cells["answer"])
        matcher.write_new_questions()
        replies = [
            Reply(matcher.asked[triple][nth], name, answer) for (triple, nth, name), answer in wanted.items()
        ]
        added = record(session, replies, Source.FILE)
    return Imported(added, len(table.rows) - unanswered - derived - added, unanswered, derived)


class _Matcher:
    """Finds the question that a row answers. An annotator's nth row on a triple answers its nth question."""

    def __init__(self, session: Session, study: Study) -> None:
        self.session, self.study = session, study
        documents = select(Document.key, Document.id).filter_by(study_id=study.id)
        self.documents = dict(session.execute(documents.where(Document.role != DocumentRole.SUMMARY)).all())
        self.asked: dict[Triple, list[Question]] = defaultdict(list)
        self.places: dict[str, tuple[Triple, int]] = {}
        self.needed: Counter[Triple] = Counter()
        self.seen: Counter[tuple[Triple, str]] = Counter()
        questions = select(Question).join(Aspect).filter_by(study_id=study.id).order_by(Question.id)
        for question in session.scalars(questions.where(Question.purpose != Purpose.DERIVED)):
            self._index(question)

    def match(self, cells: dict[str, str], annotator: str) -> tuple[Triple, int]:
        place = self.places.get(cells["question"])
        if not all(cells[name] for name in ("aspect", *SIDES)):
            if place is None:
                raise InputError(
                    f"The study has no question {cells['question']!r}, and the row does not give an aspect, "
                    "an anchor, a left and a right document instead."
                )
            return place
        triple = self._triple(cells)
        if place and place[0] != triple:
            raise InputError(
                f"The question {cells['question']!r} was about other documents or another aspect."
            )
        nth = place[1] if place else self.seen[triple, annotator]
        self.seen[triple, annotator] += 1
        self.needed[triple] = max(self.needed[triple], nth + 1)
        return triple, nth

    def write_new_questions(self) -> None:
        """Their documents join the pool, so that the judgments can be learned from."""
        new = [
            triple for triple, count in self.needed.items() for _ in range(count - len(self.asked[triple]))
        ]
        for aspect in self.study.aspects:
            drafts = [Draft(triple[1:], Purpose.IMPORTED) for triple in new if triple[0] == aspect.id]
            for screen in write_screens(
                self.session, self.study, Stream(ScreenKind.TRIPLET, (aspect,)), drafts
            ):
                self._index(screen.questions[0])
        for ids in chunks(list({document for triple in new for document in triple[1:]})):
            joining = (
                update(Document)
                .where(Document.id.in_(ids), Document.role == DocumentRole.REST)
                .values(role=DocumentRole.POOL)
            )
            if self.session.scalars(joining.returning(Document.id)).all():
                note_corpus_change(self.session, self.study)

    def _triple(self, cells: dict[str, str]) -> Triple:
        for side in SIDES:
            if cells[side] not in self.documents:
                raise InputError(f"The study has no document with the id {cells[side]!r} ({side}).")
        anchor, left, right = (self.documents[cells[side]] for side in SIDES)
        if len({anchor, left, right}) < 3:
            raise InputError("The anchor, left and right must be three different documents.")
        return find_aspect(self.study, cells["aspect"]).id, anchor, left, right

    def _index(self, question: Question) -> None:
        triple = (question.aspect_id, question.anchor_id, question.left_id, question.right_id)
        self.places[question.key] = (triple, len(self.asked[triple]))
        self.asked[triple].append(question)


@contextmanager
def _naming_row(number: int) -> Iterator[None]:
    try:
        yield
    except AspectwiseError as error:
        raise InputError(f"Row {number}: {error} Nothing was imported.") from error
