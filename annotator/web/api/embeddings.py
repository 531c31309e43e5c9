"""Releases served as OpenAI's API serves embeddings."""

from base64 import b64encode
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from annotator.store.enums import TokenRole
from annotator.study.exchange.served_models import embed, served_models
from annotator.web.api.operations import Body, operation
from annotator.web.context import workspace
from trainer.errors import InputError

ROLES = (TokenRole.EMBEDDINGS, TokenRole.ADMIN)
MOST_INPUTS = 2048

Input = Annotated[str, Field(min_length=1)]


class EmbeddingRequest(Body):
    model: str = Field(description="study/aspect@release", examples=["example/problem@1"])
    input: Input | Annotated[list[Input], Field(min_length=1, max_length=MOST_INPUTS)]
    encoding_format: Literal["float", "base64"] = "float"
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
    model: str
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


@operation("POST /v1/embeddings", Embeddings, ROLES, error=OpenAiError)
def create_embeddings(json: EmbeddingRequest) -> Embeddings:
    """Unit vectors of texts. Lists of tokens are not taken, as they are another model's."""
    texts = [json.input] if isinstance(json.input, str) else json.input
    vectors = embed(workspace(), json.model, texts)
    if json.dimensions not in (None, vectors.shape[1]):
        raise InputError(f"This model's vectors have {vectors.shape[1]} dimensions, and cannot be cut.")
    is_packed, words = json.encoding_format == "base64", sum(len(text.split()) for text in texts)
    data = [
        Embedding(
            index=index, embedding=b64encode(row.astype("<f4").data).decode() if is_packed else row.tolist()
        )
        for index, row in enumerate(vectors)
    ]
    return Embeddings(model=json.model, data=data, usage=Usage(prompt_tokens=words, total_tokens=words))


@operation("GET /v1/models", Models, ROLES, error=OpenAiError)
def list_models() -> Models:
    """Every aspect of every release."""
    found = served_models(workspace()).items()
    return Models(data=[Model(id=name, created=int(time.timestamp())) for name, time in found])
