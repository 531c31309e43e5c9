"""Real servers on loopback, for tests and benchmarks."""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

LABEL_STUDIO_ENVIRONMENT = Path(sys.prefix) / "label-studio"
"""`up` installs it on first use; it is kept between runs."""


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
    environment = os.environ | {f"ASPECTWISE_{name.upper()}": str(value) for name, value in settings.items()}
    command = [Path(sys.executable).with_name("aspectwise"), "up", "--port", str(port), *options]
    with output.open("w") as file:
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file, start_new_session=True)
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

    def __init__(self, invitation, email):
        self.http = httpx.Client(base_url=str(httpx.URL(invitation).join("/")), timeout=60, trust_env=False)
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


@contextmanager
def _serving(command, port, **options):
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            eventually(lambda: is_listening(port))
            yield
        finally:
            process.send_signal(signal.SIGINT)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def redis(folder):
    port = free_port()
    with _serving(
        ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], port, cwd=folder
    ):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def postgresql():
    initdb = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb")))
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        options = {"cwd": folder, **owner}
        setup = [initdb, "-D", "data", "-U", "aspectwise", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, **options)
        port = free_port()
        command = [
            initdb.with_name("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            folder,
        ]
        with _serving(command, port, **options):
            ready = [initdb.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            eventually(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql://aspectwise@127.0.0.1:{port}/postgres"


def project_of(invitation):
    return int(re.search(r"/projects/(\d+)/", invitation)[1])
