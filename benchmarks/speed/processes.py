"""What a command costs, as a process of its own."""

import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.rig.servers import environment
from benchmarks.speed.memory import Peak


def timed_command(
    arguments: Sequence[object], folder: Path, **settings: object
) -> tuple[str, dict[str, float]]:
    """Its output and its cost. Other load on the machine changes processor time far less than seconds."""
    command = [sys.executable, "-m", "annotator.cli", *map(str, arguments)]
    start, used = time.perf_counter(), _children_seconds()
    with subprocess.Popen(
        command,
        env=environment(settings),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        peak, (output, errors) = Peak(process.pid), process.communicate()
    assert process.returncode == 0, errors
    cost = {
        "seconds": time.perf_counter() - start,
        "processor": _children_seconds() - used,
        "MB": peak.megabytes,
    }
    print(*arguments[:4], {name: round(value, 2) for name, value in cost.items()}, flush=True)
    return output, cost


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
