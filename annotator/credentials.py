"""Secrets that an installation makes for itself, and keeps in files that only its user can read."""

import secrets
from pathlib import Path

from filelock import FileLock

from annotator.store.files import whole


def generated_secret(home: Path, name: str) -> str:
    """40 hex digits, the same on every call."""
    folder = home / "secrets"
    folder.mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / name).exists():
            with whole(folder / name) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(20))
    return (folder / name).read_text()
