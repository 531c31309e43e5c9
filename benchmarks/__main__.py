"""`python -m benchmarks quick|full|live|report`. Finished runs are kept, so each carries on after a stop."""

import json
from functools import partial
from pathlib import Path

import click

from benchmarks.corpora import DESCRIPTIONS
from benchmarks.peer_suite import measure_peer
from benchmarks.results import remembered
from benchmarks.suite import EXPERIMENTS, measure

data_folder = click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)


@click.group()
def main() -> None:
    """Results are kept in benchmarks/.cache. Delete a run's file there to measure it again."""


@main.command()
@data_folder
def quick(data: Path) -> None:
    """About ten minutes on one core: CEBaB with and without deep retrains, and on random questions."""
    for name in ("cebab-fast", "cebab-random", "cebab"):
        measure(data, name, 0)
    report.callback(None)


@main.command()
@data_folder
@click.option("--seeds", default=3, show_default=True)
@click.argument("names", nargs=-1, type=click.Choice(list(EXPERIMENTS)))
def full(data: Path, seeds: int, names: tuple[str, ...]) -> None:
    """Every experiment and the peer, which takes hours; or only the experiments named."""
    for seed in range(seeds):
        for name in names or EXPERIMENTS:
            measure(data, name, seed)
    for answers in () if names else (100, 300, 1000, 3000):
        measure_peer(data, "cebab", "e5", answers)
        for corpus in DESCRIPTIONS:
            measure_peer(data, corpus, "minilm", answers)


@main.command()
@data_folder
def live(data: Path) -> None:
    """Twenty minutes of the real loop, through Label Studio."""
    from benchmarks.live import run_live

    click.echo(json.dumps(remembered("live", partial(run_live, data)), indent=2))


@main.command()
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the curves to this file.")
def report(plot: Path | None) -> None:
    """Print the tables of docs/benchmarks.md from what has been measured."""
    from benchmarks.curves import draw_curves
    from benchmarks.report import TABLES

    for table in TABLES:
        header, *rows = (f"| {' | '.join(map(str, row))} |" for row in table())
        click.echo("\n".join([header, "|---" * (header.count("|") - 1) + "|", *rows, ""]))
    if plot:
        draw_curves(plot)


if __name__ == "__main__":
    main()
