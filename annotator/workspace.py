"""One installation: its settings, its database and its files."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from annotator.settings import Settings
from annotator.store.database import open_database
from annotator.store.files import StudyFiles, remove
from annotator.store.studies import Study
from trainer.errors import NotFoundError

LOCK_STUDY = select(Study.id).filter_by(id=bindparam("id")).with_for_update()


class Workspace:
    """Rows that leave a session stay readable, as they were when it ended."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = open_database(self.settings.database_url, self.settings.home)
        self._writers = {
            durable: self.engine.execution_options(writes=True, durable=durable) for durable in (True, False)
        }
        # SQLite makes a second writer sleep and try again, so this process's own writers queue here instead.
        self._turn = threading.RLock() if self.engine.name == "sqlite" else nullcontext()

    def read(self) -> Session:
        return Session(self.engine, expire_on_commit=False)

    def snapshot(self) -> Session:
        """A session whose queries all see the same moment. On SQLite, every session does."""
        options = {} if self.engine.name == "sqlite" else {"isolation_level": "REPEATABLE READ"}
        return Session(self.engine.execution_options(**options), expire_on_commit=False)

    @contextmanager
    def write(self, study: Study | None = None, durable: bool = True) -> Iterator[Session]:
        """One transaction. Writers that name the same study take turns, so its ids commit in order.

        Unless it is `durable`, it does not wait for the disk, and a power cut may undo it.
        """
        with self._turn, Session(self._writers[durable], expire_on_commit=False) as session, session.begin():
            if study and not session.connection().scalar(LOCK_STUDY, {"id": study.id}):
                raise NotFoundError(f"The study {study.name!r} has been deleted.")
            yield session

    @contextmanager
    def working_on(self, study: Study) -> Iterator[None]:
        """If the study is deleted meanwhile, any error says so, and what the work has written is removed."""
        try:
            yield
        except Exception as error:
            if self._clear_if_deleted(study):
                raise NotFoundError(f"The study {study.name!r} has been deleted.") from error
            raise
        self._clear_if_deleted(study)

    def _clear_if_deleted(self, study: Study) -> bool:
        with self.read() as session:
            if is_deleted := not session.scalar(select(Study.id).filter_by(id=study.id)):
                remove(self.files(study).root)
        return is_deleted

    def files(self, study: Study) -> StudyFiles:
        return StudyFiles(self.settings.home / "studies" / study.folder)
