"""Releases served as OpenAI's API serves embeddings."""

from base64 import b64encode
from typing import Annotated, Literal

import numpy as np
from flask import g
from pydantic import BaseModel, Field

from annotator.corpus import limits
from annotator.store.enums import TokenRole
from annotator.study.exchange.served_models import (
    ServedModel,
    embed,
    find_model,
    served_models,
    study_of_model,
)
from annotator.web.api.operations import Body, operation, require_study
from annotator.web.context import workspace
from annotator.web.model_work import in_turns
from trainer.errors import InputError

ROLES = (TokenRole.EMBEDDINGS, TokenRole.SEARCH, TokenRole.ADMIN)
MOST_INPUTS = 2048

Input = Annotated[str, Field(min_length=1)]


class EmbeddingRequest(Body):
    model: str = Field(
        description="study/aspect@release, or study/aspect@latest", examples=["example/problem@1"]
    )
    input: Input | Annotated[list[Input], Field(min_length=1, max_length=MOST_INPUTS)]
    encoding_format: Literal["float", "base64"] | None = "float"
    dimensions: int | None = Field(None, description="If given, it must be the model's own.")


class Embedding(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str


class Usage(BaseModel):
    """Words, not a backbone's tokens."""

    prompt_tokens: int
    total_tokens: int


class Embeddings(BaseModel):
    object: Literal["list"] = "list"
    model: str = Field(description="With its release's number, also if the latest was asked for.")
    data: list[Embedding]
    usage: Usage


class Model(BaseModel):
    object: Literal["model"] = "model"
    id: str
    created: int
    owned_by: str = "aspectwise"


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


class Fault(BaseModel):
    message: str
    type: str
    param: str | None
    code: str | None


class OpenAiError(BaseModel):
    error: Fault


@operation("POST /v1/embeddings", Embeddings, ROLES, error=OpenAiError, is_model_work=True)
def create_embeddings(json: EmbeddingRequest) -> Embeddings:
    """Unit vectors of texts. Lists of tokens are not taken, as they are another model's."""
    texts = [json.input] if isinstance(json.input, str) else json.input
    model, vectors = _model(json.model), dict[str, np.ndarray]()
    limits.check_document_length(max(map(len, texts)), "A text")
    for part, found in in_turns(texts, embed, model.name):
        if json.dimensions not in (None, found.shape[1]):
            raise InputError(f"This model's vectors have {found.shape[1]} dimensions, and cannot be cut.")
        vectors |= zip(part, found.astype("<f4"), strict=True)
    is_packed, words = json.encoding_format == "base64", sum(len(text.split()) for text in texts)
    data = [
        Embedding(index=index, embedding=b64encode(row.data).decode() if is_packed else row.tolist())
        for index, row in enumerate(vectors[text] for text in texts)
    ]
    return Embeddings(model=model.name, data=data, usage=Usage(prompt_tokens=words, total_tokens=words))


@operation("GET /v1/models", Models, ROLES, error=OpenAiError)
def list_models() -> Models:
    """Every aspect of every release that the token opens."""
    found = (item for item in served_models(workspace()).items() if g.bearer.opens(study_of_model(item[0])))
    return Models(data=[Model(id=name, created=int(time.timestamp())) for name, time in found])


@operation("GET /v1/models/<path:model>", Model, ROLES, error=OpenAiError)
def show_model(model: str) -> Model:
    """The id in the reply names the release, also if the latest was asked for."""
    found = _model(model)
    return Model(id=found.name, created=int(found.release.created_at.timestamp()))


def _model(name: str) -> ServedModel:
    require_study(study_of_model(name))
    return find_model(workspace(), name)
