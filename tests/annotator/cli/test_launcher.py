import subprocess
import sys

import pytest

from annotator.cli.launcher import claiming, stack
from annotator.cli.launcher.claiming import claimed
from annotator.cli.launcher.stack import Stack
from trainer.errors import ConflictError

SUPERVISOR = """
import os, pathlib, sys, threading, time
from annotator.cli.launcher import processes
from annotator.cli.launcher.claiming import claimed

home, processes.GRACE_SECONDS = pathlib.Path(sys.argv[1]), 0.3
with claimed(home) as lock:
    supervisor = processes.Supervisor(home, threading.Event(), [lock])
    for name, script in [("willing", "exec sleep 600"), ("deaf", "trap '' TERM; exec sleep 600")]:
        supervisor.start(processes.Service(name, ["sh", "-c", script], os.environ))
    print("started", flush=True)
    time.sleep(600)
"""


def test_the_children_of_a_killed_supervisor_end_before_the_home_is_claimed_again(tmp_path):
    with subprocess.Popen([sys.executable, "-c", SUPERVISOR, tmp_path], stdout=subprocess.PIPE) as up:
        try:
            assert up.stdout.readline() == b"started\n"
            with pytest.raises(ConflictError, match="already running"), claimed(tmp_path):
                pass
        finally:
            up.kill()
    with claimed(tmp_path):  # Each child holds the lock for as long as it lives.
        pass


def test_a_home_with_a_service_left_running_is_refused_on_any_port(tmp_path, monkeypatch):
    monkeypatch.setattr(claiming, "PATIENCE_SECONDS", 0)
    with claimed(tmp_path) as lock:
        left = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[lock])
    with left, pytest.raises(ConflictError, match="earlier `aspectwise up`"), claimed(tmp_path):
        pass


@pytest.mark.parametrize(("chosen", "allowed", "threads"), [("", 4, "3"), ("", 1, "1"), ("2", 64, "2")])
def test_heavy_work_keeps_to_the_allowed_cores_or_the_chosen_threads(
    workspace, monkeypatch, chosen, allowed, threads
):
    monkeypatch.setenv("OMP_NUM_THREADS", chosen)
    monkeypatch.setattr(stack, "cpu_count", lambda: allowed)
    services = {s.name: s for s in Stack(workspace.settings, "127.0.0.1", 8000, "").services()}
    assert services["Heavy worker"].environment["OMP_NUM_THREADS"] == threads


def test_an_ipv6_address_reaches_both_servers_in_brackets(workspace):
    services = {s.name: s.command for s in Stack(workspace.settings, "::1", 8000, "").services()}
    assert "[::1]" in services["Label Studio"]
    assert "[::1]:8000" in services["Web"]
