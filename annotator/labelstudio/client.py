"""The calls that we make to Label Studio, with its quirks kept in one place."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from annotator.labelstudio.connection import Connection
from annotator.labelstudio.errors import Gone, Invalid, LabelStudioError
from annotator.labelstudio.fence import TIMEOUT, http_client

PAGE = 200
OLDEST_VERSION = (1, 23)
EDIT_SECONDS = 0.01
"""A new annotation's two times are taken a moment apart."""
ORDERING = "aspectwise"
"""The model version of the empty predictions whose scores order the queue."""
SETTINGS = {
    # Without these two, a link to the stream ignores locks and the order of the queue.
    "show_overlap_first": True,
    "sampling": "Uncertainty sampling",
    "show_collab_predictions": False,
    "skip_queue": "IGNORE_SKIPPED",
    "show_skip_button": True,
    "enable_empty_annotation": False,
}


@dataclass(frozen=True)
class RemoteProject:
    created_at: datetime
    description: str
    config: str
    has_our_settings: bool


@dataclass(frozen=True)
class NewTask:
    data: Mapping[str, Any]
    score: float
    """From 0 to 1. The lowest is served first."""
    meta: Mapping[str, Any]


@dataclass(frozen=True)
class Annotation:
    annotator: str | None
    """None if the account has been deleted."""
    editor: str | None
    """Who changed it last, if that was someone else."""
    choices: dict[str, str]
    entries: int
    """How many things its result holds, choices or not."""
    said: str
    """Its result, for an admin to read."""
    skipped: bool
    is_edited: bool
    is_imported: bool
    seconds: float | None
    time: float


@dataclass(frozen=True)
class Task:
    id: int
    data: dict[str, Any]
    overlap: int
    updated_at: datetime
    editor: str | None
    """Who last changed it, or added or deleted an annotation."""
    annotations: list[Annotation]
    """Oldest first."""

    @property
    def key(self) -> str:
        return str(self.data.get("screen", ""))


class Client:
    def __init__(self, connection: Connection) -> None:
        self.connection, self.url, self._http = connection, connection.url, http_client()
        self._sdk: Any = None
        self._emails: dict[int, str] = {}
        self._ordered: set[int] = set()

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
                **SETTINGS,
            ).id

    def project(self, project: int) -> RemoteProject:
        with self._calling() as sdk:
            found = sdk.projects.get(project)
        is_set = all(getattr(found, name) == value for name, value in SETTINGS.items())
        return RemoteProject(
            _time(found.created_at), found.description or "", found.label_config or "", is_set
        )

    def used_controls(self, project: int) -> set[str]:
        """The names under which its annotations and drafts hold results."""
        with self._calling() as sdk:
            # The SDK has no call for the summary. Its own client knows how to use either kind of token.
            http = sdk._client_wrapper.httpx_client
            summary = http.request(f"api/projects/{project}/summary/", method="GET").raise_for_status().json()
        fields = ("created_annotations", "created_labels", "created_labels_drafts")
        return {key.partition("|")[0] for field in fields for key in summary.get(field) or {}}

    def configure(self, project: int, config: str, instruction: str) -> None:
        with self._calling() as sdk:
            sdk.projects.update(project, label_config=config, expert_instruction=instruction, **SETTINGS)

    def delete_project(self, project: int) -> None:
        with self._calling() as sdk:
            sdk.projects.delete(project)

    def add_tasks(self, project: int, tasks: Sequence[NewTask]) -> list[int]:
        scored = [
            {
                "data": task.data,
                "meta": task.meta,
                "predictions": [{"result": [], "score": task.score, "model_version": ORDERING}],
            }
            for task in tasks
        ]
        with self._calling() as sdk:
            # A retry after a time-out could import them twice.
            options = {"return_task_ids": True, "request_options": {"max_retries": 0}}
            ids = sdk.projects.import_tasks(project, request=scored, **options).task_ids
            if project not in self._ordered:  # It can be set only after a prediction has it.
                sdk.projects.update(project, model_version=ORDERING)
                self._ordered.add(project)
        return ids

    def create_task(self, project: int, **fields: object) -> None:
        """Unlike an import, it honours `overlap`."""
        with self._calling() as sdk:
            sdk.tasks.create(project=project, **fields)

    def update_task(self, task: int, **fields: object) -> None:
        with self._calling() as sdk:
            sdk.tasks.update(str(task), **fields)

    def retire(self, task: int, **fields: object) -> None:
        """It is not deleted, so whoever has it open can still answer it. Both fields are needed."""
        self.update_task(task, overlap=0, is_labeled=True, **fields)

    def delete_unanswered(self, project: int, keys: Mapping[int, str]) -> None:
        """Tasks by id, if each still has its key and no annotation. Without ids, every task would go."""
        assert keys
        filters = [_filter(f"{kind}_annotations", "Number", 0, "equal") for kind in ("total", "cancelled")]
        filters.append(_with_keys("|".join(keys.values())))
        with self._calling() as sdk:
            sdk.actions.create(
                id="delete_tasks",
                project=project,
                filters={"conjunction": "and", "items": filters},
                selected_items={"all": False, "included": list(keys)},
            )

    def tasks_with_keys(self, project: int, pattern: str) -> list[Task]:
        """Without their annotations."""
        pages = self._pages(project, [_with_keys(pattern)], fields="task_only")
        return [self._task(task) for page in pages for task in page]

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
            dict(task.data),
            task.overlap,
            _time(task.updated_at),
            next((self._email(user["user_id"]) for user in task.updated_by or []), None),
            sorted(annotations, key=lambda annotation: annotation.time),
        )

    def _annotation(self, raw: dict[str, Any]) -> Annotation:
        result = raw["result"] if isinstance(raw.get("result"), list) else []
        choices, said = {}, []
        for item in result:
            match item:
                case {"from_name": str(name), "value": {"choices": [str(choice)]}}:
                    choices[name] = choice
                    said.append(f"{name}: {choice}")
                case _:
                    said.append(json.dumps(item))
        # The list of members hides the address of someone who was removed. This still has it.
        author = re.search(r"(\S+@\S+), \d+$", raw.get("created_username") or "")
        editor, time = raw.get("updated_by"), _time(raw["updated_at"]).timestamp()
        if author:
            self._emails[raw["completed_by"]] = author[1]
        return Annotation(
            author[1] if author else None,
            self._email(editor) if editor and editor != raw.get("completed_by") else None,
            choices,
            len(result),
            ", ".join(said).replace("\0", "")[:500],
            bool(raw.get("was_cancelled")),
            time - _time(raw["created_at"]).timestamp() > EDIT_SECONDS,
            bool(author and not editor and (raw.get("import_id") or result)),
            raw.get("lead_time"),
            time,
        )

    def _email(self, user: int) -> str:
        if user not in self._emails:
            with self._calling() as sdk:
                self._emails |= {known.id: known.email for known in sdk.users.list() if "@" in known.email}
        return self._emails.setdefault(user, f"Label Studio user {user}")

    def forget(self) -> None:
        """The server may have been replaced, and a new database gives the same ids to other people."""
        self._sdk = None
        self._emails.clear()
        self._ordered.clear()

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
            raise (Invalid if error.status_code == 400 else LabelStudioError)(
                f"Label Studio answered with the error {error.status_code}: {str(error.body)[:300]}"
            ) from error


def _filter(field: str, kind: str, value: str | int, operator: str = "greater_or_equal") -> dict:
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}


def _with_keys(pattern: str) -> dict:
    return _filter("data.screen", "String", pattern, "regex")


def _time(given: str | datetime) -> datetime:
    return datetime.fromisoformat(str(given))
