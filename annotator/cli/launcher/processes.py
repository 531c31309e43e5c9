"""Child processes that are started together, restarted if they die, and stopped together."""

import logging
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from logging.handlers import RotatingFileHandler
from pathlib import Path

from trainer.errors import ServiceError

GRACE_SECONDS = 6
LOG_BYTES = 5_000_000
RESTART_PAUSE_SECONDS = 2
WATCHDOG = Path(__file__).with_name("watchdog.py")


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
    inherited: Sequence[int] = ()
    """Open files that every child gets."""
    _watchdog: subprocess.Popen | None = None
    _running: dict[str, tuple[Service, subprocess.Popen]] = field(default_factory=dict)

    def log_of(self, name: str) -> Path:
        return self.logs / f"{name.lower().replace(' ', '-')}.log"

    def start(self, service: Service) -> subprocess.Popen:
        self.logs.mkdir(exist_ok=True)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        place = {"env": service.environment, "cwd": self.logs, "pass_fds": self.inherited}
        process = subprocess.Popen(service.command, **place, **streams)  # type: ignore[call-overload]
        threading.Thread(target=_keep_log, args=(process, self.log_of(service.name)), daemon=True).start()
        self._running[service.name] = service, process
        self._tell_watchdog()
        return process

    def _tell_watchdog(self) -> None:
        if not self._watchdog or self._watchdog.poll() is not None:
            command = [sys.executable, "-I", "-S", str(WATCHDOG), str(GRACE_SECONDS)]
            self._watchdog = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0
            )
        pids = " ".join(
            str(process.pid) for _, process in self._running.values() if process.returncode is None
        )
        self._watchdog.stdin.write(f"{pids}\n".encode())  # type: ignore[union-attr]

    def process_of(self, name: str) -> subprocess.Popen:
        return self._running[name][1]

    def run(self, service: Service) -> None:
        """Run a command to its end."""
        process = self.start(service)
        self.wait_until(lambda: process.poll() == 0)
        del self._running[service.name]
        self._tell_watchdog()

    def wait_until(self, ready: Callable[[], object]) -> None:
        """While starting, a process that fails is an error."""
        while not ready():
            if self.stopping.wait(0.25):
                raise Stopped
            for name, (_, process) in self._running.items():
                if process.poll() and not self.stopping.wait(0.5):
                    tail = "\n".join(self.log_of(name).read_text(errors="replace").splitlines()[-8:])
                    raise ServiceError(f"{name} failed. The end of {self.log_of(name)}:\n{tail}")

    def keep_running(self, news: Callable[[], Iterable[str]]) -> Iterator[str]:
        """Until asked to stop. Yields what the user should know: restarts, and whatever `news` has."""
        while not self.stopping.wait(RESTART_PAUSE_SECONDS):
            yield from news()
            for name, (service, process) in list(self._running.items()):
                if process.poll() is not None and not self.stopping.wait(0.2):
                    yield f"{name} stopped, and is being restarted. See {self.log_of(name)}."
                    self.start(service)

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
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.communicate()


def check_port(host: str, port: int, user: str) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ServiceError(
            f"Port {port} on {host} cannot be used for {user}: {cause}. "
            "Stop what is using it, or choose another with --port (Label Studio takes the next one up)."
        ) from error


def _keep_log(process: subprocess.Popen, path: Path) -> None:
    """Rotated, so that an error that repeats cannot fill the disk."""
    log = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
    for line in process.stdout or []:
        log.emit(logging.makeLogRecord({"msg": line.decode(errors="replace").rstrip()}))
    log.close()
