"""One installation: its settings, its database and its files."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.settings import Settings
from annotator.store.database import open_database
from annotator.store.files import StudyFiles
from annotator.store.studies import Study
from trainer.errors import NotFoundError


class Workspace:
    """Rows that leave a session stay readable, as they were when it ended."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = open_database(self.settings.database_url, self.settings.home)
        self._writer = self.engine.execution_options(writes=True)

    def read(self) -> Session:
        return Session(self.engine, expire_on_commit=False)

    def snapshot(self) -> Session:
        """A session whose queries all see the same moment. On SQLite, every session does."""
        options = {} if self.engine.name == "sqlite" else {"isolation_level": "REPEATABLE READ"}
        return Session(self.engine.execution_options(**options), expire_on_commit=False)

    @contextmanager
    def write(self, study: Study | None = None) -> Iterator[Session]:
        """One transaction. Writers that name the same study take turns, so its ids commit in order."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            if study and not session.scalar(select(Study.id).filter_by(id=study.id).with_for_update()):
                raise NotFoundError(f"The study {study.name!r} has been deleted.")
            yield session

    def files(self, study: Study) -> StudyFiles:
        return StudyFiles(self.settings.home / "studies" / study.folder)
