"""One study's dealings with Label Studio in a turn of the loop."""

import time
from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from annotator.labelstudio.client import Client, Gone
from annotator.labelstudio.projects import arrange_projects, delete_orphaned_projects, is_ours
from annotator.labelstudio.queue import forget_deleted_tasks, retire_stale, supply
from annotator.labelstudio.sync import sync
from annotator.store.operations import Project
from annotator.store.studies import Study
from annotator.study.health import LABEL_STUDIO, report_health
from annotator.study.screens import Stream
from annotator.workspace import Workspace

BUSY_SECONDS = 120
"""A project is polled every turn for this long after an answer."""
IDLE_POLL_SECONDS, CLOSED_POLL_SECONDS, AUDIT_SECONDS = 2, 20, 20
BUSY_OVERLAP, AUDIT_OVERLAP = timedelta(seconds=1), timedelta(seconds=30)
NO_OVERLAP = timedelta(microseconds=-1)

Projects = list[tuple[Project, Stream | None]]


class Bridge:
    """It remembers only when it last did things; all else is in the store."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.client = workspace, Client(workspace.settings)
        self._last: dict[object, float] = defaultdict(lambda: float("-inf"))

    def check_in(self) -> None:
        """Fetch the invitation, which anyone there can reset, and so show that the server answers."""
        if self._since("check-in") > AUDIT_SECONDS / 2:
            url = self.workspace.settings.label_studio_public_url.rstrip("/") or self.client.url
            report_health(self.workspace, LABEL_STUDIO, url=url, invitation=self.client.invitation_path())
            delete_orphaned_projects(self.workspace, self.client)
            self._did("check-in")

    def distrust(self) -> None:
        """After a failure, the server may come back with another database."""
        self._last.clear()

    def collect(self, study: Study) -> Projects:
        """Bring answers into the ledger, and return the projects for `deliver`."""
        projects = arrange_projects(self.workspace, self.client, study)
        for project, stream in projects:
            try:
                self._collect(study, project, stream)
            except Gone:
                is_ours(self.workspace, self.client, project)
        return [(project, stream) for project, stream in projects if project.state != "lost"]

    def deliver(self, study: Study, projects: Projects, learned: Collection[int]) -> None:
        """`learned` are the ids of the aspects whose heads have changed since the last delivery."""
        for project, stream in projects:
            if stream:
                is_new = any(aspect.id in learned for aspect in stream.aspects)
                supply(self.workspace, self.client, study, project, stream, is_new)
        for project, _ in projects:
            retire_stale(self.workspace, self.client, project)

    def _collect(self, study: Study, project: Project, stream: Stream | None) -> None:
        pause = IDLE_POLL_SECONDS if stream else CLOSED_POLL_SECONDS
        if self._since(("audit", project.id)) > AUDIT_SECONDS:
            if not is_ours(self.workspace, self.client, project):
                return
            news = sync(self.workspace, self.client, study, project, AUDIT_OVERLAP)
            forget_deleted_tasks(self.workspace, self.client, project)
            self._did(("audit", project.id))
        elif self._since(("answer", project.id)) < BUSY_SECONDS or self._since(("poll", project.id)) > pause:
            just_answered = self._since(("answer", project.id)) < 2 * BUSY_OVERLAP.total_seconds()
            news = sync(
                self.workspace, self.client, study, project, BUSY_OVERLAP if just_answered else NO_OVERLAP
            )
        else:
            return
        self._did(("poll", project.id))
        if news:
            self._did(("answer", project.id))

    def _since(self, event: object) -> float:
        return time.monotonic() - self._last[event]

    def _did(self, event: object) -> None:
        self._last[event] = time.monotonic()
