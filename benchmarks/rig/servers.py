"""Real servers on loopback, for tests and benchmarks."""

import os
import re
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import httpx

from annotator.cli.launcher import label_studio as launcher
from annotator.cli.launcher import stack
from annotator.cli.launcher.processes import Service, Supervisor
from annotator.labelstudio.connection import owner_token
from annotator.settings import Settings
from trainer.files import atomic_write

LABEL_STUDIO_ENVIRONMENT = Path(sys.prefix) / "label-studio"
"""`up` installs it on first use; it is kept between runs."""
BLANK_DATABASE = LABEL_STUDIO_ENVIRONMENT / f"{launcher.REQUIREMENT}.sqlite3"
"""Its migrations take most of a minute, so they run once."""


def eventually(find, seconds=120):
    """Poll until `find` gives something, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"Nothing came of {find} within {seconds} s"
        time.sleep(0.2)
    return found


def free_port():
    """One whose successor is free too, below those that outgoing connections take meanwhile."""
    while True:
        port = 20_000 + 2 * secrets.randbelow(5000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            socket.create_server(("127.0.0.1", port + 1)).close()
            return port


@dataclass
class Up:
    process: subprocess.Popen
    port: int
    output: Path

    @property
    def password(self):
        return re.search(r"password: (\w+)", self.output.read_text())[1]

    def invitation(self, study, aspect):
        return re.search(rf"{study}, {aspect}: (\S+)", self.output.read_text())[1]


@contextmanager
def up(home, *options, port=None, **settings):
    """`aspectwise up`, until it is stopped as Ctrl-C would stop it."""
    port, output = port or free_port(), home.with_suffix(".out")
    settings = {"home": home, "label_studio_environment": LABEL_STUDIO_ENVIRONMENT} | settings
    command = [Path(sys.executable).with_name("aspectwise"), "up", "--port", str(port), *options]
    with output.open("w") as file:
        process = subprocess.Popen(
            command, env=environment(settings), stdout=file, stderr=file, start_new_session=True
        )
    try:
        eventually(lambda: "is running" in output.read_text() or process.poll() is not None, 900)
        assert process.poll() is None, output.read_text()
        yield Up(process, port, output)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
            process.wait(60)


class LabelStudioUser:
    """An annotator who joins by the invitation, and makes the requests that the labeling page makes."""

    def __init__(self, invitation, email, **options):
        self.email, home = email, str(httpx.URL(invitation).join("/"))
        origin = {"Origin": home.rstrip("/")}
        self.http = httpx.Client(base_url=home, headers=origin, timeout=60, trust_env=False, **options)
        self.http.get(invitation)
        form = {
            "email": email,
            "password": "correct-horse-9",
            "csrfmiddlewaretoken": self.http.cookies["csrftoken"],
        }
        assert self.http.post(invitation, data=form).is_redirect

    def call(self, method, path, **options):
        headers = {"X-CSRFToken": self.http.cookies["csrftoken"]}
        return self.http.request(method, path, headers=headers, **options).raise_for_status()

    def next_task(self, project):
        """None if the queue is dry."""
        response = self.http.get(f"/api/projects/{project}/next/")
        return None if response.status_code == 404 else response.raise_for_status().json()

    def annotate(self, task, **choices):
        """No choices is a skip. Returns the annotation's id."""
        body = {"result": self.result(**choices), "was_cancelled": not choices, "lead_time": 4.0}
        return self.call("POST", f"/api/tasks/{task['id']}/annotations/", json=body).json()["id"]

    @staticmethod
    def result(**choices):
        return [
            {"from_name": name, "to_name": "anchor", "type": "choices", "value": {"choices": [choice]}}
            for name, choice in choices.items()
        ]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def supervising(logs):
    supervisor = Supervisor(logs, threading.Event())
    try:
        yield supervisor
    finally:
        supervisor.stopping.set()
        supervisor.stop()


