"""The timings as the tables of docs/benchmarks.md."""

from collections.abc import Iterator

from benchmarks.results import recalled

Rows = Iterator[list[object]]
SIZES = (2000, 20_000, 200_000, 1_000_000)


def encoding() -> Rows:
    found = recalled("speed-encoding") or {}
    yield ["seconds", *(f"{times['texts']} {length} texts" for length, times in found.items())]
    for work in list(next(iter(found.values()), {}))[1:]:
        baseline = (
            "stock script" if "command" in work else "four peers" if "four aspects" in work else "stock"
        )
        ratios = (f" ({times[baseline] / times[work]:.1f}×)" * (":" in work) for times in found.values())
        yield [
            work,
            *(f"{times[work]:.1f}{ratio}" for times, ratio in zip(found.values(), ratios, strict=True)),
        ]


def commands() -> Rows:
    found = _by_size("commands")
    yield ["seconds, and MB", *(f"{size:,}" for size in found)]
    for name in next(iter(found.values()), {}):
        yield [name, *("{seconds:.1f}, {MB:,.0f}".format(**times[name]) for times in found.values())]


def pages() -> Rows:
    found = _by_size("pages")
    yield ["ms: first, after a new version, again", *(f"{size:,}" for size in found)]
    for name in list(next(iter(found.values()), {}))[:-1]:
        yield [
            name,
            *(", ".join(f"{1000 * s:.0f}" for s in times[name].values()) for times in found.values()),
        ]


def _by_size(kind: str) -> dict[int, dict]:
    return {size: found for size in SIZES if (found := recalled(f"speed-{kind}-{size}"))}
