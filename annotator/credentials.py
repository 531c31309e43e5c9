"""An installation's secrets, in files that only its user can read."""

import hashlib
import re
import secrets
from pathlib import Path

from filelock import FileLock

from trainer.files import atomic_write


def generated_secret(home: Path, name: str) -> str:
    """The one that is kept, or else 40 new hex digits. One that was cut short could be guessed."""
    folder = home / "secrets"
    folder.mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not re.fullmatch(r"[0-9a-f]{40}", kept_secret(home, name).strip()):
            keep_secret(home, name, secrets.token_hex(20))
    return kept_secret(home, name)


def kept_secret(home: Path, name: str) -> str:
    """Empty if it is missing, or is no longer text."""
    try:
        return (home / "secrets" / name).read_text().replace("\0", "")
    except (FileNotFoundError, UnicodeDecodeError):
        return ""


def keep_secret(home: Path, name: str, value: str) -> None:
    (home / "secrets").mkdir(mode=0o700, exist_ok=True)
    with atomic_write(home / "secrets" / name) as draft:
        draft.touch(mode=0o600)
        draft.write_text(value)


def digest_of(key: str) -> str:
    """What is stored of a token or a cookie's key. They are random, so a fast hash is enough."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
