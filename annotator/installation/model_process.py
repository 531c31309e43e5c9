"""A process of low priority in which the web server reads long texts.

In a thread, that work would hold the interpreter's lock against annotators, and could not be stopped.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

from annotator.settings import Settings
from annotator.workspace import Workspace
from trainer.errors import AspectwiseError, ServiceError

NICENESS = 10
"""Between that of the fast worker and that of the heavy one."""
POLL_SECONDS = 0.1

Result = TypeVar("Result")


class Abandoned(Exception):
    """Nobody is waiting for the result any more."""


class ModelProcess:
    """It starts with the first call, and again after it has died. It is for one thread at a time."""

    def __init__(self) -> None:
        self._started: tuple[BaseProcess, Connection] | None = None

    def run(
        self,
        is_abandoned: Callable[[], bool],
        work: Callable[..., Result],
        workspace: Workspace,
        *arguments: Any,
    ) -> Result:
        """`work(workspace, *arguments)`. The process is killed as soon as the work is abandoned."""
        connection = self._connection()
        try:
            connection.send((work, workspace.settings, arguments))
            while not connection.poll(POLL_SECONDS):
                if is_abandoned():
                    self._kill()
                    raise Abandoned
            error, result = connection.recv()
        except (EOFError, OSError) as cause:
            self._kill()
            raise ServiceError("The process that reads texts died. It may need more memory.") from cause
        if error:
            raise error
        return result

    def _connection(self) -> Connection:
        if not (self._started and self._started[0].is_alive()):
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            with theirs:
                (process := context.Process(target=_serve, args=(theirs,), daemon=True)).start()
            self._started = process, ours
        return self._started[1]

    def _kill(self) -> None:
        if self._started:
            self._started[0].kill()
            self._started[0].join()


def _serve(connection: Connection) -> None:
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError):
        while True:
            work, settings, arguments = connection.recv()
            try:
                connection.send((None, work(_opened(settings.home, settings.database_url), *arguments)))
            except (AspectwiseError, MemoryError) as error:
                connection.send((error, None))
            except Exception:
                connection.send((RuntimeError(traceback.format_exc()), None))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


@lru_cache(maxsize=1)
def _opened(home: Path, database_url: str) -> Workspace:
    return Workspace(Settings(home=home, database_url=database_url))
