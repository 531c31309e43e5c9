"""Judgments from users' files."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.corpus import Table, read_table
from annotator.corpus.likeness import holds_likenesses, read_likenesses
from annotator.corpus.table import naming_file
from annotator.store.enums import DocumentRole, Purpose, ScreenKind, Source
from annotator.store.ledger import Question
from annotator.store.studies import Aspect, Document, Study
from annotator.study.exchange.text_import import import_likenesses
from annotator.study.records.annotators import LONGEST_NAME, MODEL_PREFIX, check_annotator_name
from annotator.study.records.documents import join_pool
from annotator.study.records.judgments import MODEL_PURPOSES
from annotator.study.records.recording import Reply, check_answer, record
from annotator.study.records.screens import Draft, Stream, write_screens
from annotator.study.records.studies import find_aspect
from annotator.study.records.texts import typed_query_id, without_removed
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
    documents: int = 0
    """Texts that were new to the study, and have joined it."""
    held_out: int = 0
    """Rows that the test set has, which are passed over."""
    removed: int = 0
    """Rows with the text of a document that was removed, which are passed over."""
    model_labelled: int = 0
    """Rows of a language model's answers, which are passed over."""

    def __str__(self) -> str:
        passed = {
            "without a clear answer": self.unanswered,
            "derived": self.derived,
            "model-labelled": self.model_labelled,
            "in the test set": self.held_out,
            "with a removed document": self.removed,
        }
        why = ", ".join(f"{count:,} {reason}" for reason, count in passed.items() if count)
        return (
            f"Added {self.added:,} judgment{'s' * (self.added != 1)}"
            + (f" and {self.documents:,} new document{'s' * (self.documents != 1)}" if self.documents else "")
            + f"; {self.already_known:,} already known."
            + (f" Rows passed over: {why}." if why else "")
        )


def import_judgments(workspace: Workspace, study: Study, path: Path, aspect: str = "") -> Imported:
    """`aspect` is for a file of texts, which does not name one. A study with one aspect needs none."""
    table = read_table(path)
    with naming_file(path):
        if holds_likenesses(table):
            return import_texts(workspace, study, table, aspect, f"{UNNAMED}: {path.name}"[:LONGEST_NAME])
        return import_table(workspace, study, table)


def import_texts(workspace: Workspace, study: Study, table: Table, name: str, annotator: str) -> Imported:
    if not name and len(study.aspects) > 1:
        raise InputError("It does not say which aspect its texts are alike in. Choose one with --aspect.")
    aspect, rows = find_aspect(study, name or study.aspects[0].name), read_likenesses(table)
    with workspace.write(study) as session:
        kept = without_removed(session, study, rows)
        found = import_likenesses(session, study, aspect, kept, annotator)
    return Imported(
        found.added,
        already_known=len(kept) - found.trivial - found.held_out - found.added,
        unanswered=len(table.rows) - len(rows) + found.trivial,
        documents=found.documents,
        held_out=found.held_out,
        removed=len(rows) - len(kept),
    )


def import_table(workspace: Workspace, study: Study, table: Table) -> Imported:
    """All rows or none. A second import of the same rows adds nothing."""
    with workspace.write(study) as session:
        columns = {name: table.find(name) for name in (*READ, "source", "query")}
        columns["question"] = columns["question"] or table.find("id")
        if table.rows:
            for name in ["answer"] if columns["question"] else ["answer", "aspect", *SIDES]:
                table.column(name)
        matcher = _Matcher(session, study)
        wanted: dict[tuple[Triple, int, str], str] = {}
        unanswered = derived = by_model = 0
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
            if cells["source"].casefold() == Source.MODEL or cells["annotator"].startswith(MODEL_PREFIX):
                by_model += 1
                continue
            with _naming_row(row.number):
                annotator = check_annotator_name(cells["annotator"] or UNNAMED)
                wanted[(*matcher.match(cells, annotator), annotator)] = check_answer(cells["answer"])
        matcher.write_new_questions()
        replies = [
            Reply(matcher.asked[triple][nth], name, answer) for (triple, nth, name), answer in wanted.items()
        ]
        added = record(session, replies, Source.FILE)
    known = len(table.rows) - unanswered - derived - by_model - added
    return Imported(added, known, unanswered, derived, model_labelled=by_model)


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
        for question in session.scalars(
            questions.where(Question.purpose.not_in([Purpose.DERIVED, *MODEL_PURPOSES]))
        ):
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
        join_pool(self.session, self.study, {document for triple in new for document in triple[1:]})

    def _triple(self, cells: dict[str, str]) -> Triple:
        ids = {side: self.documents.get(cells[side], 0) for side in SIDES}
        if cells["query"]:
            ids["anchor"] = typed_query_id(self.session, self.study, cells["query"])
        for side in (side for side in SIDES if not ids[side]):
            raise InputError(f"The study has no document with the id {cells[side]!r} ({side}).")
        anchor, left, right = ids.values()
        if anchor in (left, right) or (
            left == right and cells["answer"].casefold() not in ("both", "neither")
        ):
            raise InputError(
                "The anchor, left and right must be three different documents. Only a pair has the same one "
                "as left and right, and its answer is both or neither."
            )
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
