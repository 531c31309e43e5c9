"""Our dealings with one Label Studio in a turn of the loop."""

import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

from annotator.installation.health import label_studio_part, report_health
from annotator.labelstudio.client import Client, RemoteProject
from annotator.labelstudio.common_tasks import common_tasks, put_common_tasks
from annotator.labelstudio.connection import Connection
from annotator.labelstudio.errors import Gone, Invalid
from annotator.labelstudio.fence import Fence
from annotator.labelstudio.invitations import invitation_token, project_ids
from annotator.labelstudio.projects import (
    arrange_projects,
    delete_orphaned_projects,
    find_project,
    is_altered,
    repair,
    streams_of,
    withdraw_offers,
)
from annotator.labelstudio.queue import supply
from annotator.labelstudio.sync import record_tasks, sync
from annotator.labelstudio.upkeep import (
    delete_old_retired,
    forget_deleted_tasks,
    retire_stale,
    rewrite_outdated,
)
from annotator.store.enums import OfferState, ProjectState
from annotator.store.operations import Project
from annotator.store.studies import Study
from annotator.workspace import Workspace

BUSY_SECONDS = 120
"""A project is polled every turn for this long after an answer."""
IDLE_POLL_SECONDS, QUIET_POLL_SECONDS, AUDIT_SECONDS, RETRY_SECONDS = 2, 20, 20, 2
BUSY_OVERLAP, AUDIT_OVERLAP = timedelta(seconds=1), timedelta(seconds=10)
"""Polls look back beyond the last change seen, as a change can commit after a later one."""
NO_OVERLAP = timedelta(microseconds=-1)
SWEEP_SECONDS, SWEEP_PAUSE_SECONDS, SWEEP_TASKS = 3600, 2, 100


