"""The command that shows what a study will cost."""

import tempfile
from pathlib import Path
from typing import Any

import click

from annotator.cli import options
from annotator.cli.output import print_json, print_table, progress
from annotator.cli.studies import SCREEN_HELP
from trainer.encoders import DEFAULT_ENCODER, ENCODERS
from trainer.reporting import part
from trainer.selection import SELECTORS

BUDGETS = (0, 30, 100, 300, 1000, 3000, 10_000)


@click.command()
@click.argument("file", type=options.INPUT)
@click.option("--aspect", "aspects", multiple=True, required=True, metavar='"LABEL: description"')
@click.option("--answers", type=click.IntRange(1), required=True, help="For each aspect.")
@click.option("--seeds", type=click.IntRange(1), default=1, show_default=True, help="Runs to average over.")
@click.option("--selector", type=click.Choice(SELECTORS), default=SELECTORS[0], show_default=True)
@click.option("--screen", help=SCREEN_HELP)
@click.option("--deep/--no-deep", default=True, help="Whether deep retrains run as they fall due.")
@click.option(
    "--encoder", type=click.Choice(list(ENCODERS)), default=DEFAULT_ENCODER, help="For deep retrains."
)
@click.option("--plot", type=options.OUTPUT, help="Draw the curves to this PNG, SVG or PDF file.")
@options.backbone
@options.columns
@options.as_json
def simulate(
    file: Path,
    aspects: tuple[str, ...],
    answers: int,
    seeds: int,
    selector: str,
    screen: str | None,
    deep: bool,
    encoder: str,
    plot: Path | None,
    backbone: str | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Run a study on a labelled FILE with a simulated annotator, and show its learning curves.

    Each LABEL is a column of classes, or of ratings from 1 to 5. Quality is measured on a third of the
    documents, which the study never sees.
    """
    if plot and plot.suffix.casefold() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("It must end in .png, .svg or .pdf.", param_hint="--plot")
    from annotator.corpus import read_corpus
    from annotator.study.evaluation import simulation
    from annotator.study.evaluation.curves import average_runs, plot_curve
    from annotator.study.evaluation.splits import split_corpus
    from annotator.study.records.studies import NewAspect

    split = split_corpus(read_corpus(file, **columns), [NewAspect.parse(aspect) for aspect in aspects])
    budgets = [*(budget for budget in BUDGETS if budget < answers), answers]
    plan = simulation.Plan(budgets, selector, screen, deep, encoder=encoder)
    with progress() as report, tempfile.TemporaryDirectory() as scratch:
        simulation.prepare_simulation(split, home := Path(scratch), backbone, screen, part(report, 0, 0.2))
        stages = [
            part(report, 0.2 + 0.8 * seed / seeds, 0.2 + 0.8 * (seed + 1) / seeds) for seed in range(seeds)
        ]
        curve = average_runs(
            [list(simulation.simulate(split, home, plan, *run)) for run in enumerate(stages)]
        )
    if as_json:
        print_json(
            {
                "documents": len(split.corpus.documents),
                "unseen": len(split.unseen),
                "seeds": seeds,
                "curve": curve,
            }
        )
    else:
        print_table(
            ["answers", "aspect", "MAP", "precision at 10", "AUC", "words read", "person-hours"],
            [
                [
                    point.answers,
                    name,
                    *(f"{scores[name]:.3f}" for scores in (point.map, point.precision_at_10, point.auc)),
                    f"{point.words:,}",
                    f"{point.person_hours:.1f}",
                ]
                for point in curve
                for name in point.map
            ],
        )
    if plot:
        plot_curve(curve, plot)


COMMANDS = [simulate]
