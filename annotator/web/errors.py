"""The one place where errors become responses."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from flask import Flask, Response, after_this_request, g, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from annotator.installation.model_process import Abandoned
from annotator.web.presenting import for_pages
from annotator.web.returning import back
from trainer.errors import NO_MEMORY, AspectwiseError, ConflictError, LimitError, NotFoundError, ServiceError

STATUSES = {LimitError: 413, NotFoundError: 404, ConflictError: 409, ServiceError: 502}
OPENAI_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
LISTED_FAULTS = 5


@contextmanager
def shown_on_page() -> Iterator[None]:
    """An error ends the block, and the view goes on to render its page, with the error and all typed."""
    try:
        yield
    except AspectwiseError as error:
        g.problem, status = str(error), _status(error)

        @after_this_request
        def set_status(response: Response) -> Response:
            response.status_code = status
            return response


def install(app: Flask) -> None:
    @app.errorhandler(AspectwiseError)
    def ours(error: AspectwiseError) -> ResponseReturnValue:
        if request.method == "POST" and request.referrer and not _is_api():
            return back(for_pages(str(error)), "problem")
        return _reply(str(error), _status(error))

    @app.errorhandler(MemoryError)
    def no_memory(error: MemoryError) -> ResponseReturnValue:
        return ours(LimitError(NO_MEMORY))

    @app.errorhandler(Abandoned)
    def abandoned(error: Abandoned) -> ResponseReturnValue:
        return _reply("The connection was closed before the work was done.", 400)

    @app.errorhandler(ValidationError)
    def invalid(error: ValidationError) -> ResponseReturnValue:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors())
        return _reply("; ".join(islice(faults, LISTED_FAULTS)), 400)

    @app.errorhandler(CSRFError)
    def forged(error: CSRFError) -> ResponseReturnValue:
        return _reply("The form is out of date, and nothing was changed. Go back and reload the page.", 400)

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(error: RequestEntityTooLarge) -> ResponseReturnValue:
        megabytes, parts = (request.max_content_length or 0) / 1e6, request.max_form_parts
        in_parts = f", in {parts:,} parts" if request.mimetype == "multipart/form-data" else ""
        return _reply(f"That is more than can be sent here: {megabytes:,.0f} MB{in_parts}.", 413)

    @app.errorhandler(HTTPException)
    def http(error: HTTPException) -> ResponseReturnValue:
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
        return _reply(error.description or error.name, error.code or 500, headers)


def _status(error: AspectwiseError) -> int:
    return next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 400)


def _is_api() -> bool:
    return request.path.startswith(("/api/", "/v1/"))


def _reply(message: str, status: int, headers: dict[str, str] | None = None) -> ResponseReturnValue:
    if request.path.startswith("/v1/"):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        fault = {"message": message, "type": kind, "param": None, "code": OPENAI_CODES.get(status)}
        return {"error": fault}, status, headers or {}
    if _is_api():
        return {"error": message}, status, headers or {}
    g.problem = message
    return render_template("error.html", status=status), status, headers or {}
