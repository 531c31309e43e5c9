"""Finding a study's documents."""

from pydantic import BaseModel, Field

from annotator.store.enums import TokenRole
from annotator.study.explore.search import Query, search
from annotator.study.explore.teaching import correct
from annotator.study.models.index import index_of
from annotator.study.records.studies import find_aspect
from annotator.study.records.versions import find_release, release_number, require_live_version
from annotator.web.api.operations import Body, Text, operation
from annotator.web.context import study_named, workspace
from annotator.web.model_work import in_turn


class Search(Body):
    weights: dict[Text, float] = Field(description="By aspect. A negative weight asks for what differs.")
    like: list[Text] = Field([], max_length=1000, description="Ids of good examples.")
    unlike: list[Text] = Field([], max_length=1000)
    text: Text = ""
    count: int = Field(10, ge=1, le=1000)
    release: int | None = Field(None, description="By default, the live version searches.")


class Match(BaseModel):
    id: str
    score: float
    text: str
    alike: bool | None = Field(description="What a correction says of it, which puts it first or last.")


class Correction(Body):
    like: list[Text] = Field([], max_length=1000, description="The query's examples, as in the search.")
    text: Text = Field("", description="The query's text, as in the search.")
    id: Text = Field(description="The document that is judged.")
    alike: bool | None = Field(description="Null takes a correction back.")
    annotator: Text = "admin"


class Matches(BaseModel):
    version: int
    release: int | None = Field(description="None if that version is not a release.")
    unread: int = Field(description="Documents that this version has not read yet, and so did not search.")
    matches: list[Match]


@operation("POST studies/<name>/search", Matches, (TokenRole.SEARCH, TokenRole.ADMIN), is_model_work=True)
def search_documents(name: str, json: Search) -> Matches:
    """The documents most like the examples or the text."""
    study = study_named(name)
    if json.release is None:
        version = require_live_version(workspace(), study)
    else:
        version = find_release(workspace(), study, json.release).version
    query = Query(json.weights, json.like, json.unlike, json.text, is_corrected=json.release is None)
    found = in_turn(len(query.text), search, study, version, query, json.count)
    with workspace().read() as session:
        return Matches(
            version=version.number,
            release=release_number(session, version),
            unread=index_of(workspace(), study, version.trunk).unread,
            matches=[
                Match(id=m.document.key, score=m.score, text=m.document.text, alike=m.alike) for m in found
            ],
        )


@operation("PUT studies/<name>/aspects/<aspect>/corrections", None, status=204)
def correct_hit(name: str, aspect: str, json: Correction) -> tuple[str, int]:
    """Say that a document is like a query, or is not. The next search shows it, and the model learns it."""
    study, query = study_named(name), Query({}, json.like, text=json.text)
    version = require_live_version(workspace(), study)
    correct(
        workspace(), study, version, find_aspect(study, aspect), query, json.id, json.alike, json.annotator
    )
    return "", 204
