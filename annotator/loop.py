"""One turn of the live loop: collect answers, learn from them, and ask better questions."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import Timeout

from annotator.installation.health import FAST_WORKER, LABEL_STUDIO, learning_part, report_health
from annotator.installation.job_handlers import request_due_jobs
from annotator.installation.jobs import message_for_users
from annotator.labelstudio.bridge import Bridge
from annotator.labelstudio.connecting import connections_in_use
from annotator.labelstudio.connection import Connection
from annotator.labelstudio.errors import LabelStudioError
from annotator.store.operations import Project
from annotator.store.studies import Study
from annotator.study.questions.serving import refill_api_queue
from annotator.study.questions.vetting import vet_annotators
from annotator.study.records.studies import list_studies
from annotator.study.records.versions import live_version
from annotator.study.training.measuring import measure_live
from annotator.study.training.recovery import notice_lost_files
from annotator.study.training.refitting import publish_refit
from annotator.workspace import Workspace

JOB_REVIEW_SECONDS = 2


class Loop:
    """A step that fails is reported, and the others still run: questions flow even if learning cannot."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._bridges: dict[Connection, Bridge] = {}
        self._asked_with: dict[int, str] = {}
        self._vetted_through: dict[int, int] = defaultdict(int)
        self._reviewed: dict[int, float] = defaultdict(lambda: float("-inf"))

    def turn(self) -> None:
        report_health(self.workspace, FAST_WORKER)
        if not self.workspace.settings.label_studio_url:
            report_health(self.workspace, LABEL_STUDIO, "ASPECTWISE_LABEL_STUDIO_URL is not set.")
        self._bridges = {
            connection: self._bridges.get(connection) or Bridge(self.workspace, connection)
            for connection in connections_in_use(self.workspace)
        }
        for bridge in self._awake():
            with _reporting([], bridge):
                bridge.check_in()
        for study in list_studies(self.workspace):
            # Another worker that holds the lock is taking this study's turn.
            with (
                self.workspace.working_on(study),
                suppress(Timeout),
                self.workspace.files(study).lock("turn").acquire(blocking=False),
            ):
                self._turn(study)

    def _awake(self) -> list[Bridge]:
        return [bridge for bridge in self._bridges.values() if not bridge.is_resting]

    def _turn(self, study: Study) -> None:
        problems: list[str] = []
        collected: dict[Bridge, list[Project]] = {}
        supplied = False
        for bridge in self._awake():
            with _reporting(problems, bridge):
                collected[bridge] = bridge.collect(study)
        with _reporting(problems):
            is_fenced = all(bridge.fence for bridge, projects in collected.items() if projects)
            after = self._vetted_through[study.id]
            self._vetted_through[study.id] = vet_annotators(self.workspace, study, after, is_fenced)
        with _reporting(problems):
            notice_lost_files(self.workspace, study)
            publish_refit(self.workspace, study, wait=False)
        learned = self._newly_learned(study)
        for bridge, projects in collected.items():
            with _reporting(problems, bridge):
                bridge.deliver(study, projects, learned)
                supplied = True
        with _reporting(problems):
            for aspect in study.aspects:
                if not (aspect.paused or study.archived):
                    refill_api_queue(self.workspace, study, aspect, aspect.id in learned)
        with _reporting(problems):
            measure_live(self.workspace, study)
        with _reporting(problems):
            if time.monotonic() - self._reviewed[study.id] > JOB_REVIEW_SECONDS:
                self._reviewed[study.id] = time.monotonic()
                request_due_jobs(self.workspace, study)
        report_health(
            self.workspace, learning_part(study.id), " ".join(dict.fromkeys(problems)), supplied=supplied
        )

    def _newly_learned(self, study: Study) -> set[int]:
        """The aspects whose head is not the one that last chose questions, whoever published it."""
        with self.workspace.read() as session:
            version = live_version(session, study)
        files = {int(aspect_id): head["file"] for aspect_id, head in version.heads.items()} if version else {}
        learned = {aspect_id for aspect_id, file in files.items() if self._asked_with.get(aspect_id) != file}
        self._asked_with |= files
        return learned


@contextmanager
def _reporting(problems: list[str], bridge: Bridge | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if bridge and isinstance(error, LabelStudioError):
            bridge.failed(str(error))
        else:
            problems.append(message_for_users(error))
