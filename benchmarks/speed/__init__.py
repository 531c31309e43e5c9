"""Timings. `commands-N` makes the installation that the others of that size use."""

from functools import partial

from benchmarks.speed.commands import time_commands
from benchmarks.speed.encoding import time_encoding
from benchmarks.speed.flood import time_flood
from benchmarks.speed.notebook import time_notebook
from benchmarks.speed.pages import time_pages
from benchmarks.speed.reading import time_reading
from benchmarks.speed.studies import SIZES
from benchmarks.speed.team import time_team

TIMINGS = {
    "encoding": time_encoding,
    **{f"reading-{size}": partial(time_reading, size=size) for size in (2000, 200_000)},
    "flood": time_flood,
    **{f"commands-{size}": partial(time_commands, size=size) for size in SIZES},
    **{f"pages-{size}": partial(time_pages, size=size) for size in (2000, 200_000)},
    **{f"notebook-{size}": partial(time_notebook, size=size) for size in (2000, 200_000)},
    **{f"team-{size}": partial(time_team, size=size) for size in (2000, 200_000)},
}