def start_label_studio(supervisor, home, fenced=True):
    """A real one, as the settings that reach it. Without our Django settings, it is like a team's own."""
    settings, port = Settings(home=home, label_studio_environment=LABEL_STUDIO_ENVIRONMENT), free_port()
    url = f"http://127.0.0.1:{port}"
    if not launcher.is_installed(LABEL_STUDIO_ENVIRONMENT):
        launcher.install(LABEL_STUDIO_ENVIRONMENT, supervisor)
    service, database = (
        launcher.service(settings, "127.0.0.1", port, url),
        home / "label-studio/data/label_studio.sqlite3",
    )
    if not fenced:
        stock = {
            name: value for name, value in service.environment.items() if name != "DJANGO_SETTINGS_MODULE"
        }
        service = replace(service, environment=stock)
    if BLANK_DATABASE.exists():
        database.parent.mkdir(parents=True)
        shutil.copy(BLANK_DATABASE, database)
    else:
        supervisor.run(replace(service, command=[service.command[0], "version"]))  # It migrates first.
        with closing(sqlite3.connect(database)) as migrated, atomic_write(BLANK_DATABASE) as draft:
            migrated.execute("VACUUM INTO ?", [str(draft)])
    supervisor.start(service)
    supervisor.wait_until(lambda: stack.answers(url))
    return {"label_studio_url": url, "label_studio_token": owner_token(settings)}


@contextmanager
def label_studio(home, fenced=True):
    with supervising(home) as supervisor:
        yield start_label_studio(supervisor, home, fenced)


def start_redis(supervisor):
    port, password = free_port(), secrets.token_hex(10)
    command = [
        "redis-server",
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
        "--requirepass",
        password,
    ]
    supervisor.start(Service("Redis", command, os.environ))
    supervisor.wait_until(lambda: is_listening(port))
    return f"redis://:{password}@127.0.0.1:{port}/0"


def start_postgresql(supervisor, folder):
    """`folder` must be one that other users can reach, as it refuses to run as root."""
    initdb = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).resolve()
    as_owner = []
    if os.geteuid() == 0:
        as_owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
        shutil.chown(folder, "postgres")
    data, address = ["-D", f"{folder}/data"], ["-h", "127.0.0.1", "-p", str(port := free_port())]
    setup = [*as_owner, initdb, *data, "-U", "aspectwise", "-A", "trust", "-E", "UTF8", "--no-sync"]
    subprocess.run(setup, check=True, capture_output=True, cwd=folder)
    server = [*as_owner, initdb.with_name("postgres"), *data, *address, "-k", folder]
    supervisor.start(Service("PostgreSQL", server, os.environ))
    supervisor.wait_until(
        lambda: subprocess.run([initdb.with_name("pg_isready"), "-q", *address]).returncode == 0
    )
    return f"postgresql://aspectwise:{secrets.token_hex(10)}@127.0.0.1:{port}/postgres"


@contextmanager
def team_servers(logs):
    """PostgreSQL and Redis, as their supervisor and the settings that reach them."""
    with tempfile.TemporaryDirectory() as folder, supervising(logs) as supervisor:
        yield (
            supervisor,
            {"database_url": start_postgresql(supervisor, folder), "broker_url": start_redis(supervisor)},
        )


def environment(settings):
    return os.environ | {f"ASPECTWISE_{name.upper()}": str(value) for name, value in settings.items()}


def api_client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{url}/api/v1/studies/", headers=headers, trust_env=False, timeout=60)


def project_of(invitation):
    return int(re.search(r"/projects/(\d+)/", invitation)[1])


def csrf_token(browser, page):
    return re.search(r'name="csrf_token" value="(.+?)"', browser.get(page).text)[1]


def signed_in(url, password):
    admin = httpx.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=120)
    token = csrf_token(admin, "/sign-in")
    admin.post(
        "/sign-in", data={"name": "admin", "password": password, "csrf_token": token}
    ).raise_for_status()
    return admin
