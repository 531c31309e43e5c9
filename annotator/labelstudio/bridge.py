"""Our dealings with one Label Studio in a turn of the loop."""

import time
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta

from annotator.installation.health import label_studio_part, report_health
from annotator.labelstudio.client import Client, Gone
from annotator.labelstudio.connection import Connection
from annotator.labelstudio.projects import arrange_projects, delete_orphaned_projects, is_ours
from annotator.labelstudio.queue import forget_deleted_tasks, retire_stale, supply
from annotator.labelstudio.sync import record_tasks, sync
from annotator.store.enums import ProjectState
from annotator.store.operations import Project
from annotator.store.studies import Study
from annotator.study.records.screens import Stream
from annotator.workspace import Workspace

BUSY_SECONDS = 120
"""A project is polled every turn for this long after an answer."""
IDLE_POLL_SECONDS, CLOSED_POLL_SECONDS, AUDIT_SECONDS, RETRY_SECONDS = 2, 20, 20, 2
BUSY_OVERLAP, AUDIT_OVERLAP = timedelta(seconds=1), timedelta(seconds=10)
"""Polls look back beyond the last change seen, as a change can commit after a later one."""
NO_OVERLAP = timedelta(microseconds=-1)
SWEEP_SECONDS, SWEEP_PAUSE_SECONDS, SWEEP_TASKS = 3600, 2, 100

Projects = list[tuple[Project, Stream | None]]


class Bridge:
    """It remembers only when it last did things, and how far it got; all else is in the store."""

    def __init__(self, workspace: Workspace, connection: Connection) -> None:
        self.workspace, self.client = workspace, Client(connection)
        self.part = label_studio_part(connection.id)
        self._last: dict[object, float] = defaultdict(lambda: float("-inf"))
        self._audited_through: dict[int, datetime | None] = {}
        self._swept_down_to: dict[int, int] = {}

    @property
    def is_resting(self) -> bool:
        """So that a server that hangs does not hold up the other studies in every turn."""
        return self._since("failure") < RETRY_SECONDS

    def check_in(self) -> None:
        """Fetch the invitation, which anyone there can reset, and so show that the server answers."""
        if self._since("check-in") > AUDIT_SECONDS / 2:
            url, invitation = self.client.connection.public_url, self.client.invitation_path()
            report_health(self.workspace, self.part, url=url, invitation=invitation)
            delete_orphaned_projects(self.workspace, self.client)
            self._did("check-in")

    def failed(self, problem: str) -> None:
        """The server may come back with another database, or with a change half made."""
        self._last.clear()
        self._swept_down_to.clear()
        self.client.forget()
        self._did("failure")
        report_health(self.workspace, self.part, problem)

    def collect(self, study: Study) -> Projects:
        """Bring answers into the ledger, and return the projects for `deliver`."""
        projects = arrange_projects(self.workspace, self.client, study)
        for project, stream in projects:
            try:
                self._collect(study, project, stream)
            except Gone:
                is_ours(self.workspace, self.client, project)
        return [(project, stream) for project, stream in projects if project.state != ProjectState.LOST]

    def deliver(self, study: Study, projects: Projects, learned: Collection[int]) -> None:
        """`learned` are the ids of the aspects whose heads have changed since the last delivery."""
        for project, stream in projects:
            if stream:
                is_new = any(aspect.id in learned for aspect in stream.aspects)
                supply(self.workspace, self.client, study, project, stream, is_new)
        for project, _ in projects:
            retire_stale(self.workspace, self.client, project)
            self._sweep(study, project)

    def _collect(self, study: Study, project: Project, stream: Stream | None) -> None:
        pause, mark = IDLE_POLL_SECONDS if stream else CLOSED_POLL_SECONDS, project.polled_through
        if is_audit := self._since(("audit", project.id)) > AUDIT_SECONDS:
            if not is_ours(self.workspace, self.client, project):
                return
            mark, overlap = self._audited_through.get(project.id, mark), AUDIT_OVERLAP
        elif self._since(("answer", project.id)) < BUSY_SECONDS or self._since(("poll", project.id)) > pause:
            just_answered = self._since(("answer", project.id)) < 2 * BUSY_OVERLAP.total_seconds()
            overlap = BUSY_OVERLAP if just_answered else NO_OVERLAP
        else:
            return
        if sync(self.workspace, self.client, study, project, mark and mark - overlap):
            self._did(("answer", project.id))
        self._did(("poll", project.id))
        if is_audit:
            self._audited_through[project.id] = project.polled_through
            forget_deleted_tasks(self.workspace, self.client, project)
            self._did(("audit", project.id))

    def _sweep(self, study: Study, project: Project) -> None:
        """Read every task again, a page at a time: Label Studio saves a change before it marks the task."""
        if self._since(("sweep", project.id)) > SWEEP_SECONDS and self._since("page") > SWEEP_PAUSE_SECONDS:
            below = self._swept_down_to.pop(project.id, None)
            tasks = self.client.earlier_tasks(project.remote_id, below, SWEEP_TASKS)
            record_tasks(self.workspace, study, project, tasks)
            self._did("page")
            if len(tasks) == SWEEP_TASKS:
                self._swept_down_to[project.id] = tasks[-1].id
            else:
                self._did(("sweep", project.id))

    def _since(self, event: object) -> float:
        return time.monotonic() - self._last[event]

    def _did(self, event: object) -> None:
        self._last[event] = time.monotonic()
