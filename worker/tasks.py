"""Celery's tasks. Each imports its use case when it runs, as the scheduler loads this module too."""

import threading
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from celery import current_app, shared_task, signals

from annotator.installation.health import HEAVY_WORKER, keep_reporting
from annotator.installation.jobs import QUEUES, jobs_to_send, run_job
from annotator.workspace import Workspace
from worker.pacing import Pacing

if TYPE_CHECKING:
    from annotator.loop import Loop

workspace, pacing = cache(Workspace), Pacing()


@cache
def loop() -> "Loop":
    from annotator.loop import Loop

    return Loop(workspace())


@shared_task(name="turn")
def turn() -> None:
    pacing.offer(_turn)


def _turn() -> None:
    for job in jobs_to_send(workspace()):
        current_app.send_task("job", [job.id], queue=QUEUES[job.kind])
    loop().turn()


@shared_task(name="job")
def job(job_id: int) -> None:
    from annotator.installation.job_handlers import perform

    run_job(workspace(), job_id, partial(perform, workspace()))


@signals.worker_ready.connect
def announce_heavy_worker(sender: Any, **_: Any) -> None:
    """From a thread, as a heavy worker is busy with one job for minutes."""

    def look() -> dict[str, str]:
        from trainer.devices import hardware  # It imports torch.

        return {"device": str(hardware())}

    if "heavy" in sender.app.amqp.queues.consume_from:
        threading.Thread(target=keep_reporting, args=(workspace(), HEAVY_WORKER, look), daemon=True).start()
