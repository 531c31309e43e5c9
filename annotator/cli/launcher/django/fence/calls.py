"""A request on its way through the fence."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from users.models import User


class Refused(Exception):
    """The annotator may not do this."""


@dataclass(frozen=True)
class Call:
    request: HttpRequest
    user: User
    view: Callable[..., HttpResponse]
    kwargs: dict[str, Any]

    def forward(self, query: Mapping[str, object] | None = None) -> HttpResponse:
        """Run Label Studio's own view, with this query in place of the one that was sent."""
        self.request.GET = QueryDict(mutable=True)
        self.request.GET.update({name: str(value) for name, value in (query or {}).items()})
        return self.view(self.request, **self.kwargs)

    def sent(self, names: Collection[str]) -> dict[str, Any]:
        """These fields of the JSON body."""
        try:
            body = json.loads(self.request.body)
        except ValueError:
            raise Refused from None
        if not isinstance(body, dict):
            raise Refused
        return {name: body[name] for name in names if name in body}

    def replace_body(self, body: Mapping[str, Any]) -> None:
        """Django has no public way to do so."""
        self.request._body = json.dumps(body).encode()
        self.request._stream = BytesIO(self.request._body)
        self.request.META |= {
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(self.request._body)),
        }