class Bridge:
    """It remembers only when it last did things, and how far it got; all else is in the store."""

    def __init__(self, workspace: Workspace, connection: Connection) -> None:
        self.workspace, self.client = workspace, Client(connection)
        self.part = label_studio_part(connection.id)
        self.fence: Fence | None = None
        self._last: dict[object, float] = defaultdict(lambda: float("-inf"))
        self._sent: dict[object, object] = {}
        self._had_model: dict[int, bool] = {}
        self._audited_through: dict[int, datetime | None] = {}
        self._swept_down_to: dict[int, int] = {}

    @property
    def is_resting(self) -> bool:
        """So that a server that hangs does not hold up the other studies in every turn."""
        return self._since("failure") < RETRY_SECONDS

    def check_in(self) -> None:
        """Fetch its own invitation, which anyone there can reset, and so show that the server answers."""
        if self._since("check-in") > AUDIT_SECONDS / 2:
            invitation, fence = self.client.invitation_path(), Fence(self.client.connection)
            self.fence = fence if fence.exists() else None
            urls = {"url": self.client.connection.public_url, "own_url": self.client.url}
            report_health(self.workspace, self.part, invitation=invitation, fenced=bool(self.fence), **urls)
            delete_orphaned_projects(self.workspace, self.client)
            self._did("check-in")

    def failed(self, problem: str) -> None:
        """The server may come back with another database, or with a change half made."""
        self._last.clear()
        self._sent.clear()
        self._swept_down_to.clear()
        self.client.forget()
        self._did("failure")
        report_health(self.workspace, self.part, problem)

    def collect(self, study: Study) -> list[Project]:
        """Bring answers into the ledger, and return the projects for `deliver`."""
        projects = arrange_projects(self.workspace, self.client, study)
        self._publish(study)
        for project in projects:
            try:
                self._collect(study, project)
            except Gone:
                find_project(self.workspace, self.client, project)
        if len(living := [p for p in projects if p.state != ProjectState.LOST]) < len(projects):
            self._publish(study)
        return living

    def deliver(self, study: Study, projects: list[Project], learned: Collection[int]) -> None:
        """`learned` are the ids of the aspects whose heads have changed since the last delivery."""
        had_model = self._had_model.get(study.id, True)
        self._had_model[study.id] = bool(study.live_version)
        for project in projects:
            if study.highlight and study.live_version and not had_model:
                # Its waiting screens show opening sentences, and now the relevant ones can be picked.
                withdraw_offers(self.workspace, project, OfferState.STALE)
            if streams := streams_of(study, project):
                supply(self.workspace, self.client, study, project, streams, learned)
        for project in projects:
            self._put_common_tasks(study, project)
            retire_stale(self.workspace, self.client, project)
            rewrite_outdated(self.workspace, self.client, study, project)
            self._sweep(study, project)

    def _publish(self, study: Study) -> None:
        """Tell the fence of a change at once, and again now and then, in case it has lost what it knew."""
        if self.fence and (ids := project_ids(self.workspace, study, self.client.connection.id)):
            token, event = invitation_token(self.workspace, study), ("publish", study.id)
            if self._sent.get(event) != (token, ids) or self._since(event) > AUDIT_SECONDS:
                self.fence.publish(study, token, ids)
                self._sent[event] = token, ids
                self._did(event)

    def _put_common_tasks(self, study: Study, project: Project) -> None:
        streams, event = streams_of(study, project), ("common", project.id)
        if self._since(event) > IDLE_POLL_SECONDS or self._sent.get((event, "asks")) != bool(streams):
            wanted = common_tasks(self.workspace, study, project, streams)
            if self._sent.get(event) != wanted:
                with suppress(Invalid):  # By a closed project's config.
                    put_common_tasks(self.client, project, wanted)
            self._sent |= {event: wanted, (event, "asks"): bool(streams)}
            self._did(event)

    def _collect(self, study: Study, project: Project) -> None:
        pause = IDLE_POLL_SECONDS if streams_of(study, project) else QUIET_POLL_SECONDS
        if self._since(("audit", project.id)) > AUDIT_SECONDS:
            self._audit(study, project)
        elif self._since(("answer", project.id)) < BUSY_SECONDS or self._since(("poll", project.id)) > pause:
            just_answered = self._since(("answer", project.id)) < 2 * BUSY_OVERLAP.total_seconds()
            mark = project.polled_through
            self._poll(study, project, mark and mark - (BUSY_OVERLAP if just_answered else NO_OVERLAP))

    def _audit(self, study: Study, project: Project) -> None:
        if remote := find_project(self.workspace, self.client, project):
            mark = self._audited_through.get(project.id, project.polled_through)
            self._poll(study, project, mark and mark - AUDIT_OVERLAP, remote)
            self._audited_through[project.id] = project.polled_through
            forget_deleted_tasks(self.workspace, self.client, project)
            delete_old_retired(self.workspace, self.client, project, self.fence)
            if self._sent.get(("common", project.id)):  # Someone may have deleted them.
                del self._sent["common", project.id]
            self._did(("audit", project.id))

    def _poll(
        self, study: Study, project: Project, since: datetime | None, remote: RemoteProject | None = None
    ) -> None:
        """Without a fence anyone can change the config, so it is looked at whenever there are new answers."""

        def is_doubted() -> bool:
            nonlocal remote
            remote = remote or (None if self.fence else find_project(self.workspace, self.client, project))
            return bool(remote and is_altered(project, remote))

        if sync(self.workspace, self.client, study, project, since, is_doubted):
            self._did(("answer", project.id))
        if remote:
            was_altered = is_altered(project, remote)
            repair(self.workspace, self.client, project, remote)
            if was_altered:  # Answers may have come between the poll and the repair.
                sync(self.workspace, self.client, study, project, project.polled_through, lambda: True)
        self._did(("poll", project.id))

    def _sweep(self, study: Study, project: Project) -> None:
        """Read every task again, a page at a time: Label Studio saves a change before it marks the task."""
        if self._since(("sweep", project.id)) > SWEEP_SECONDS and self._since("page") > SWEEP_PAUSE_SECONDS:
            below = self._swept_down_to.pop(project.id, None)
            tasks = self.client.earlier_tasks(project.remote_id, below, SWEEP_TASKS)
            # Later changes are left to the next poll, which looks at the config too.
            polled = [
                task for task in tasks if project.polled_through and task.updated_at <= project.polled_through
            ]
            record_tasks(self.workspace, study, project, polled)
            self._did("page")
            if len(tasks) == SWEEP_TASKS:
                self._swept_down_to[project.id] = tasks[-1].id
            else:
                self._did(("sweep", project.id))

    def _since(self, event: object) -> float:
        return time.monotonic() - self._last[event]

    def _did(self, event: object) -> None:
        self._last[event] = time.monotonic()
