"""Searches and embeddings, kept within bounds so that annotators never wait for them.

Requests take turns. A turn at a short text is taken in this process, and any other in the model process.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from flask import request
from werkzeug.exceptions import TooManyRequests

from annotator.installation.model_process import POLL_SECONDS, Abandoned, ModelProcess
from annotator.web.context import workspace

MOST_REQUESTS = 24
"""The server has this many threads besides those for everything else."""
MOST_LONG_REQUESTS, MOST_LONG_BYTES = 16, 2_000_000
"""Long ones leave room for short ones. A request that is larger than this is taken if it is alone."""
SHORT_CHARACTERS, TURN_CHARACTERS = 4000, 50_000
RETRY_SECONDS = 5

Result = TypeVar("Result")

_admitting = threading.Lock()
_admitted: list[int] = []
_short_turns, _long_turns, _process = ThreadPoolExecutor(1), ThreadPoolExecutor(1), ModelProcess()


@contextmanager
def admitted() -> Iterator[None]:
    """Also a decorator. It goes by the body's length, so a refusal does not have to read the body."""
    size = request.content_length or 0
    with _admitting:
        long = [other for other in _admitted if other > SHORT_CHARACTERS]
        is_full = len(long) >= MOST_LONG_REQUESTS or sum(long) + size > MOST_LONG_BYTES
        if len(_admitted) >= MOST_REQUESTS or (long and size > SHORT_CHARACTERS and is_full):
            raise TooManyRequests(
                "The server is busy with other searches and embeddings. Try again in a few seconds, and send "
                "fewer requests at a time.",
                retry_after=RETRY_SECONDS,
            )
        _admitted.append(size)
    try:
        yield
    finally:
        with _admitting:
            _admitted.remove(size)


def in_turn(characters: int, work: Callable[..., Result], *arguments: Any) -> Result:
    """`work(workspace, *arguments)`, which reads that many characters, unless the client leaves first."""
    has_left = request.environ.get("waitress.client_disconnected", lambda: False)
    if has_left():
        raise Abandoned
    if characters <= SHORT_CHARACTERS:
        turn = _short_turns.submit(partial(work, workspace(), *arguments))
    else:
        # An ordinary turn ends sooner than a new process would have loaded the model.
        cut_short = has_left if characters > TURN_CHARACTERS else lambda: False
        turn = _long_turns.submit(partial(_process.run, cut_short, work, workspace(), *arguments))
    while not wait([turn], POLL_SECONDS).done:
        if has_left() and turn.cancel():
            raise Abandoned
    return turn.result()


def in_turns(
    texts: Sequence[str], work: Callable[..., Result], *arguments: Any
) -> Iterator[tuple[list[str], Result]]:
    """Each part of the different texts, with `work(workspace, *arguments, part)`. Others go in between."""
    parts: list[list[str]] = []
    room = 0
    for text in sorted(dict.fromkeys(texts), key=len, reverse=True):  # Like lengths share batches.
        if len(text) > room:
            parts.append([])
            room = TURN_CHARACTERS
        parts[-1].append(text)
        room -= len(text)
    # A short last part goes where the others went, as the model is loaded there.
    least = SHORT_CHARACTERS + 1 if len(parts) > 1 else 0
    for part in parts:
        yield part, in_turn(max(least, sum(map(len, part))), work, *arguments, part)
