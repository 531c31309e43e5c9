"""`python -m benchmarks`. Finished runs are kept, so each carries on after a stop."""

import json
import shutil
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from typing import IO

import click

from benchmarks import language_model
from benchmarks.corpora import DESCRIPTIONS
from benchmarks.gain import CORPORA, measure_gain, measure_teaching
from benchmarks.peer_suite import PEER_BACKBONES, PEER_BUDGETS, PEER_METHODS, measure_peer
from benchmarks.results import remembered
from benchmarks.suite import EXPERIMENTS, measure

data_folder = click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)


@click.group()
def main() -> None:
    """Results are kept in benchmarks/.cache. Delete a run's file there to measure it again."""


@main.command()
@data_folder
@click.option("--seeds", default=3, show_default=True)
@click.argument("names", nargs=-1, type=click.Choice(list(EXPERIMENTS)))
def ours(data: Path, seeds: int, names: tuple[str, ...]) -> None:
    """The named experiments, or else the defaults on every corpus, which takes hours."""
    for seed in range(seeds):
        for name in names or DESCRIPTIONS:
            measure(data, name, seed)


@main.command()
@data_folder
@click.argument("corpus", type=click.Choice(list(DESCRIPTIONS)))
@click.argument("method", type=click.Choice(PEER_METHODS))
def peer(data: Path, corpus: str, method: str) -> None:
    """A peer on each of the two backbones. Long texts take hours."""
    for backbone, answers in product(PEER_BACKBONES, PEER_BUDGETS):
        measure_peer(data, corpus, method, backbone, answers)


@main.command()
@data_folder
@click.option("--seeds", default=3, show_default=True)
@click.option("--answers", default=300, show_default=True, help="For the seeds that have not been run yet.")
@click.argument("names", nargs=-1, type=click.Choice([*CORPORA, "teaching"]))
def gain(data: Path, seeds: int, answers: int, names: tuple[str, ...]) -> None:
    """The overview's intervals and verdict against the labels, and teaching from search."""
    for seed in range(seeds):
        for name in names or (*CORPORA, "teaching"):
            measure_teaching(data, seed) if name == "teaching" else measure_gain(data, name, seed, answers)


@main.command("language-model")
@data_folder
@click.option("--seeds", default=1, show_default=True)
@click.option("--kind", "kinds", multiple=True, type=click.Choice(language_model.KINDS))
@click.argument("names", nargs=-1, type=click.Choice(language_model.CORPORA))
def with_language_model(data: Path, seeds: int, kinds: tuple[str, ...], names: tuple[str, ...]) -> None:
    """100 answers from a simulated person, and up to 5,000 from a simulated language model."""
    for seed, name, kind in product(
        range(seeds), names or language_model.CORPORA, kinds or language_model.KINDS
    ):
        language_model.measure_model(data, name, kind, seed)


@main.command("real-model")
@data_folder
@click.option("--url", required=True, help="The corpus's texts are sent there.")
@click.option("--model", "name", required=True)
@click.option("--key-file", type=click.File())
@click.argument("corpus", type=click.Choice(language_model.CORPORA))
def real_model(data: Path, url: str, name: str, key_file: IO[str] | None, corpus: str) -> None:
    """A trial of a real language model against the simulated person."""
    key = key_file.read() if key_file else ""
    click.echo(json.dumps(language_model.try_real_model(data, corpus, url, name, key), indent=2))


@main.command()
@data_folder
def live(data: Path) -> None:
    """Six minutes of the real loop on banking, through Label Studio."""
    from benchmarks.live import run_live

    click.echo(json.dumps(remembered("live", partial(run_live, data)), indent=2))


@main.command()
@data_folder
@click.argument("corpus", type=click.Choice(list(DESCRIPTIONS)))
def plain(data: Path, corpus: str) -> None:
    """The plain export's quality, and that of bfloat16."""
    from benchmarks.plain import run_plain

    click.echo(json.dumps(remembered(f"plain-{corpus}", partial(run_plain, data, corpus)), indent=2))


@main.command()
def annotators() -> None:
    """How often guessers and careful people are named."""
    from benchmarks.annotators import run_annotators

    click.echo(json.dumps(run_annotators(), indent=2))


@main.command()
@data_folder
def excerpts(data: Path) -> None:
    """How often the sentences shown of an abstract hold the phrases that people marked."""
    from benchmarks.excerpts import run_excerpts

    click.echo(json.dumps(remembered("excerpts", partial(run_excerpts, data)), indent=2))


@main.command()
@data_folder
@click.argument("names", nargs=-1)
def speed(data: Path, names: tuple[str, ...]) -> None:
    """Every timing, or those named, such as encoding or team-2000. Leave the machine idle."""
    from benchmarks.speed import TIMINGS

    for name in names or TIMINGS:
        click.echo(json.dumps(remembered(f"speed-{name}", partial(TIMINGS[name], data)), indent=2))


@main.command()
@click.argument("deployment", type=click.Choice(["one-machine", "team"]))
@click.option("--seed", default=0, show_default=True)
def faults(deployment: str, seed: int) -> None:
    """5,000 answers and 100 faults. It fails if a promise is broken."""
    from benchmarks.faults.harness import run_faults
    from benchmarks.rig.planted import tiny_backbone

    def run() -> dict:
        folder = Path(tempfile.mkdtemp())
        click.echo(f"If it fails, its store and logs stay in {folder}.")
        result = run_faults(folder, str(tiny_backbone(folder)), deployment == "team", 5000, 100, seed)
        shutil.rmtree(folder)
        return result

    click.echo(json.dumps(remembered(f"faults-{deployment}-{seed}", run), indent=2))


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
