"""The accounts that open the pages, and their sign-ins. No password or cookie is stored as it is sent."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from annotator.credentials import digest_of
from annotator.store.access import Account, SignIn
from annotator.store.columns import now
from annotator.store.enums import AccountRole
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError, NotFoundError

ADMIN = "admin"
"""The installation's own account. It stays an admin, so that nobody can lock everybody out."""
SIGN_IN_LIFETIME = timedelta(days=14)
LONGEST_NAME, SHORTEST_PASSWORD = 80, 10


def list_accounts(workspace: Workspace) -> list[Account]:
    with workspace.read() as session:
        return list(session.scalars(select(Account).order_by(Account.name != ADMIN, Account.name)))


def has_admin(workspace: Workspace) -> bool:
    return any(account.name == ADMIN for account in list_accounts(workspace))


def add_account(workspace: Workspace, name: str, role: AccountRole) -> str:
    """Returns its password."""
    name, password = check_label("An account", name), _new_password()
    password_hash = generate_password_hash(password)
    with workspace.write() as session:
        if name.casefold() in map(str.casefold, [ADMIN, *session.scalars(select(Account.name))]):
            raise ConflictError(f"There is already an account named {name!r}.")
        session.add(Account(name=name, password_hash=password_hash, role=role))
    return password


def set_role(workspace: Workspace, name: str, role: AccountRole) -> None:
    with workspace.write() as session:
        _other_than_admin(session, name).role = role


def remove_account(workspace: Workspace, name: str) -> None:
    with workspace.write() as session:
        session.delete(_other_than_admin(session, name))


def reset_password(workspace: Workspace, name: str) -> str:
    """Returns the new one."""
    _set_password(workspace, name, password := _new_password())
    return password


def change_password(workspace: Workspace, name: str, current: str, chosen: str) -> None:
    if name == ADMIN and workspace.settings.admin_password.get_secret_value():
        raise ConflictError("This account's password is set by ASPECTWISE_ADMIN_PASSWORD. Change it there.")
    if len(chosen) < SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    if not account_with(workspace, name, current):
        raise InputError("That is not your present password.")
    _set_password(workspace, name, chosen)


def set_admin_password(workspace: Workspace, password: str) -> None:
    if not account_with(workspace, ADMIN, password):
        _set_password(workspace, ADMIN, password)


def account_with(workspace: Workspace, name: str, password: str) -> Account | None:
    with workspace.read() as session:
        account = _named(session, name)
    return account if account and check_password_hash(account.password_hash, password) else None


def begin_sign_in(workspace: Workspace, account: Account) -> str:
    """Returns the key that the browser keeps."""
    key = secrets.token_urlsafe(32)
    with workspace.write() as session:
        session.execute(delete(SignIn).where(SignIn.created_at < now() - SIGN_IN_LIFETIME))
        session.add(SignIn(digest=digest_of(key), account_id=account.id))
    return key


def signed_in_with(workspace: Workspace, key: str) -> Account | None:
    current = (SignIn.digest == digest_of(key), SignIn.created_at > now() - SIGN_IN_LIFETIME)
    with workspace.read() as session:
        return session.scalar(select(Account).join(SignIn).where(*current))


def end_sign_in(workspace: Workspace, key: str) -> None:
    with workspace.write() as session:
        session.execute(delete(SignIn).filter_by(digest=digest_of(key)))


def check_label(what: str, name: str) -> str:
    """The name of an account or of a token. It may be an email address."""
    if not (0 < len(name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise InputError(f"{what} needs a name of 1 to {LONGEST_NAME} characters, on one line.")
    return name.strip()


def _new_password() -> str:
    return secrets.token_hex(10)


def _set_password(workspace: Workspace, name: str, password: str) -> None:
    """Every browser that is signed in to the account is signed out."""
    password_hash = generate_password_hash(password)
    with workspace.write() as session:
        if name == ADMIN and not _named(session, ADMIN):
            session.add(Account(name=ADMIN, password_hash=password_hash, role=AccountRole.ADMIN))
        account = _find(session, name)
        account.password_hash = password_hash
        session.execute(delete(SignIn).filter_by(account_id=account.id))


def _named(session: Session, name: str) -> Account | None:
    return session.scalar(select(Account).filter_by(name=name.replace("\0", "").strip()))


def _find(session: Session, name: str) -> Account:
    if account := _named(session, name):
        return account
    raise NotFoundError(f"There is no account named {name!r}.")


def _other_than_admin(session: Session, name: str) -> Account:
    if (account := _find(session, name)).name == ADMIN:
        raise ConflictError(f"The account {ADMIN!r} always stays, and stays an admin.")
    return account
