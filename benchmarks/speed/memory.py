"""A process's peak memory, without the mapped files that the system can take back at any time."""

import threading
import time
from contextlib import suppress

import psutil


class Peak:
    """Sampled twenty times a second, until the process ends."""

    def __init__(self, pid: int) -> None:
        self.megabytes = 0.0
        threading.Thread(target=self._sample, args=(psutil.Process(pid),), daemon=True).start()

    def _sample(self, process: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            while (memory := process.memory_info()).rss:
                self.megabytes = max(self.megabytes, (memory.rss - memory.shared) / 1e6)
                time.sleep(0.05)
