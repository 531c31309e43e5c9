"""Making sure that a home never has two sets of services."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from annotator.cli.launcher.processes import GRACE_SECONDS
from trainer.errors import ConflictError

PATIENCE_SECONDS = GRACE_SECONDS + 4


@contextmanager
def claimed(home: Path) -> Iterator[int]:
    """Yields a locked file for the services to inherit. It stays locked until the last of them has ended."""
    try:
        own = FileLock(home / "up.lock").acquire(blocking=False)
    except Timeout:
        raise ConflictError(f"Aspectwise is already running for {home}.") from None
    deadline = time.monotonic() + PATIENCE_SECONDS
    with own, (home / "services.lock").open("a") as shared:
        while not _locks(shared.fileno()):
            if time.monotonic() > deadline:
                raise ConflictError(
                    f"Processes of an earlier `aspectwise up` are still running for {home}. "
                    f"Stop those that `lsof {shared.name}` lists, and run this again."
                )
            time.sleep(0.1)
        yield shared.fileno()


def _locks(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
