"""An aspect's test set: a label column, or a file of labelled texts, pairs or triplets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from annotator.corpus import Table, corpus_of, read_table
from annotator.corpus.likeness import holds_likenesses, read_likenesses
from annotator.corpus.table import naming_file, value_of
from annotator.store.curation import Holdout, HoldoutItem, HoldoutScore
from annotator.store.enums import DocumentRole, HoldoutKind, Source
from annotator.store.ledger import Judgment
from annotator.store.studies import Annotator, Aspect, Document, Study
from annotator.study.records.claims import as_claims, judged_claims
from annotator.study.records.columns import Columns, naming_column
from annotator.study.records.documents import CORPUS_ROLES, chunks
from annotator.study.records.texts import add_texts, known_texts, removed_texts, without_removed
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError, LimitError
from trainer.supervision.labels import Labels

MOST_DOCUMENTS = 5000
FEWEST_ITEMS = 10


@dataclass(frozen=True)
class Kept:
    items: int
    left_out: int
    """Rows that the study has learned from, that say nothing, or that hold a removed document."""

    def __str__(self) -> str:
        why = (
            f"; {self.left_out:,} were left out, as they say nothing, have been learned from "
            "or hold a removed document"
        )
        return f"The test set has {self.items:,} rows{why if self.left_out else ''}."


def hold_out_column(workspace: Workspace, study: Study, aspect: Aspect, column: str) -> Kept:
    """The labels of a random `MOST_DOCUMENTS` of the study's documents. It replaces any earlier test set."""
    sample = select(Document).filter_by(study_id=study.id).where(Document.role.in_(CORPUS_ROLES))
    with workspace.write(study) as session:
        documents = session.scalars(sample.order_by(Document.text_hash).limit(MOST_DOCUMENTS)).all()
        columns = Columns(session, study, documents)
        name, classes = columns.full_name(column), columns.classes(column)
        derived = select(Judgment.id).join(Annotator).filter_by(name=f"{Source.DERIVED}: {name}")
        if session.scalar(derived.where(Judgment.aspect_id == aspect.id).limit(1)):
            raise ConflictError(f"The aspect has learned from the column {name!r}, which cannot test it.")
        with naming_column(column):
            items = _labelled({d.id: label for d, label in zip(documents, classes, strict=True)})
            return Kept(_store(session, aspect, HoldoutKind.COLUMN, name, items), 0)


def hold_out_file(workspace: Workspace, study: Study, aspect: Aspect, path: Path, column: str = "") -> Kept:
    """Pairs or triplets of texts, or else texts with their labels in `column`. No model sees new texts."""
    table = read_table(path)
    with naming_file(path), workspace.write(study) as session:
        _forget(session, aspect)
        if holds_likenesses(table):
            kind, items = _likenesses(session, study, aspect, table)
        else:
            kind, items = HoldoutKind.LABELS, _labelled_texts(session, study, table, column or "label")
        return Kept(_store(session, aspect, kind, path.name, items), len(table.rows) - len(items))


def remove_holdout(workspace: Workspace, study: Study, aspect: Aspect) -> None:
    with workspace.write(study) as session:
        _forget(session, aspect)
        _drop_unused_texts(session, study.id)


def _likenesses(
    session: Session, study: Study, aspect: Aspect, table: Table
) -> tuple[HoldoutKind, list[dict]]:
    rows = without_removed(session, study, read_likenesses(table))
    ids, judged = _ids(session, study, [t for row in rows for t in row.texts]), judged_claims(session, aspect)
    claims = [claim for claim in dict.fromkeys(as_claims(rows, ids)) if claim not in judged]
    is_triplets = any(claim.positive and claim.negative for claim in claims)
    if claims and not is_triplets and len({bool(claim.positive) for claim in claims}) < 2:
        raise InputError("A test set needs pairs that are alike, and pairs that are not.")
    items = [{"anchor_id": a, "positive_id": p or None, "negative_id": n or None} for a, p, n in claims]
    return HoldoutKind.TRIPLETS if is_triplets else HoldoutKind.PAIRS, items


def _labelled_texts(session: Session, study: Study, table: Table, column: str) -> list[dict]:
    column = table.column(column)
    documents = corpus_of(table, (), None, None).documents
    removed = removed_texts(session, study, (document.full_text for document in documents))
    documents = [document for document in documents if document.full_text not in removed]
    ids = _ids(session, study, [document.full_text for document in documents])
    classes = Labels.parse([value_of(document.fields.get(column, "")) for document in documents]).classes
    return _labelled({ids[d.full_text]: label for d, label in zip(documents, classes, strict=True)})


def _labelled(classes: Mapping[int, str | None]) -> list[dict]:
    sizes = Counter(filter(None, classes.values()))
    if len(sizes) < 2 or max(sizes.values()) < 2:
        raise InputError("A test set needs two classes, and two documents in one of them.")
    return [{"anchor_id": document, "label": label} for document, label in classes.items() if label]


def _ids(session: Session, study: Study, texts: Sequence[str]) -> dict[str, int]:
    if len(set(texts)) > MOST_DOCUMENTS:
        raise LimitError(f"A test set can have {MOST_DOCUMENTS:,} different texts at most. Take a sample.")
    ids = known_texts(session, study, texts)
    return ids | add_texts(session, study, (t for t in texts if t not in ids), DocumentRole.HOLDOUT, "test:")


def _store(session: Session, aspect: Aspect, kind: HoldoutKind, name: str, items: list[dict]) -> int:
    if len(items) < FEWEST_ITEMS:
        raise InputError(
            f"A test set needs {FEWEST_ITEMS} rows that the study has not learned from, and this has "
            f"{len(items)}."
        )
    _forget(session, aspect)
    session.add(Holdout(aspect_id=aspect.id, kind=kind, name=name))
    for chunk in chunks(items):
        session.execute(insert(HoldoutItem), [item | {"aspect_id": aspect.id} for item in chunk])
    _drop_unused_texts(session, aspect.study_id)
    return len(items)


def _forget(session: Session, aspect: Aspect) -> None:
    for table in (Holdout, HoldoutItem, HoldoutScore):
        session.execute(delete(table).filter_by(aspect_id=aspect.id))


def _drop_unused_texts(session: Session, study_id: int) -> None:
    sides = (HoldoutItem.anchor_id, HoldoutItem.positive_id, HoldoutItem.negative_id)
    unused = (Document.id.not_in(select(side).where(side.is_not(None))) for side in sides)
    session.execute(delete(Document).filter_by(study_id=study_id, role=DocumentRole.HOLDOUT).where(*unused))
