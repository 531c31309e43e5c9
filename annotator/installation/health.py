"""What the parts of an installation last said about themselves."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from annotator.store.columns import now
from annotator.store.operations import Health
from annotator.workspace import Workspace

REFRESH = timedelta(seconds=5)
SILENCE = timedelta(seconds=45)
LABEL_STUDIO, FAST_WORKER, HEAVY_WORKER = "Label Studio", "Fast worker", "Heavy worker"
WEB = "Web server"


def report_health(workspace: Workspace, part: str, problem: str = "", **details: Any) -> None:
    """Cheap to call often: an unchanged report is written only now and then."""
    last = health_of(workspace).get(part)
    if (
        not last
        or (last.problem, last.details) != (problem, last.details | details)
        or now() - last.seen_at > REFRESH
    ):
        with workspace.write(durable=False) as session:
            details = (last.details if last else {}) | details
            session.merge(Health(part=part, problem=problem, details=details, seen_at=now()))


def keep_reporting(workspace: Workspace, part: str, look: Callable[[], dict[str, str]]) -> None:
    """For a thread. `look` gives the report's problem and details."""
    while True:
        with suppress(DBAPIError):
            report_health(workspace, part, **look())
        time.sleep(REFRESH.total_seconds())


def health_of(workspace: Workspace) -> dict[str, Health]:
    with workspace.read() as session:
        return {row.part: row for row in session.scalars(select(Health))}


def learning_part(study_id: int) -> str:
    """The part under which a study's loop reports."""
    return f"study {study_id}"


def label_studio_part(label_studio_id: int | None) -> str:
    return LABEL_STUDIO if label_studio_id is None else f"{LABEL_STUDIO} {label_studio_id}"


def problems(
    workspace: Workspace, label_studio_id: int | None = None, with_web: bool = False
) -> dict[str, str]:
    """For each service, what is wrong with it; empty if nothing is."""
    fresh = {part: row.problem for part, row in health_of(workspace).items() if now() - row.seen_at < SILENCE}
    parts = {
        LABEL_STUDIO: label_studio_part(label_studio_id),
        FAST_WORKER: FAST_WORKER,
        HEAVY_WORKER: HEAVY_WORKER,
    } | ({WEB: WEB} if with_web else {})
    return {name: fresh.get(part, "Not responding.") for name, part in parts.items()}


def training_device(workspace: Workspace) -> str:
    """What the heavy worker last said that it computes on, and why it does not use a GPU that is there."""
    worker = health_of(workspace).get(HEAVY_WORKER)
    return worker.details.get("device", "") if worker else ""


def learning_problem(workspace: Workspace, study_id: int) -> str:
    """What went wrong in the study's last turn of the loop; empty if nothing did, or if it was long ago."""
    turn = health_of(workspace).get(learning_part(study_id))
    return turn.problem if turn and now() - turn.seen_at < SILENCE else ""
