"""The tokens with which programs use the API. None is stored as it is sent."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, delete, func, select

from annotator.credentials import digest_of
from annotator.installation.accounts import check_label
from annotator.store.access import Token
from annotator.store.enums import TokenRole
from annotator.store.studies import Annotator, Study
from annotator.study.records.annotators import annotator_named
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError, NotFoundError

BEARER = (
    select(Token.role, Annotator, Study.name)
    .select_from(Token)
    .outerjoin(Annotator)
    .outerjoin(Study)
    .where(Token.digest == bindparam("digest"))
)


@dataclass(frozen=True)
class Bearer:
    role: TokenRole
    annotator: Annotator | None
    study: str | None
    """The only study that a search token opens."""

    def opens(self, study: str | None) -> bool:
        return self.role != TokenRole.SEARCH or (study is not None and study == self.study)


@dataclass(frozen=True)
class IssuedToken:
    number: int
    kind: TokenRole
    name: str | None
    """A search token's own, or the annotator's."""
    study: str | None
    created_at: datetime


def issue_token(workspace: Workspace, annotator: str | None, role: TokenRole = TokenRole.ADMIN) -> str:
    """A token for that annotator, or else for the role. It replaces the earlier one."""
    token = _new_token()
    with workspace.write() as session:
        owner = None if annotator is None else annotator_named(session, annotator).id
        holder = {"annotator_id": owner, "role": role if owner is None else TokenRole.ANNOTATOR}
        session.execute(delete(Token).filter_by(**holder))
        session.add(Token(digest=digest_of(token), **holder))
    return token


def issue_search_token(workspace: Workspace, study: Study, name: str) -> str:
    """It replaces no other, and lasts until it is revoked or the study is deleted."""
    token, name = _new_token(), check_label("A token", name)
    if name.isdecimal():
        raise InputError("A token's name needs more than digits, as tokens have numbers too.")
    with workspace.write(study) as session:
        if session.scalar(select(Token.id).filter_by(name=name)):
            raise ConflictError(
                f"There is already a token named {name!r}. Revoke it, or choose another name."
            )
        session.add(Token(digest=digest_of(token), role=TokenRole.SEARCH, name=name, study_id=study.id))
    return token


def list_tokens(workspace: Workspace) -> list[IssuedToken]:
    query = select(
        Token.id, Token.role, func.coalesce(Token.name, Annotator.name), Study.name, Token.created_at
    )
    with workspace.read() as session:
        rows = session.execute(
            query.select_from(Token).outerjoin(Annotator).outerjoin(Study).order_by(Token.id)
        )
        return [IssuedToken(*row) for row in rows]


def revoke_token(workspace: Workspace, which: str) -> None:
    """By its number, or a search token by its name."""
    with workspace.write() as session:
        for token in session.scalars(select(Token)).all():
            if which in (str(token.id), token.name):
                return session.delete(token)
    raise NotFoundError(f"There is no token with the name or the number {which!r}.")


def bearer_of(workspace: Workspace, token: str) -> Bearer | None:
    with workspace.read() as session:
        found = session.execute(BEARER, {"digest": digest_of(token)}).first()
    return Bearer(*found) if found else None


def _new_token() -> str:
    return f"aw_{secrets.token_urlsafe(32)}"
