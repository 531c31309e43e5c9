"""A whole study as one zip file. Inside is a small installation, so the store's migrations open old ones."""

import json
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from sqlalchemy.exc import DataError, IntegrityError, NoResultFound, OperationalError

from annotator.settings import Settings
from annotator.store.database import DATABASE_FILE
from annotator.store.files import RESERVED_BYTES
from annotator.store.studies import Study
from annotator.study.exchange.copying import copy_study
from annotator.study.exchange.release_files import lost_releases
from annotator.study.records.studies import list_studies
from annotator.study.records.versions import has_files, list_versions
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError, LimitError
from trainer.files import atomic_write

MOST_UNPACKED_BYTES = 100 * 10**9
MOST_SETTINGS_BYTES = 100 * 10**6
MODEL_FILE = re.compile(r"studies/\w+/(trunks|heads|plain)/(\w+/)*[\w.-]+\.(json|safetensors|txt|model)")
"""Data only: no code and no pickle. Other files are neither packed nor unpacked."""
LOADS_MORE = re.compile(
    r"auto_map|trust_remote_code|.*_implementation.*|quantization_config|transformers_weights|weight_map"
    r"|.*(name_or_path|_file|_files|_args)|(model|config|processor|tokenizer)_kwargs"
)
"""Settings that would have the model libraries load code or files from elsewhere."""
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, RuntimeError, sqlite3.DatabaseError, SafetensorError),
    *(DataError, IntegrityError, NoResultFound, ValueError, LookupError, TypeError, AttributeError),
)


def back_up(workspace: Workspace, study: Study, path: Path, incomplete: bool = False) -> str:
    """Without cached features, which are made again, and without any secret. Returns what else it lacks.

    A release cannot be made again, so a backup that would lack one is written only if it may be `incomplete`.
    """
    with atomic_write(path) as draft:
        home = draft.with_name(f"{draft.name}.home")
        with _installation(home) as small:
            copy = copy_study(workspace, study, small, study.name)
            if (lost := lost_releases(small, copy)) and not incomplete:
                raise ConflictError(
                    f"{lost} No backup was written, so that none is replaced by one that lacks them. To back "
                    "up all the rest, ask for an incomplete backup: with --incomplete, under Settings, or "
                    "with ?incomplete=true."
                )
            lacking = lacking_models(small, copy)
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            archive.comment = lacking.encode()
            archive.write(home / DATABASE_FILE, DATABASE_FILE, zipfile.ZIP_DEFLATED, 1)
            for file in sorted(home.rglob("*")):
                if MODEL_FILE.fullmatch(name := file.relative_to(home).as_posix()):
                    archive.write(file, name)
    return lacking


def lacking_models(workspace: Workspace, study: Study) -> str:
    """For a study that has just been copied. It is empty if all its versions came along."""
    with workspace.read() as session:
        versions = [v for v in list_versions(session, study) if not has_files(workspace.files(study), v)]
    others = (
        f"It lacks {len(versions)} of the kept versions, whose files were gone or damaged. It has every "
        "judgment, and a lost live version is learned again from them."
    )
    return f"{others} {lost_releases(workspace, study)}".strip() if versions else ""


def restore(workspace: Workspace, path: Path, name: str = "") -> Study:
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=workspace.settings.home) as scratch:
        try:
            _unpack(path, Path(scratch))
            with _installation(Path(scratch)) as small:
                (study,) = list_studies(small)
                if not study.folder.isalnum():
                    raise ValueError("the study's folder has a name that we never give")
                return copy_study(small, study, workspace, name or study.name)
        except (*DAMAGE, OperationalError) as error:
            if isinstance(error, OperationalError) and "no such" not in str(error):
                raise  # It is about our own database.
            cause = str(error).partition("\n")[0][:200]
            raise InputError(f"{path.name} is damaged, or is not a backup of a study ({cause}).") from error


@contextmanager
def _installation(home: Path) -> Iterator[Workspace]:
    small = Workspace(Settings(home=home, database_url=""))
    try:
        yield small
    finally:
        small.engine.dispose()


def _unpack(path: Path, home: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = [
            archive.getinfo(DATABASE_FILE),
            *(m for m in archive.infolist() if MODEL_FILE.fullmatch(m.filename)),
        ]
        size = sum(member.file_size for member in members)
        # It is unpacked, and then copied into place.
        if size > min(MOST_UNPACKED_BYTES, (shutil.disk_usage(home).free - RESERVED_BYTES) / 2):
            raise LimitError(
                f"{path.name} unpacks to {size / 1e9:,.1f} GB. The limit is "
                f"{MOST_UNPACKED_BYTES / 1e9:g} GB, and the disk needs room for twice that size."
            )
        archive.extractall(home, members)
    with closing(sqlite3.connect(home / DATABASE_FILE)) as database:
        active = "SELECT name FROM sqlite_master WHERE type NOT IN ('table', 'index') OR rootpage = 0"
        if database.execute(active).fetchone():
            raise ValueError("its database holds more than tables")
    for file in home.rglob("*.json"):
        try:
            _make_harmless(file)
        except (json.JSONDecodeError, UnicodeDecodeError):
            file.write_text("")  # Its model then counts as damaged, and the judgments are still restored.


def _make_harmless(file: Path) -> None:
    if file.stat().st_size > MOST_SETTINGS_BYTES:
        raise ValueError(f"{file.name} is too large")
    if file.name == "modules.json":
        for module in json.loads(file.read_bytes()):
            is_built_in = re.fullmatch(r"sentence_transformers(\.[a-z_A-Z]+)*\.[A-Z]\w+", module["type"])
            if not (is_built_in and re.fullmatch(r"\w*", module["path"])):
                raise ValueError("a model names code or files that are not its own")
    elif file.name not in ("tokenizer.json", "vocab.json", "plain.json"):  # Their keys are words.
        file.write_text(json.dumps(json.loads(file.read_bytes(), object_hook=_without_loading)))


def _without_loading(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if not LOADS_MORE.fullmatch(key)}
