import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from annotator.store.columns import Base
from annotator.workspace import Workspace
from trainer.errors import ServiceError
from trainer.files import atomic_write


def test_the_migrations_make_the_tables_that_the_code_expects(workspace):
    with workspace.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_store_from_a_newer_release_is_refused(workspace):
    with workspace.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ServiceError, match="newer Aspectwise"):
        Workspace()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(OSError, match="full"), atomic_write(tmp_path / "model") as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("model", "old")]
