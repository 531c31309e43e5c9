"""How much more memory this process can take."""

import resource
from pathlib import Path

import psutil

_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def free_bytes() -> int:
    """The least of what the machine, the container and `ulimit -v` leave."""
    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available + psutil.swap_memory().free]
    for file in _CONTAINER_LIMITS:
        if file.exists() and (limit := file.read_text().strip()).isdecimal():
            room.append(int(limit) - used.rss)
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        room.append(address_space - used.vms)
    return max(0, min(room))
