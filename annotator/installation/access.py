"""Who may come in: admins by password, and programs by token. Neither is stored as it is typed."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, select
from werkzeug.security import check_password_hash, generate_password_hash

from annotator.store.enums import TokenRole
from annotator.store.operations import Admin, Token
from annotator.store.studies import Annotator
from annotator.study.records.annotators import annotator_named
from annotator.workspace import Workspace

ADMIN = "admin"

BEARER = select(Token.role, Annotator).outerjoin(Annotator).where(Token.digest == bindparam("digest"))


@dataclass(frozen=True)
class Bearer:
    role: TokenRole
    annotator: Annotator | None


def set_admin_password(workspace: Workspace, password: str) -> None:
    if not admin_with(workspace, ADMIN, password):
        with workspace.write() as session:
            # A new row, so that sessions signed in with the old password end.
            session.execute(delete(Admin).filter_by(name=ADMIN))
            session.add(Admin(name=ADMIN, password_hash=generate_password_hash(password)))


def has_admin(workspace: Workspace) -> bool:
    with workspace.read() as session:
        return session.scalar(select(Admin.id).limit(1)) is not None


def admin_with(workspace: Workspace, name: str, password: str) -> Admin | None:
    with workspace.read() as session:
        admin = session.scalar(select(Admin).filter_by(name=name.replace("\0", "")))
    return admin if admin and check_password_hash(admin.password_hash, password) else None


def issue_token(workspace: Workspace, annotator: str | None, role: TokenRole = TokenRole.ADMIN) -> str:
    """A token for that annotator, or else for the role. It replaces the earlier one."""
    token = f"aw_{secrets.token_urlsafe(32)}"
    with workspace.write() as session:
        owner = None if annotator is None else annotator_named(session, annotator).id
        holder = {"annotator_id": owner, "role": role if owner is None else TokenRole.ANNOTATOR}
        session.execute(delete(Token).filter_by(**holder))
        session.add(Token(digest=_digest(token), **holder))
    return token


def bearer_of(workspace: Workspace, token: str) -> Bearer | None:
    with workspace.read() as session:
        found = session.execute(BEARER, {"digest": _digest(token)}).first()
    return Bearer(*found) if found else None


def _digest(token: str) -> str:
    """Tokens are random, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
