"""Child processes that are started together, restarted if they die, and stopped together."""

import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from trainer.errors import ServiceError

GRACE_SECONDS = 6
RESTART_PAUSE_SECONDS = 2


class Stopped(Exception):
    """The user asked to stop."""


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]


@dataclass
class Supervisor:
    logs: Path
    stopping: threading.Event
    _running: dict[str, tuple[Service, subprocess.Popen]] = field(default_factory=dict)

    def log_of(self, name: str) -> Path:
        return self.logs / f"{name.lower().replace(' ', '-')}.log"

    def start(self, service: Service, again: bool = False) -> subprocess.Popen:
        self.logs.mkdir(exist_ok=True)
        with self.log_of(service.name).open("a" if again else "w") as log:
            process = subprocess.Popen(
                service.command,
                env=service.environment,
                cwd=self.logs,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._running[service.name] = service, process
        return process

    def run(self, service: Service) -> None:
        """Run a command to its end."""
        process = self.start(service)
        self.wait_until(lambda: process.poll() == 0)
        del self._running[service.name]

    def wait_until(self, ready: Callable[[], object]) -> None:
        """While starting, a process that fails is an error."""
        while not ready():
            if self.stopping.wait(0.25):
                raise Stopped
            for name, (_, process) in self._running.items():
                if process.poll():
                    tail = "\n".join(self.log_of(name).read_text(errors="replace").splitlines()[-8:])
                    raise ServiceError(f"{name} failed. The end of {self.log_of(name)}:\n{tail}")

    def keep_running(self, on_restart: Callable[[str], None]) -> None:
        while not self.stopping.wait(RESTART_PAUSE_SECONDS):
            for name, (service, process) in list(self._running.items()):
                if process.poll() is not None and not self.stopping.wait(0.2):
                    on_restart(f"{name} stopped, and is being restarted. See {self.log_of(name)}.")
                    self.start(service, again=True)

    def stop(self) -> None:
        """Work that is cut short is picked up again at the next start."""
        processes = [process for _, process in self._running.values()]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            process.kill()
            process.wait()


def check_port(host: str, port: int, user: str) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ServiceError(
            f"Port {port} on {host} cannot be used for {user}: {cause}. "
            "Stop what is using it, or choose another with --port (Label Studio takes the next one up)."
        ) from error
