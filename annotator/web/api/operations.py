"""How an operation is declared: its route, who may call it, and its part of the OpenAPI description."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Annotated, Any

from flask import Blueprint, g, request
from pydantic import BaseModel, ConfigDict, Field
from spectree import Response, SpecTree
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from annotator.installation.access import bearer_of
from annotator.store.enums import TokenRole
from annotator.web.context import LAST_START, workspace
from annotator.web.model_work import admitted

MOST_BODY_BYTES = 50 * 10**6
ERROR_STATUSES = (400, 401, 403, 404, 409, 413, 415, 429, 502)

View = Callable[..., Any]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class Body(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Span(BaseModel):
    start: int = Field(0, ge=0, le=LAST_START)
    count: int = Field(100, ge=1, le=1000)


class Error(BaseModel):
    error: str


def _raise_if_invalid(request: Any, response: Any, error: Exception | None, *_: Any) -> None:
    if error:
        raise error


blueprint = Blueprint("api", __name__)
spec = SpecTree(
    "flask",
    title="Aspectwise",
    version="1",
    mode="strict",
    before=_raise_if_invalid,
    validation_error_status=400,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _, child: child,
    security_schemes=[{"name": "token", "data": {"type": "http", "scheme": "bearer"}}],
    security={"token": []},
)


def operation(
    route: str,
    reply: type | None,
    roles: tuple[TokenRole, ...] = (TokenRole.ADMIN,),
    status: int = 200,
    error: type = Error,
    is_model_work: bool = False,
) -> Callable[[View], View]:
    """`route` is as "GET studies", under /api/v1 unless it starts with a slash. A file has no `reply`."""
    method, path = route.split(maxsplit=1)

    def declare(view: View) -> View:
        replies = {f"HTTP_{code}": error for code in ERROR_STATUSES} | {f"HTTP_{status}": reply}
        tag = view.__module__.rpartition(".")[2]
        described = spec.validate(resp=Response(**replies), tags=[tag], operation_id=view.__name__)(view)

        @wraps(described)
        def guarded(**arguments: Any) -> Any:
            _admit(roles)
            if "name" in arguments:
                require_study(arguments["name"])
            if "json" in view.__annotations__:
                with admitted() if is_model_work else nullcontext():
                    request.get_json()  # spectree would take what is not JSON for an empty object.
                    return described(**arguments)
            return (described if reply else view)(**arguments)  # spectree would read a file into memory.

        blueprint.add_url_rule(path if path[0] == "/" else f"/api/v1/{path}", None, guarded, methods=[method])
        return view

    return declare


def require_study(name: str) -> None:
    """The reply is the same whether or not another study has that name."""
    if not g.bearer.opens(name):
        raise Forbidden(f"This token is for the study {g.bearer.study!r} only.")


def _admit(roles: tuple[TokenRole, ...]) -> None:
    if g.bearer.role not in roles:
        raise Forbidden(f"This needs a token of the kind {' or '.join(roles)}.")
    if g.bearer.role != TokenRole.ANNOTATOR:
        request.max_content_length = MOST_BODY_BYTES


@blueprint.before_request
def require_token() -> None:
    token = request.authorization.token if request.authorization else None
    g.bearer = token and bearer_of(workspace(), token)
    if not g.bearer:
        message = "Send a token from `aspectwise token` in the header Authorization: Bearer TOKEN."
        raise Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))


@operation("GET openapi.json", None, tuple(TokenRole))
def description() -> dict[str, Any]:
    """This description."""
    return spec.spec
