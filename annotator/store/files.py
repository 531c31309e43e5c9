"""Where a study's models live. Each is written whole under a new name, and never changed."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock


def new_name() -> str:
    return uuid4().hex[:16]


@dataclass(frozen=True)
class StudyFiles:
    root: Path

    def trunk(self, name: str) -> Path:
        return self.root / "trunks" / name

    def cache(self, trunk: str) -> Path:
        return self.root / "caches" / trunk

    def head(self, name: str) -> Path:
        return self.root / "heads" / name

    def workshop(self, encoder: str, parent_trunk: str) -> Path:
        return self.root / "workshops" / f"{encoder}-{parent_trunk}"

    def download(self, release: int) -> Path:
        return self.root / "downloads" / f"release-{release}.zip"

    def lock(self, work: str) -> FileLock:
        """Held by whichever process is doing that work. The system frees it if the process dies."""
        self.root.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / f"{work}.lock")


@contextmanager
def whole(target: Path) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It reaches the disk, and then becomes `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        yield draft
        for path in filter(Path.is_file, [draft, *draft.rglob("*")]):
            with path.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(target)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
