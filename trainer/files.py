"""Writing files so that a crash leaves the old one or the new one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It reaches the disk, and then becomes `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        yield draft
        for path in filter(Path.is_file, [draft, *draft.rglob("*")]):
            with path.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(target)


def reset_modes(folder: Path) -> None:
    """Let whoever may read a new folder read all that is in it. safetensors writes for the owner alone."""
    mode = folder.stat().st_mode
    for path in folder.rglob("*"):
        path.chmod(mode & (0o7777 if path.is_dir() else 0o666))
