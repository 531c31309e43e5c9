"""The timings as the tables of docs/benchmarks.md."""

from benchmarks.results import Rows, recalled
from benchmarks.speed.studies import SIZES


def encoding() -> Rows:
    found = recalled("speed-encoding") or {}
    yield ["seconds (speed against e5-small alone; against both backbones)", *found]

    def cell(own: float, *stock: float) -> str:
        return f"{own:.1f} ({'; '.join(f'{other / own:.1f}×' for other in stock)})"

    for work in next(iter(found.values()), {}):
        yield [work, *(cell(*times[work]) for times in found.values())]


def reading() -> Rows:
    return _costs(_by_size("reading"))


def commands() -> Rows:
    return _costs(_by_size("commands"))


def notebook() -> Rows:
    return _costs(_by_size("notebook"))


def _costs(found: dict[int, dict]) -> Rows:
    yield ["seconds of processor time, and MB", *(f"{size:,}" for size in found)]
    for name in next(iter(found.values()), {}):
        yield [name, *("{processor:.1f}, {MB:,.0f}".format(**times[name]) for times in found.values())]


def pages() -> Rows:
    found = _by_size("pages")
    yield ["ms of processor time: first, after a new version, again", *(f"{size:,}" for size in found)]
    for name in list(next(iter(found.values()), {}))[:-1]:
        yield [
            name,
            *(", ".join(f"{1000 * s:.0f}" for s in times[name].values()) for times in found.values()),
        ]


def _by_size(kind: str) -> dict[int, dict]:
    return {size: found for size in SIZES if (found := recalled(f"speed-{kind}-{size}"))}
