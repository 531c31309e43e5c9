"""Judgments in and out."""

from flask import Response
from pydantic import BaseModel, Field, RootModel

from annotator.corpus import Row, Table
from annotator.store.enums import Purpose, Source
from annotator.study.exchange.judgment_export import judgment_rows
from annotator.study.exchange.judgment_import import Imported, import_table, import_texts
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
    query: Text = Field("", description="In a correction of a typed query, its text.")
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


class JudgmentSpan(Span):
    model_labelled: bool = Field(False, description="Include a language model's answers, with that source.")


class Judgments(BaseModel):
    judgments: list[Judgment]


class ImportResult(RootModel[Imported]):
    pass


@operation("GET studies/<name>/judgments", Judgments)
def list_judgments(name: str, query: JudgmentSpan) -> Judgments:
    """Current answers, oldest first."""
    rows = judgment_rows(
        workspace(),
        study_named(name),
        start=query.start,
        count=query.count,
        model_labelled=query.model_labelled,
    )
    return Judgments(judgments=[Judgment(**row) for row in rows])


@operation("POST studies/<name>/judgments", ImportResult)
def import_judgments(name: str, json: NewJudgments) -> ImportResult:
    """Add all or none. Sending them again adds nothing."""
    rows = (Row(number, judgment.model_dump()) for number, judgment in enumerate(json.judgments, 1))
    return ImportResult(import_table(workspace(), study_named(name), Table.from_records(rows, "json")))


class Texts(Body):
    rows: list[dict[Text, Text | float | bool]] = Field(
        min_length=1,
        description="Each has anchor, positive and negative; or sentence1, sentence2 and label or score.",
    )
    annotator: Text = "imported"


@operation("POST studies/<name>/aspects/<aspect>/texts", ImportResult)
def import_triplets_or_pairs(name: str, aspect: str, json: Texts) -> ImportResult:
    """Add judgments that are given as texts, and the documents that are new. All or none."""
    rows = (
        Row(number, {key: str(cell) for key, cell in row.items()}) for number, row in enumerate(json.rows, 1)
    )
    table = Table.from_records(rows, "json")
    return ImportResult(import_texts(workspace(), study_named(name), table, aspect, json.annotator))


@operation("GET studies/<name>/aspects/<aspect>/triplets.jsonl", None)
def download_triplets(name: str, aspect: str) -> Response:
    """Anchor, positive and negative texts, for the sentence-transformers trainer."""
    study = study_named(name)
    return send_triplets(study, find_aspect(study, aspect))
