"""The one place where errors become responses."""

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from trainer.errors import AspectwiseError, ConflictError, LimitError, NotFoundError, ServiceError

STATUSES = {LimitError: 413, NotFoundError: 404, ConflictError: 409, ServiceError: 502}


def install(app: Flask) -> None:
    @app.errorhandler(AspectwiseError)
    def ours(error: AspectwiseError) -> ResponseReturnValue:
        return _reply(
            str(error), next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 400)
        )

    @app.errorhandler(ValidationError)
    def invalid(error: ValidationError) -> ResponseReturnValue:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors())
        return _reply("; ".join(faults), 400)

    @app.errorhandler(HTTPException)
    def http(error: HTTPException) -> ResponseReturnValue:
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
        return _reply(error.description or error.name, error.code or 500, headers)


def _reply(message: str, status: int, headers: dict[str, str] | None = None) -> ResponseReturnValue:
    if request.path.startswith("/api/"):
        return {"error": message}, status, headers or {}
    return render_template("error.html", message=message), status, headers or {}
