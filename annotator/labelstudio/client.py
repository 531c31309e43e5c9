"""The calls that we make to Label Studio, with its quirks kept in one place."""

import json
import re
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from annotator.labelstudio.connection import Connection
from trainer.errors import ServiceError

PAGE = 200
OLDEST_VERSION = (1, 23)
TIMEOUT = httpx.Timeout(60, connect=3)
ORDERING = "aspectwise"
"""The model version of the empty predictions whose scores order the queue."""


class LabelStudioError(ServiceError):
    pass


class Gone(LabelStudioError):
    """Label Studio no longer has the project or the task."""


@dataclass(frozen=True)
class Annotation:
    annotator: str
    editor: str | None
    """Who changed it last, if that was someone else."""
    choices: dict[str, str]
    skipped: bool
    seconds: float | None
    updated_at: datetime


@dataclass(frozen=True)
class Task:
    id: int
    key: str
    updated_at: datetime
    editor: str | None
    """Who last changed it, or added or deleted an annotation."""
    annotations: list[Annotation]
    """Oldest first."""


class Client:
    def __init__(self, connection: Connection) -> None:
        self.connection, self.url = connection, connection.url
        # Texts go to this address only: through no proxy of the environment's, and after no redirect.
        self._http = httpx.Client(trust_env=False, verify=ssl.create_default_context(), timeout=TIMEOUT)
        self._sdk: Any = None
        self._emails: dict[int, str] = {}

    def invitation_path(self) -> str:
        try:
            with self._calling() as sdk:
                return httpx.URL(sdk.organizations.invites.get_invite_link().invite_url).raw_path.decode()
        except Gone as error:  # It tells its version under any of its pages' addresses.
            raise self._wrong_address() from error

    def create_project(self, title: str, marker: str, config: str, instruction: str) -> int:
        with self._calling() as sdk:
            return sdk.projects.create(
                title=title if len(title) <= 50 else f"…{title[-49:]}",
                description=marker,
                label_config=config,
                expert_instruction=instruction,
                # Without these two, a link to the stream ignores locks and the order of the queue.
                show_overlap_first=True,
                sampling="Uncertainty sampling",
                show_collab_predictions=False,
                skip_queue="IGNORE_SKIPPED",
            ).id

    def marker_of(self, project: int) -> str:
        with self._calling() as sdk:
            return sdk.projects.get(project).description or ""

    def delete_project(self, project: int) -> None:
        with self._calling() as sdk:
            sdk.projects.delete(project)

    def set_instruction(self, project: int, instruction: str) -> None:
        with self._calling() as sdk:
            sdk.projects.update(project, expert_instruction=instruction)

    def add_tasks(
        self, project: int, tasks: Sequence[Mapping[str, str]], batch: int, first: bool
    ) -> list[int]:
        """The lowest score, from 0 to 1, is served first: the highest batch, and its first task."""
        scored = [
            {
                "data": data,
                "predictions": [
                    {"result": [], "score": 1 / (1 + batch - at / len(tasks)), "model_version": ORDERING}
                ],
            }
            for at, data in enumerate(tasks)
        ]
        with self._calling() as sdk:
            # A retry after a time-out could import them twice.
            options = {"return_task_ids": True, "request_options": {"max_retries": 0}}
            ids = sdk.projects.import_tasks(project, request=scored, **options).task_ids
            if first:
                sdk.projects.update(project, model_version=ORDERING)
        return ids

    def retire(self, task: int) -> None:
        """It is not deleted, so whoever has it open can still answer it. Both fields are needed."""
        with self._calling() as sdk:
            sdk.tasks.update(str(task), overlap=0, is_labeled=True)

    def changed_tasks(self, project: int, since: datetime | None) -> Iterator[list[Task]]:
        """Pages of tasks, by id, each with all its annotations."""
        recent = [_filter("updated_at", "Datetime", since.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))] if since else []
        for page in self._pages(project, recent, fields="all"):
            yield list(map(self._task, page))

    def earlier_tasks(self, project: int, below: int | None, count: int) -> list[Task]:
        """Those with the highest ids below the given one, whenever they changed."""
        filters = [_filter("id", "Number", below, "less")] if below else []
        return list(map(self._task, self._page(project, filters, "-tasks:id", count, fields="all")))

    def task_ids(self, project: int, lowest: int) -> set[int]:
        pages = self._pages(project, [_filter("id", "Number", lowest)], fields="task_only", include="id")
        return {task.id for page in pages for task in page}

    def _pages(self, project: int, filters: list[dict], **options: str) -> Iterator[list[Any]]:
        after: list[dict] = []
        while True:
            page = self._page(project, filters + after, "tasks:id", PAGE, **options)
            if page:
                yield page
            if len(page) < PAGE:
                return
            after = [_filter("id", "Number", page[-1].id + 1)]

    def _page(self, project: int, filters: list[dict], order: str, size: int, **options: str) -> list[Any]:
        query = json.dumps({"filters": {"conjunction": "and", "items": filters}, "ordering": [order]})
        with self._calling() as sdk:
            page = sdk.tasks.list(project=project, query=query, page_size=size, resolve_uri=False, **options)
        return page.items or []

    def _task(self, task: Any) -> Task:
        annotations = [self._annotation(dict(raw)) for raw in task.annotations or []]
        return Task(
            task.id,
            str(task.data.get("screen", "")),
            _time(task.updated_at),
            next((self._email(user["user_id"]) for user in task.updated_by or []), None),
            sorted(annotations, key=lambda annotation: annotation.updated_at),
        )

    def _annotation(self, raw: dict[str, Any]) -> Annotation:
        choices = {}
        for item in raw["result"] if isinstance(raw.get("result"), list) else []:
            match item:
                case {"from_name": str(name), "value": {"choices": [str(choice)]}}:
                    choices[name] = choice
        author, editor = (
            self._email(raw.get("completed_by")),
            self._email(raw.get("updated_by") or raw.get("completed_by")),
        )
        return Annotation(
            author,
            None if editor == author else editor,
            choices,
            bool(raw.get("was_cancelled")),
            raw.get("lead_time"),
            _time(raw["updated_at"]),
        )

    def _email(self, user: int | dict | None) -> str:
        number = user["id"] if isinstance(user, dict) else user or 0
        if number not in self._emails:
            with self._calling() as sdk:
                self._emails |= {known.id: known.email for known in sdk.users.list()}
        return self._emails.setdefault(number, f"Label Studio user {number}")

    def forget(self) -> None:
        """The server may have been replaced, and a new database gives the same ids to other people."""
        self._sdk = None
        self._emails.clear()

    def _connect(self) -> LabelStudio:
        response = self._http.get(f"{self.url}/api/version/")
        if response.has_redirect_location:
            target = response.headers["Location"].partition("/api/version")[0]
            raise LabelStudioError(
                f"{self.url} redirects to {target[:200]}. Give Label Studio's own address."
            )
        if response.is_server_error:
            response.raise_for_status()
        if not (found := re.search(r'"release": ?"(\d+)\.(\d+)', response.text)):
            raise self._wrong_address()
        if not OLDEST_VERSION <= (int(found[1]), int(found[2])) < (OLDEST_VERSION[0] + 1, 0):
            raise LabelStudioError(
                f"Label Studio at {self.url} is version {found[1]}.{found[2]}. Aspectwise needs "
                f"{'.'.join(map(str, OLDEST_VERSION))}, or a later {OLDEST_VERSION[0]}.x."
            )
        if not re.fullmatch(r"[\w.-]+", self.connection.token, re.ASCII):
            raise ApiError(status_code=401)
        options = {"httpx_client": self._http, "timeout": TIMEOUT, "max_retries": 0}
        return LabelStudio(base_url=self.url, api_key=self.connection.token, **options)

    def _wrong_address(self) -> LabelStudioError:
        return LabelStudioError(
            f"What answers at {self.url} is not Label Studio's home page. Give that address."
        )

    @contextmanager
    def _calling(self) -> Iterator[Any]:
        try:
            self._sdk = self._sdk or self._connect()
            yield self._sdk
        except (httpx.HTTPError, httpx.InvalidURL, json.JSONDecodeError) as error:
            raise LabelStudioError(f"Label Studio does not answer at {self.url}: {error}") from error
        except ApiError as error:
            if error.status_code == 404:
                raise Gone(f"Label Studio at {self.url} does not have what we asked for (404).") from error
            if error.status_code == 401:
                setting = (
                    "connect the study again with"
                    if self.connection.id
                    else "set ASPECTWISE_LABEL_STUDIO_TOKEN to"
                )
                raise LabelStudioError(
                    f"Label Studio at {self.url} refuses the token. If its kind was switched off, switch it "
                    "on again there, under Organization > API Tokens Settings. Otherwise copy a legacy or a "
                    f"personal token from Account & Settings, and {setting} it."
                ) from error
            raise LabelStudioError(
                f"Label Studio answered with the error {error.status_code}: {str(error.body)[:300]}"
            ) from error


def _filter(field: str, kind: str, value: str | int, operator: str = "greater_or_equal") -> dict:
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}


def _time(given: str | datetime) -> datetime:
    return datetime.fromisoformat(str(given))
