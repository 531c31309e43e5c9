"""Where a study's models live. Each is written whole under a new name, and never changed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from annotator.store.checksums import checksum_file, is_whole, record_checksums
from trainer.errors import ServiceError
from trainer.files import atomic_write

RESERVED_BYTES = 200 * 10**6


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

    def checkpoint_folder(self, encoder: str, parent_trunk: str) -> Path:
        return self.root / "workshops" / f"{encoder}-{parent_trunk}"

    def stages(self, wording_id: int) -> Path:
        return self.root / "stages" / str(wording_id)

    def plain(self, release: int) -> Path:
        return self.root / "plain" / str(release)

    def download(self, release: int, kind: str) -> Path:
        return self.root / "downloads" / f"release-{release}-{kind}"

    def lock(self, work: str) -> FileLock:
        """Held by whichever process is doing that work. The system frees it if the process dies."""
        self.root.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / f"{work}.lock")


@contextmanager
def stored(target: Path) -> Iterator[Path]:
    """As `atomic_write`, with checksums, for what can be made again.

    It leaves the last of the disk to the ledger.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(target.parent).free < RESERVED_BYTES:
        raise ServiceError(
            f"The disk is nearly full: its last {RESERVED_BYTES / 1e6:.0f} MB are kept for judgments. "
            "The live version stays as it is until you make room."
        )
    with atomic_write(target) as draft:
        yield draft
        checksum_file(target).unlink(missing_ok=True)
    with suppress(FileNotFoundError):  # Another process found it out of date.
        record_checksums(target)


def keep_if_whole(path: Path, thorough: bool = True) -> bool:
    """For what can be made again: a damaged one is removed, and so is missing."""
    if not path.exists():
        return False
    if not (is_good := is_whole(path, thorough)):
        remove(path)
    return is_good


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
    checksum_file(path).unlink(missing_ok=True)
