"""One turn of the live loop: collect answers, learn from them, and ask better questions."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import Timeout

from annotator.labelstudio.bridge import Bridge, Projects
from annotator.store.studies import Study
from annotator.study.health import FAST_WORKER, LABEL_STUDIO, learning_part, report_health
from annotator.study.jobs import in_plain_words
from annotator.study.learning import refit
from annotator.study.serving import restock
from annotator.study.studies import list_studies
from annotator.study.versions import live_version
from annotator.study.work import request_due_jobs
from annotator.workspace import Workspace
from trainer.errors import ServiceError

JOB_REVIEW_SECONDS = 2


class Loop:
    """A step that fails is reported, and the others still run: questions flow even if learning cannot."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.bridge = Bridge(workspace) if workspace.settings.label_studio_url else None
        self._asked_with: dict[int, str] = {}
        self._reviewed: dict[int, float] = defaultdict(lambda: float("-inf"))

    def turn(self) -> None:
        report_health(self.workspace, FAST_WORKER)
        reachable = False
        with self._reporting([]):
            if self.bridge:
                self.bridge.check_in()
                reachable = True
            else:
                report_health(self.workspace, LABEL_STUDIO, "ASPECTWISE_LABEL_STUDIO_URL is not set.")
        for study in list_studies(self.workspace):
            # Another worker that holds the lock is taking this study's turn.
            with suppress(Timeout), self.workspace.files(study).lock("turn").acquire(blocking=False):
                self._turn(study, self.bridge if reachable else None)

    def _turn(self, study: Study, bridge: Bridge | None) -> None:
        problems: list[str] = []
        projects: Projects | None = None
        supplied = False
        with self._reporting(problems):
            projects = bridge.collect(study) if bridge else None
        with self._reporting(problems):
            refit(self.workspace, study)
        learned = self._newly_learned(study)
        with self._reporting(problems):
            if bridge and projects is not None:
                bridge.deliver(study, projects, learned)
                supplied = True
        with self._reporting(problems):
            for aspect in study.aspects:
                if not (aspect.paused or study.archived):
                    restock(self.workspace, study, aspect, aspect.id in learned)
        with self._reporting(problems):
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
        learned = {
            aspect_id for aspect_id, file in files.items() if self._asked_with.get(aspect_id, file) != file
        }
        self._asked_with |= files
        return learned

    @contextmanager
    def _reporting(self, problems: list[str]) -> Iterator[None]:
        try:
            yield
        except ServiceError as error:
            report_health(self.workspace, LABEL_STUDIO, str(error))
            if self.bridge:
                self.bridge.distrust()
        except Exception as error:
            problems.append(in_plain_words(error))
