"""The tables of docs/papers.md. Finished runs are kept, so an interrupted command carries on."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import click

from benchmarks.paper_suite.cohen import cohen_task
from benchmarks.paper_suite.csfcube import csfcube_task
from benchmarks.paper_suite.reviews import review_task
from benchmarks.paper_suite.runs import run_baseline, run_deep, run_fast
from benchmarks.paper_suite.tables import REVIEWS, all_tables, result_name
from benchmarks.paper_suite.task import Task
from benchmarks.results import remembered
from trainer.baselines import BASELINES

TASKS: dict[str, Callable[[Path], Task]] = {
    **{corpus: partial(review_task, corpus=corpus) for corpus in REVIEWS},
    "banking": partial(review_task, corpus="banking", counts=(2000,)),
    "cohen": cohen_task,
    **{f"csfcube{fold}": partial(csfcube_task, fold=fold) for fold in (1, 2)},
}
MODELS: dict[str, Callable[[Task], dict]] = {
    "fast": run_fast,
    **{name: partial(run_baseline, name=name) for name in BASELINES},
    "deep": run_deep,
}


@click.command()
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help="The corpora.")
@click.option("--task", "tasks", type=click.Choice(list(TASKS)), multiple=True, help="By default, all.")
@click.option("--model", "models", type=click.Choice(list(MODELS)), multiple=True, help="By default, all.")
def main(data: Path | None, tasks: tuple[str, ...], models: tuple[str, ...]) -> None:
    """Measure what is missing, and print the tables. Without --data, only print them."""
    load = cache(lambda task: TASKS[task](data))

    def measure(task: str, model: str) -> dict:
        return MODELS[model](load(task))

    for model in (models or MODELS) if data else ():
        for task in tasks or TASKS:
            remembered(result_name(task, model), partial(measure, task, model))
    click.echo(all_tables())


if __name__ == "__main__":
    main()
