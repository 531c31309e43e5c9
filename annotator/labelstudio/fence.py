"""Calls to the fence, which runs inside our own Label Studio. They need no SDK, so pages can make them."""

import ssl
from collections.abc import Sequence
from functools import cache
from typing import Any

import httpx

from annotator.labelstudio.connection import Connection
from annotator.labelstudio.errors import Gone, LabelStudioError
from annotator.store.studies import Study

TIMEOUT = httpx.Timeout(60, connect=3)
PAGE_TIMEOUT = httpx.Timeout(3)
"""For what a page can be shown without."""


@cache
def http_client() -> httpx.Client:
    """Texts go to the given address only: through no proxy of the environment's, and after no redirect."""
    return httpx.Client(trust_env=False, verify=ssl.create_default_context(), timeout=TIMEOUT)


class Fence:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def exists(self) -> bool:
        try:
            return bool(self._call("GET", ""))
        except Gone:
            return False

    def publish(self, study: Study, invitation: str, projects: Sequence[int]) -> None:
        body = {"name": study.name, "invitation": invitation, "projects": list(projects)}
        self._call("PUT", f"studies/{study.folder}/", body)

    def access(self, study: Study) -> dict[str, bool]:
        """For each account that has joined the study, whether it still may answer."""
        return self._call("GET", f"studies/{study.folder}/access/", timeout=PAGE_TIMEOUT)

    def set_access(self, study: Study, email: str, allowed: bool) -> None:
        self._call("PUT", f"studies/{study.folder}/access/", {"email": email, "allowed": allowed})

    def password_link(self, study: Study, email: str) -> str:
        found = self._call("POST", f"studies/{study.folder}/password-link/", {"email": email})
        return self.connection.public_url + found["path"]

    def held_tasks(self, project: int) -> set[int]:
        """Those that someone may still have open."""
        return set(self._call("GET", f"projects/{project}/held-tasks/")["tasks"])

    def _call(self, method: str, path: str, body: object = None, timeout: httpx.Timeout = TIMEOUT) -> Any:
        url, headers = self.connection.url, {"Authorization": f"Token {self.connection.token}"}
        try:
            response = http_client().request(
                method, f"{url}/aspectwise/{path}", json=body, headers=headers, timeout=timeout
            )
            if response.status_code == 404:
                raise Gone(f"Label Studio at {url} does not have what we asked for (404).")
            if response.status_code in (401, 403):
                raise LabelStudioError(
                    f"Label Studio at {url} has a fence, and needs its owner's legacy token."
                )
            return response.raise_for_status().json()
        except (httpx.HTTPError, ValueError) as error:
            raise LabelStudioError(f"Label Studio does not answer at {url}: {error}") from error
