"""The study's language model."""

from pydantic import BaseModel, Field, RootModel, SecretStr

from annotator.store.enums import ModelState
from annotator.study.explore.clusters import clustering_of
from annotator.study.language_model import connection, standing
from annotator.study.language_model.naming import suggest_name
from annotator.study.records.studies import find_aspect
from annotator.study.records.versions import require_live_version
from annotator.web.api.operations import Body, Span, Text, operation
from annotator.web.context import study_named, workspace

ROUTE = "studies/<name>/language-model"


class ModelConnection(Body):
    url: Text = Field(description="The study's texts are sent to this address, once it is tried or started.")
    model: Text
    key: SecretStr | None = Field(None, description="By default the kept one, if the address is the same.")
    most_questions: int = connection.Caps.most_questions
    most_tokens: int = connection.Caps.most_tokens
    parallel: int = connection.Caps.parallel


class ModelSwitch(Body):
    state: ModelState = Field(strict=False)


class ModelStanding(RootModel[standing.Standing]):
    pass


class AspectSpan(Span):
    aspect: Text


class ModelDisagreement(BaseModel):
    anchor: str
    left: str
    right: str
    person: str
    person_answer: str
    model_answer: str
    reason: str
    is_sure: bool


class ModelDisagreements(BaseModel):
    disagreements: list[ModelDisagreement]


class GroupToName(Body):
    aspect: Text
    group: int = Field(description="Its number on the Clusters page.")
    count: int | None = Field(None, description="How many clusters there are, unless groups are kept.")


class SuggestedName(BaseModel):
    name: str
    words: list[str]


@operation(f"GET {ROUTE}", ModelStanding)
def show_language_model(name: str) -> ModelStanding:
    """What it has spent, and how often it agrees with people."""
    return ModelStanding(standing.standing_of(workspace(), study_named(name)))


@operation(f"PUT {ROUTE}", ModelStanding)
def connect_language_model(name: str, json: ModelConnection) -> ModelStanding:
    """Connect an OpenAI-compatible chat endpoint, or change the caps. A new connection is off."""
    caps = connection.Caps(json.most_questions, json.most_tokens, json.parallel)
    key = None if json.key is None else json.key.get_secret_value()
    connection.connect(workspace(), study_named(name), json.url, json.model, key, caps)
    return show_language_model(name)


@operation(f"DELETE {ROUTE}", ModelStanding)
def disconnect_language_model(name: str) -> ModelStanding:
    """Erase its key. Its answers count until it is excluded."""
    connection.disconnect(workspace(), study_named(name))
    return show_language_model(name)


@operation(f"PUT {ROUTE}/state", ModelStanding)
def switch_language_model(name: str, json: ModelSwitch) -> ModelStanding:
    """Try it on people's questions, let it answer the bulk, or stop it. A worker does the asking."""
    connection.switch(workspace(), study_named(name), json.state)
    return show_language_model(name)


@operation(f"GET {ROUTE}/disagreements", ModelDisagreements)
def list_model_disagreements(name: str, query: AspectSpan) -> ModelDisagreements:
    """Where it and a person answered differently, latest first."""
    study = study_named(name)
    found = standing.disagreements(
        workspace(), study, find_aspect(study, query.aspect), query.start, query.count
    )
    return ModelDisagreements(disagreements=[ModelDisagreement(**one.with_ids()) for one in found])


@operation(f"POST {ROUTE}/group-name", SuggestedName)
def suggest_group_name(name: str, json: GroupToName) -> SuggestedName:
    """Send it a few of a group's texts, and get a name for the group. The name is not kept."""
    study = study_named(name)
    aspect, version = find_aspect(study, json.aspect), require_live_version(workspace(), study)
    clustering = clustering_of(workspace(), study, version, aspect, json.count)
    suggested = suggest_name(workspace(), study, aspect, clustering, json.group)
    return SuggestedName(name=suggested, words=clustering.clusters[json.group].words)
