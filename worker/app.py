"""The Celery app and its schedule. A worker is `celery -A worker.app worker -Q fast` or `-Q heavy`."""

from celery import Celery

from annotator.settings import Settings
from worker.pacing import TURN_SECONDS


def create_app(settings: Settings) -> Celery:
    app = Celery("aspectwise", broker=settings.broker_url or "filesystem://", include=["worker.tasks"])
    if not settings.broker_url:
        messages, control = settings.home / "broker" / "messages", settings.home / "broker" / "control"
        for folder in (messages, control):
            folder.mkdir(parents=True, exist_ok=True)
        app.conf.broker_transport = "worker.broker:Transport"
        app.conf.broker_transport_options = {
            "data_folder_in": str(messages),
            "data_folder_out": str(messages),
            "control_folder": str(control),
            "polling_interval": 0.05,
        }
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_default_queue="fast",
        # Nothing is asked of workers through the broker, and the store says what is left to do.
        worker_enable_remote_control=False,
        worker_pool="solo",
        worker_prefetch_multiplier=1 if settings.broker_url else 0,
        broker_connection_max_retries=None,
        # The default scheduler keeps a pickle, and ours has nothing to remember.
        beat_scheduler="celery.beat:Scheduler",
        # No message expires, as that would go by the sender's clock and the receiver's at once.
        beat_schedule={"turn": {"task": "turn", "schedule": TURN_SECONDS}},
    )
    return app


app = create_app(Settings())
