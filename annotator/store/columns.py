"""The declarative base, and column types that behave alike on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar

from sqlalchemy import JSON, DateTime, Dialect, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, mapped_column

from annotator.store import enums


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """Stored as UTC without a zone, which SQLite cannot keep, and read back with one."""

    impl = DateTime
    cache_ok = True

    @property
    def python_type(self) -> type:
        return datetime

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class EnumText(TypeDecorator[StrEnum]):
    """Stored as its value. SQLAlchemy's own `Enum` has a length, which a longer value would outgrow."""

    impl = Text
    cache_ok = True

    def __init__(self, enum: type[StrEnum]) -> None:
        super().__init__()
        self.enum = enum
        self._members = {member.value: member for member in enum}  # Far quicker than calling the enum.

    @property
    def python_type(self) -> type:
        return self.enum

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and self._members[value].value

    def process_result_value(self, value: str | None, dialect: Dialect) -> StrEnum | None:
        return None if value is None else self._members[value]


class Base(DeclarativeBase):
    # Alembic needs named constraints to alter SQLite tables.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        datetime: UtcDateTime,
        dict[str, Any]: JSON,
        **{enum: EnumText(enum) for enum in vars(enums).values() if enum in StrEnum.__subclasses__()},
    }


def belongs_to(table: str, *, index: bool = True, **options: Any) -> Any:
    """A reference to a row whose deletion deletes this one."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index=index, **options)


Id = Annotated[int, mapped_column(primary_key=True)]
Created = Annotated[datetime, mapped_column(default=now)]

# SQLite otherwise reuses the ids of deleted rows, which clients and caches may still hold.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
