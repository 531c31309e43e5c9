"""Copying a study between installations. Its rows get new ids there, in the same order."""

import re
import shutil
from collections import defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Table, insert, select, union
from sqlalchemy.orm import Session

from annotator.store.checksums import is_whole, record_checksums
from annotator.store.columns import Base
from annotator.store.files import StudyFiles, new_name, remove
from annotator.store.ledger import Judgment, Question
from annotator.store.operations import HeldChange
from annotator.store.studies import Annotator, Aspect, Exclusion, Study
from annotator.store.trust import Flag
from annotator.store.versions import Version
from annotator.study.records.annotators import annotator_named
from annotator.study.records.documents import CHUNK
from annotator.study.records.screens import new_question_key
from annotator.study.records.studies import check_aspect_name, check_name, find_study
from annotator.study.records.versions import head_records, stored_heads
from annotator.workspace import Workspace
from trainer.errors import ConflictError
from trainer.inference.head import Head

TABLES = [
    *("aspects", "wordings", "documents", "screens", "questions", "judgments", "exclusions", "held_changes"),
    *("gold", "forecasts", "flags", "model_replies"),
    *("trunks", "versions", "releases", "measurements"),
    *("groups", "group_members", "holdouts", "holdout_items", "holdout_scores"),
]
"""Each refers only to earlier ones. The queue, jobs, projects and the connection to a language model belong
to an installation, and stay."""
Row = dict[str, Any]


def copy_study(source: Workspace, study: Study, target: Workspace, name: str) -> Study:
    """All or nothing, as the study stood at one moment. It trusts no name or path in the source."""
    check_name("study", name)
    folder = new_name()
    files = target.files(Study(folder=folder))
    try:
        with source.files(study).lock("prune"), source.snapshot() as reading:
            copy = _Copy(reading, study, source.files(study), files)
            copy.models()
            with target.write() as writing:
                if writing.scalar(select(Study.id).filter_by(name=name)):
                    raise ConflictError(
                        f"There is already a study named {name!r}. Give this one another name."
                    )
                copy.rows(writing, {"name": name, "folder": folder, "label_studio_id": None})
    except BaseException:
        remove(files.root)
        raise
    return find_study(target, name)


class _Copy:
    def __init__(self, reading: Session, study: Study, source: StudyFiles, target: StudyFiles) -> None:
        self.reading, self.study_id, self.source, self.target = reading, study.id, source, target
        self.ids: dict[str, dict[int, int]] = defaultdict(dict)

    def models(self) -> None:
        """Those that are lost or damaged stay behind, and are made again as they would have been."""
        tables = Base.metadata.tables
        trunks, releases = (
            self.reading.execute(self._own(tables[name])).all() for name in ("trunks", "releases")
        )
        folders = [self.source.trunk(_file_name(trunk.folder)) for trunk in trunks]
        for folder in [*folders, *(self.source.plain(int(release.number)) for release in releases)]:
            if is_whole(folder, thorough=True):
                record_checksums(
                    shutil.copytree(folder, self.target.root / folder.relative_to(self.source.root))
                )

    def rows(self, writing: Session, own: Row) -> None:
        studies = Base.metadata.tables["studies"]
        row = self.reading.execute(select(studies).filter_by(id=self.study_id)).one()._asdict()
        adding = insert(studies).values(self._translated(studies, row | own)).returning(studies.c.id)
        self.ids["studies"][self.study_id] = writing.scalars(adding).one()
        people = union(
            *(
                select(table.annotator_id).where(
                    _of_study(Base.metadata.tables[table.__tablename__], self.study_id)
                )
                for table in (Judgment, Exclusion, Flag, HeldChange)
            )
        )
        for person in self.reading.scalars(select(Annotator).where(Annotator.id.in_(people))):
            self.ids["annotators"][person.id] = annotator_named(writing, person.name).id
        for name in TABLES:
            self._copy_table(writing, Base.metadata.tables[name])

    def _own(self, table: Table) -> Any:
        return select(table).where(_of_study(table, self.study_id)).order_by(*table.primary_key)

    def _copy_table(self, writing: Session, table: Table) -> None:
        old_ids = []
        for part in self.reading.execute(self._own(table).execution_options(yield_per=CHUNK)).partitions():
            old_ids += [row[0] for row in part]
            rows = [self._translated(table, row._asdict()) for row in part]
            if table.name == "questions":  # The original may be in the same installation.
                taken = set(
                    writing.scalars(select(Question.key).where(Question.key.in_(r["key"] for r in rows)))
                )
                rows = [row | {"key": new_question_key()} if row["key"] in taken else row for row in rows]
            writing.execute(insert(table), rows)
        if "id" in table.c:
            added = select(table.c.id).where(_of_study(table, self.ids["studies"][self.study_id]))
            self.ids[table.name] = dict(
                zip(old_ids, writing.scalars(added.order_by(table.c.id)), strict=True)
            )

    def _translated(self, table: Table, row: Row) -> Row:
        row.pop("id", None)
        for name, value in row.items():
            if value is not None and not isinstance(value, table.c[name].type.python_type):
                raise ValueError(f"{table.name}.{name} is of the wrong type")
        for key in table.foreign_keys:
            if row[key.parent.name] is not None:
                row[key.parent.name] = self.ids[key.column.table.name][row[key.parent.name]]
        match table.name:
            case "aspects":
                check_aspect_name(row["name"])
            case "screens":
                row["shown"]["documents"] = [self.ids["documents"][key] for key in row["shown"]["documents"]]
            case "trunks":
                row |= {"trained_on": self._rekeyed(row["trained_on"], "aspects"), "job_id": None}
            case "versions":
                row["heads"] = self._heads(Version(heads=row["heads"]))
        return row

    def _heads(self, version: Version) -> dict[str, dict]:
        records, people = {}, self.ids["annotators"]
        for aspect_id, record in head_records(version).items():
            inputs = replace(
                record.inputs,
                wording_id=self.ids["wordings"][record.inputs.wording_id],
                last_judgment_id=self.ids["judgments"].get(record.inputs.last_judgment_id, 0),
                excluded=sorted(people[key] for key in record.inputs.excluded if key in people),
            )
            records[self.ids["aspects"][aspect_id]] = replace(
                record, projection=_file_name(record.projection), inputs=inputs
            )
            source, target = (files.head(_file_name(record.file)) for files in (self.source, self.target))
            if not target.exists() and is_whole(source, thorough=True):
                head = Head.load(source)
                if state := head.state:
                    head = replace(head, state=replace(state, noise=self._rekeyed(state.noise, "annotators")))
                target.parent.mkdir(parents=True, exist_ok=True)
                head.save(target)
                record_checksums(target)
        return stored_heads(records)

    def _rekeyed(self, by_id: dict[str, Any], table: str) -> dict[str, Any]:
        return {
            str(self.ids[table][int(key)]): value
            for key, value in by_id.items()
            if int(key) in self.ids[table]
        }


def _of_study(table: Table, study_id: int) -> ColumnElement[bool]:
    if "study_id" in table.c:
        return table.c.study_id == study_id
    return table.c.aspect_id.in_(select(Aspect.id).filter_by(study_id=study_id))


def _file_name(name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{16}(\.safetensors)?", name):
        raise ValueError("a model file has a name that we never give")
    return name
