"""The measurements so far as Markdown, beside the paper's figures. A dash is unmeasured."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from benchmarks.corpora import DESCRIPTIONS
from benchmarks.results import recalled
from trainer.baselines import BASELINES
from trainer.inference.joining import JOINED

REVIEWS = ("hotel_restaurant", "beer")
COLUMNS = ["domain", "sentiment", "cross", "look", "aroma", "palate", "taste", "Cohen", "CSFCube"]
PUBLISHED = {
    "tf-idf": (0.59, 0.52, None, 0.63, 0.62, 0.62, 0.61, 0.79),
    "rr-tf": (None, None, None, None, None, None, None, 0.70),
    "doc2vec": (0.83, 0.56, None, 0.61, 0.61, 0.61, 0.61, 0.76),
    "lda": (0.90, 0.62, None, 0.73, 0.73, 0.73, 0.73, 0.73),
    "nvdm": (0.79, 0.63, None, 0.68, 0.69, 0.69, 0.70, 0.85),
    "abae": (0.50, 0.50, None, 0.50, 0.50, 0.50, 0.50, 0.78),
    "bow-triplet": (0.99, 0.91, None, 0.85, 0.90, 0.90, 0.92, None),
    "nvdm-triplet": (0.99, 0.91, None, 0.90, 0.91, 0.92, 0.95, None),
    "dssm": (0.99, 0.90, None, 0.87, 0.90, 0.90, 0.92, 0.87),
    "gated-cnn": (0.99, 0.92, 0.51, 0.92, 0.93, 0.94, 0.96, 0.91),
}
"""Jain et al. 2018, Tables 1, 5, 10 and 11, in the order of the columns."""
OURS = {
    "backbone": "untrained backbone",
    "0": "default learner, no triplets",
    "fast": "default learner, fast",
    "deep": "default learner, deep",
}


def result_name(task: str, model: str) -> str:
    return f"papers-{task}-{model}"


def all_tables() -> str:
    return "\n\n".join([main_table(), decorrelated_table(), matching_table()])


def main_table() -> str:
    rows = []
    for model in [*BASELINES, *OURS]:
        published = dict(zip(COLUMNS, PUBLISHED.get(model, ()), strict=False))
        measured = _measured(model)
        cells = [
            measured.get(name, "–") + (f" ({published[name]:.2f})" if published.get(name) else "")
            for name in COLUMNS
        ]
        rows.append([OURS.get(model, f"`{model}`"), *cells])
    return _markdown(["model", *COLUMNS], rows)


def decorrelated_table() -> str:
    aspects, rows = list(DESCRIPTIONS["beer"]), []
    for model in ("gated-cnn", "fast", "deep"):
        for row, cells in (_result("beer", model) or {}).get("decorrelated", {}).items():
            pairs = ("{:.2f} / {:.2f}".format(*cells[name]) if name in cells else "" for name in aspects)
            rows.append([OURS.get(model, f"`{model}`"), row, *pairs])
    return _markdown(["model", "row", *aspects], rows)


def matching_table() -> str:
    """The fewest triplets measured from which on the fast learner is at least level with the CNN."""
    rows = []
    for corpus in REVIEWS:
        cnn, curve = _result(corpus, "gated-cnn"), recalled(result_name(corpus, "fast"))
        for name in DESCRIPTIONS[corpus] if cnn and curve else ():
            goal = cnn["auc"][name][name]
            aucs = {int(count): curve[count]["auc"][name][name] for count in curve if count.isdecimal()}
            level = [count for count in aucs if all(aucs[later] >= goal for later in aucs if later >= count)]
            needed = [f"{level[0]:,}", f"{aucs[level[0]]:.3f}"] if level else [f"over {max(aucs):,}", "–"]
            rows.append([name, f"{goal:.3f}", *needed])
    return _markdown(["aspect", "the CNN's AUC", "triplets to match it", "AUC there"], rows)


def _result(task: str, model: str) -> dict | None:
    if model in ("backbone", "0", "fast"):
        curve = recalled(result_name(task, "fast"))
        return curve and (list(curve.values())[-1] if model == "fast" else curve[model])
    return recalled(result_name(task, model))


def _measured(model: str) -> dict[str, str]:
    aucs = {}
    for corpus in REVIEWS:
        if result := _result(corpus, model):
            aucs |= {name: row[name] for name, row in result["auc"].items()}
    if result := _result("hotel_restaurant", model):
        aucs["cross"] = max(result["auc"]["domain"]["sentiment"], result["auc"]["sentiment"]["domain"])
    if result := _result("cohen", model):
        aucs["Cohen"] = result["auc"][JOINED]["review"]
    cells = {name: f"{auc:.3f}" for name, auc in aucs.items()}
    if len(folds := [found for fold in (1, 2) if (found := _result(f"csfcube{fold}", model))]) == 2:
        cells["CSFCube"] = " / ".join(
            f"{fmean(fold[name] for fold in folds):.1f}" for name in ("map", "ndcg")
        )
    return cells


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
