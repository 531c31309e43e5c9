"""Opening the database, and bringing its tables up to date."""

import sqlite3
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, OperationalError

from annotator.store import (  # noqa: F401  (they define the tables)
    access,
    curation,
    language_models,
    ledger,
    operations,
    studies,
    trust,
    versions,
)
from trainer.errors import InputError, ServiceError

DATABASE_FILE = "aspectwise.db"
MIGRATIONS = Path(__file__).with_name("migrations")


def open_database(url: str, home: Path) -> Engine:
    try:
        address = make_url(url or f"sqlite:///{home / DATABASE_FILE}")
    except ArgumentError as error:
        raise InputError(
            "ASPECTWISE_DATABASE_URL is not a URL such as postgresql://user@host/name."
        ) from error
    if address.get_backend_name() == "sqlite":
        engine = create_engine(address, connect_args={"timeout": 120}, max_overflow=64, hide_parameters=True)
        event.listen(engine, "connect", _configure_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        event.listen(engine, "handle_error", _explain_damage)
        path = Path(address.database or "")
        if path.is_file() and not path.stat().st_size and any(home.glob("studies/*")):
            raise _damaged(path, "it is empty")  # SQLite would take it for a new one.
    else:
        engine = create_engine(address, pool_pre_ping=True, max_overflow=48, hide_parameters=True)
    try:
        _migrate(engine, home)
    except OperationalError as error:
        raise ServiceError(f"The database at {address!r} cannot be opened: {error.orig}") from error
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON")


def _explain_damage(context: ExceptionContext) -> None:
    code = getattr(context.original_exception, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and context.engine:
        raise _damaged(context.engine.url.database, context.original_exception)


def _damaged(path: object, cause: object) -> ServiceError:
    return ServiceError(
        f"The database {path} is damaged ({cause}). Move it away, and restore the studies from their "
        "backups. Without backups, the `.recover` command of sqlite3 saves what can still be read."
    )


def _begin_sqlite(connection: Connection) -> None:
    """A writer takes the lock at once; SQLite refuses, rather than waits for, a later upgrade."""
    options = connection.get_execution_options()
    if options.get("writes"):
        connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if options['durable'] else 'NORMAL'}")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")


def _migrate(engine: Engine, home: Path) -> None:
    # Migrations are named for their revision, which spares an up-to-date store the import of Alembic.
    latest = max(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    with FileLock(home / "migration.lock"), engine.begin() as connection:
        current = ""
        if inspect(connection).has_table("alembic_version"):
            current = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if current > latest:
            raise ServiceError("This store was written by a newer Aspectwise. Upgrade to open it.")
        if current < latest:
            from alembic import command, config

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(settings, "head")
