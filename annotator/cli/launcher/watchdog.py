"""A script that stops a supervisor's children if the supervisor is killed. It imports nothing of ours.

Each line of its input lists the processes that are running. The input ends when the supervisor does.
"""

import os
import signal
import sys
import time


def send(pid: int, number: int) -> bool:
    """Returns whether the process is still there."""
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        return False
    return True


def watch(grace_seconds: float) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    running: list[int] = []
    for line in sys.stdin:
        running = list(map(int, line.split()))
    deadline, number = time.monotonic() + grace_seconds, signal.SIGTERM
    running = [pid for pid in running if send(pid, number)]
    while running and time.monotonic() < deadline:
        time.sleep(0.05)
        running = [pid for pid in running if send(pid, 0)]
    for pid in running:
        send(pid, signal.SIGKILL)


if __name__ == "__main__":
    watch(float(sys.argv[1]))
