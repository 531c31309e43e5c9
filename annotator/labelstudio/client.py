"""The calls that we make to Label Studio, with its quirks kept in one place."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from annotator.settings import Settings
from trainer.errors import ServiceError

PAGE = 200
ORDERING = "aspectwise"
"""The model version of the empty predictions whose scores order the queue."""


class Gone(ServiceError):
    """Label Studio no longer has the project or the task."""


@dataclass(frozen=True)
class Annotation:
    annotator: str
    editor: str | None
    """Who changed it last, if that was someone else."""
    choices: dict[str, str]
    skipped: bool
    seconds: float | None


@dataclass(frozen=True)
class Task:
    id: int
    key: str
    updated_at: datetime
    annotations: list[Annotation]
    """Oldest first."""


class Client:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.label_studio_url.rstrip("/")
        self._token = settings.label_studio_token.get_secret_value()
        self._sdk: Any = None
        self._emails: dict[int, str] = {}

    def invitation_path(self) -> str:
        with self._calling() as sdk:
            url = httpx.URL(sdk.organizations.invites.get_invite_link().invite_url)
        return url.raw_path.decode()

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
            yield [
                Task(
                    task.id,
                    str(task.data.get("screen", "")),
                    datetime.fromisoformat(str(task.updated_at)),  # The SDK gives text or a time.
                    [
                        self._annotation(a)
                        for a in sorted(map(dict, task.annotations or []), key=lambda a: a["updated_at"])
                    ],
                )
                for task in page
            ]

    def task_ids(self, project: int, lowest: int) -> set[int]:
        pages = self._pages(project, [_filter("id", "Number", lowest)], fields="task_only", include="id")
        return {task.id for page in pages for task in page}

    def _pages(self, project: int, filters: list[dict], **options: str) -> Iterator[list[Any]]:
        after: list[dict] = []
        while True:
            query = {"filters": {"conjunction": "and", "items": filters + after}, "ordering": ["tasks:id"]}
            with self._calling() as sdk:
                page = sdk.tasks.list(
                    project=project, query=json.dumps(query), page_size=PAGE, resolve_uri=False, **options
                ).items
            if page:
                yield page
            if len(page or []) < PAGE:
                return
            after = [_filter("id", "Number", page[-1].id + 1)]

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
        )

    def _email(self, user: int | dict | None) -> str:
        number = user["id"] if isinstance(user, dict) else user or 0
        if number not in self._emails:
            with self._calling() as sdk:
                self._emails |= {known.id: known.email for known in sdk.users.list()}
        return self._emails.setdefault(number, f"Label Studio user {number}")

    def forget_users(self) -> None:
        """A new database gives the same ids to other people."""
        self._emails.clear()

    @contextmanager
    def _calling(self) -> Iterator[Any]:
        try:
            self._sdk = self._sdk or LabelStudio(
                base_url=self.url, api_key=self._token, timeout=60, max_retries=0
            )
            yield self._sdk
        except httpx.HTTPError as error:
            raise ServiceError(f"Label Studio does not answer at {self.url}: {error}") from error
        except ApiError as error:
            if error.status_code == 404:
                raise Gone(f"Label Studio at {self.url} does not have what we asked for (404).") from error
            if error.status_code == 401:
                raise ServiceError(
                    "Label Studio refuses our token. If it is a legacy token, switch those on again under "
                    "Organization > API Tokens Settings; "
                    "otherwise set ASPECTWISE_LABEL_STUDIO_TOKEN to a valid one."
                ) from error
            raise ServiceError(
                f"Label Studio answered with the error {error.status_code}: {str(error.body)[:300]}"
            ) from error


def _filter(field: str, kind: str, least: str | int) -> dict:
    return {"filter": f"filter:tasks:{field}", "operator": "greater_or_equal", "type": kind, "value": least}
