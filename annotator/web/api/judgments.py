"""Judgments in and out."""

from flask import Response
from pydantic import BaseModel, Field, RootModel

from annotator.corpus import Row, Table
from annotator.store.enums import Purpose, Source
from annotator.study.exchange.judgment_export import judgment_rows
from annotator.study.exchange.judgment_import import Imported, import_table
from annotator.study.records.studies import find_aspect
from annotator.web.api.operations import Body, Span, Text, operation
from annotator.web.api.tasks import Choice
from annotator.web.context import study_named, workspace
from annotator.web.files import send_triplets


class NewJudgment(Body):
    """Either `question`, or `aspect`, `anchor`, `left` and `right` with documents by id."""

    question: Text = ""
    aspect: Text = ""
    anchor: Text = ""
    left: Text = ""
    right: Text = ""
    answer: Choice
    annotator: Text


class NewJudgments(Body):
    judgments: list[NewJudgment] = Field(min_length=1)


class Judgment(NewJudgment):
    source: Source
    purpose: Purpose
    time: str
    seconds: float | None
    version: int | None = Field(description="The one that proposed the question.")
    description: str


class Judgments(BaseModel):
    judgments: list[Judgment]


class ImportResult(RootModel[Imported]):
    pass


@operation("GET studies/<name>/judgments", Judgments)
def list_judgments(name: str, query: Span) -> Judgments:
    """Current answers, oldest first."""
    rows = judgment_rows(workspace(), study_named(name), start=query.start, count=query.count)
    return Judgments(judgments=[Judgment(**row) for row in rows])


@operation("POST studies/<name>/judgments", ImportResult)
def import_judgments(name: str, json: NewJudgments) -> ImportResult:
    """Add all or none. Sending them again adds nothing."""
    rows = (Row(number, judgment.model_dump()) for number, judgment in enumerate(json.judgments, 1))
    return ImportResult(import_table(workspace(), study_named(name), Table.from_records(rows, "json")))


@operation("GET studies/<name>/aspects/<aspect>/triplets.jsonl", None)
def download_triplets(name: str, aspect: str) -> Response:
    """Anchor, positive and negative texts, for the sentence-transformers trainer."""
    study = study_named(name)
    return send_triplets(study, find_aspect(study, aspect))
