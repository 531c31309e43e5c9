"""Connecting a study to a chat endpoint, and switching it on and off."""

import re
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from pydantic import HttpUrl, ValidationError
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from annotator.credentials import keep_secret, kept_secret
from annotator.store.columns import now
from annotator.store.enums import ModelState
from annotator.store.language_models import LanguageModel
from annotator.store.studies import Study
from annotator.study.records.annotators import MODEL_PREFIX, annotator_named
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError

KEY_FILE = "language-model-key"
ACTIVE = (ModelState.TRYING, ModelState.ANSWERING)
LONGEST_NAME = 200


@dataclass(frozen=True)
class Caps:
    """For the whole study, and all that it has asked since it was connected."""

    most_questions: int = 5000
    most_tokens: int = 5_000_000
    parallel: int = 4


LIMITS = {
    "most_questions": ("The cap on questions", 1_000_000),
    "most_tokens": ("The cap on tokens", 1_000_000_000),
    "parallel": ("The number of requests at once", 32),
}


def connect(
    workspace: Workspace, study: Study, url: str, name: str, key: str | None, caps: Caps
) -> LanguageModel:
    """Nothing is sent yet. With no `key`, the kept one stays, unless the address is another.

    Another address or model is off until it is tried or started. Changing only the caps stops nothing.
    """
    url, name = _checked_url(url), name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"Give the model's name as its server knows it, in up to {LONGEST_NAME} characters.")
    if key is not None and not re.fullmatch(r"[!-~]{0,4000}", key := key.strip()):
        raise InputError("A key has only ASCII letters, digits and signs, and no spaces.")
    for field, (label, most) in LIMITS.items():
        if not 1 <= getattr(caps, field) <= most:
            raise InputError(f"{label} must be from 1 to {most:,}.")
    with workspace.write(study) as session:
        model = session.get(LanguageModel, study.id) or LanguageModel(study_id=study.id)
        if key is not None or model.url != url:
            # With its address, so that it can never be sent to another.
            keep_secret(_folder(workspace, study), KEY_FILE, f"{url}\n{key or ''}")
        if (model.url, model.name) != (url, name):
            model.url, model.name, model.state = url, name, ModelState.OFF
        model.most_questions, model.most_tokens = caps.most_questions, caps.most_tokens
        model.parallel, model.message, model.resting_until, model.changed_at = caps.parallel, "", None, now()
        session.add(model)
        annotator_named(session, annotator_name(model))
    return model


def disconnect(workspace: Workspace, study: Study) -> None:
    """Its key is erased. Its answers stay, and count until it is excluded."""
    with workspace.write(study) as session:
        session.execute(delete(LanguageModel).filter_by(study_id=study.id))
        keep_secret(_folder(workspace, study), KEY_FILE, "")


def switch(workspace: Workspace, study: Study, state: ModelState) -> None:
    """An admin's choice."""
    with workspace.write(study) as session:
        model = connected_model(session, study)
        if state in ACTIVE and session.get_one(Study, study.id).archived:
            raise ConflictError("The study is archived, and asks no questions.")
        model.state, model.message, model.resting_until, model.changed_at = state, "", None, now()


def halt(workspace: Workspace, model: LanguageModel, message: str, rest: timedelta | None = None) -> None:
    """Switch it off, or only let it rest. If an admin has changed it since it was read, that stands."""
    values = {"resting_until": now() + rest} if rest else {"state": ModelState.OFF}
    unchanged = update(LanguageModel).filter_by(study_id=model.study_id, changed_at=model.changed_at)
    with workspace.write() as session:
        session.execute(unchanged.values(message=message, **values))


def connected_model(session: Session, study: Study) -> LanguageModel:
    if model := session.get(LanguageModel, study.id):
        return model
    raise ConflictError(f"The study {study.name!r} is not connected to a language model.")


def annotator_name(model: LanguageModel) -> str:
    return MODEL_PREFIX + model.name


def kept_key(workspace: Workspace, study: Study, model: LanguageModel) -> str:
    url, _, key = kept_secret(workspace.files(study).root, KEY_FILE).partition("\n")
    return key if url == model.url else ""


def _folder(workspace: Workspace, study: Study) -> Path:
    (root := workspace.files(study).root).mkdir(parents=True, exist_ok=True)
    return root


def _checked_url(text: str) -> str:
    try:
        url = HttpUrl(text.strip())
    except ValidationError:
        raise InputError("Give the endpoint's address, such as http://localhost:11434/v1.") from None
    if url.username or url.password or url.query or url.fragment:
        raise InputError(
            "The address cannot hold a password, a query or a fragment. Give the key separately."
        )
    return str(url).rstrip("/").removesuffix("/chat/completions")
