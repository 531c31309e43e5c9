"""One run of `aspectwise up`, from the first check to the last process stopped."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from rich.console import Console
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from annotator.cli.launcher import label_studio
from annotator.cli.launcher.claiming import claimed
from annotator.cli.launcher.processes import Stopped, Supervisor, check_port
from annotator.cli.launcher.stack import Stack, answers
from annotator.cli.output import say
from annotator.corpus import read_corpus
from annotator.example import EXAMPLE_ASPECTS, EXAMPLE_FILE
from annotator.installation.accounts import ADMIN, has_admin, reset_password
from annotator.installation.health import LABEL_STUDIO, health_of, learning_part
from annotator.labelstudio.connection import Connection
from annotator.labelstudio.links import annotator_links
from annotator.store.columns import now
from annotator.store.enums import JobState
from annotator.store.operations import Job
from annotator.store.studies import Study
from annotator.study.records.studies import NewAspect, create_study, list_studies
from annotator.workspace import Workspace
from trainer.errors import ServiceError


def run_stack(workspace: Workspace, stack: Stack, example: bool) -> None:
    home = workspace.settings.home
    with claimed(home) as lock:
        _check_services(workspace, stack)
        if example and "example" not in [study.name for study in list_studies(workspace)]:
            aspects = [NewAspect(*item) for item in EXAMPLE_ASPECTS.items()]
            create_study(workspace, "example", read_corpus(EXAMPLE_FILE), aspects)
        supervisor, failures = Supervisor(home / "logs", threading.Event(), [lock]), _failures(workspace)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: supervisor.stopping.set())
        try:
            with suppress(Stopped):
                _start(workspace, stack, supervisor)
                _welcome(workspace, stack)
                for message in supervisor.keep_running(failures):
                    say(message)
        finally:
            supervisor.stop()
    say("Stopped. The next `aspectwise up` carries on from here.")


def _check_services(workspace: Workspace, stack: Stack) -> None:
    check_port(stack.host, stack.port, "the admin pages")
    if stack.owns_label_studio:
        # Wherever it is to listen, it moves to another port if this one is taken on 127.0.0.1.
        for host in dict.fromkeys([stack.host, "127.0.0.1"]):
            check_port(host, stack.port + 1, "Label Studio")
    else:
        from annotator.labelstudio.client import Client  # Its SDK takes seconds to import.

        Client(Connection.from_settings(workspace.settings)).invitation_path()


def _failures(workspace: Workspace) -> Callable[[], list[str]]:
    """Each call lists the jobs that have failed since the last, such as a backbone's download."""
    since = now()

    def newly_failed() -> list[str]:
        nonlocal since
        query = select(Study.name, Job).join(Job).where(Job.state == JobState.FAILED, Job.finished_at > since)
        with suppress(DBAPIError), workspace.read() as session:
            found = session.execute(query).all()
            since = max([since, *(job.finished_at or since for _, job in found)])
            return [f"The {job.kind} job of {name} failed. {job.message}" for name, job in found]
        return []

    return newly_failed


def _start(workspace: Workspace, stack: Stack, supervisor: Supervisor) -> None:
    environment = label_studio.environment_of(workspace.settings)
    if stack.owns_label_studio and not label_studio.is_installed(environment):
        with _step("Installing Label Studio (once, about 750 MB)"):
            label_studio.install(environment, supervisor)
    with _step("Starting the web server, the workers and Label Studio (a minute or two the first time)"):
        for service in stack.services():
            supervisor.start(service)
        supervisor.wait_until(lambda: answers(stack.local_url(stack.port)))
        if stack.owns_label_studio:
            supervisor.wait_until(lambda: answers(stack.local_url(stack.port + 1)))
    with _step("Queueing questions"):
        since = now()
        supervisor.wait_until(lambda: _has_turned(workspace, stack, since))


def _has_turned(workspace: Workspace, stack: Stack, since: datetime) -> bool:
    """Whether the loop has reached Label Studio, and then been through every study."""
    health = {part: row for part, row in health_of(workspace).items() if row.seen_at > since}
    if LABEL_STUDIO not in health:
        return False
    if problem := health[LABEL_STUDIO].problem:
        if not stack.owns_label_studio or (now() - since).total_seconds() > 60:
            raise ServiceError(problem)
        return False
    turns = [health.get(learning_part(study.id)) for study in list_studies(workspace)]
    return all(turn and (turn.problem or turn.details.get("supplied")) for turn in turns)


def _welcome(workspace: Workspace, stack: Stack) -> None:
    if workspace.settings.admin_password.get_secret_value():
        password = "the value of ASPECTWISE_ADMIN_PASSWORD"
    elif has_admin(workspace):
        password = "as before (`aspectwise password` makes a new one)"
    else:
        password = f"{reset_password(workspace, ADMIN)}  (shown only this once)"
    lines = ["", "Aspectwise is running. Ctrl-C stops it.", "", f"Admins: {stack.web_url}"]
    lines += [f"  name: {ADMIN}", f"  password: {password}", "", f"Annotators: {stack.label_studio_url}"]
    links = [(study, link) for study in list_studies(workspace) for link in annotator_links(workspace, study)]
    lines += [
        "  They make an account through an invitation, which lands on a task. The admin pages list them."
    ]
    lines += [f"  {study.name}, {link.aspect}: {link.invitation}" for study, link in links]
    say("\n".join(lines))


@contextmanager
def _step(text: str) -> Iterator[None]:
    say(f"{text} ...")
    with Console(stderr=True).status(""):
        yield
