"""The tables of docs/benchmarks.md. Each function yields a header and then rows; a dash is unmeasured."""

from statistics import fmean

from annotator.study.records.screens import default_screen
from benchmarks.corpora import DESCRIPTIONS
from benchmarks.curves import PEER_BUDGETS, SUBJECTS, cell, curve, peer_curve
from benchmarks.peer_suite import peer_results
from benchmarks.results import Rows
from benchmarks.speed import tables as speed
from benchmarks.suite import EXPERIMENTS, LONG_CORPORA, runs_of
from trainer.evaluation.progress import Agreement

SHOWN = (0, 100, 200, 300, 500, 1000)


def targets() -> Rows:
    yield ["corpus", "run", "seeds", "0 answers", "100", "300", "1,000"]
    for title, subject in SUBJECTS.items():
        yield [f"**{title}**", "target", "", "", *(f"{target:.2f}" for target in subject.targets)]
        for label, name in [("default", subject.corpus), ("no deep retrains", f"{subject.corpus}-fast")]:
            if found := curve(name, subject.aspects):
                gaps = [
                    target - fmean(found[n])
                    for n, target in zip((100, 300, 1000), subject.targets, strict=True)
                ]
                notes = [f" **missed by {gap:.3f}**" if gap >= 0.0005 else "" for gap in gaps]
                cells = [cell(found[n]) + note for n, note in zip((100, 300, 1000), notes, strict=True)]
                yield ["", label, len(found[0]), f"{fmean(found[0]):.3f}", *cells]


def beside_the_peer() -> Rows:
    budgets = sorted({*PEER_BUDGETS, 200})
    yield ["corpus", "method", *(f"{budget:,}" for budget in budgets)]
    for title, subject in SUBJECTS.items():
        fast_only = "" if EXPERIMENTS[f"{subject.corpus}-minilm"].plan.deep else ", no deep retrains"
        methods = {
            "peer, MiniLM": peer_curve(subject),
            "peer, e5-small": peer_curve(subject, "e5"),
            f"ours, MiniLM{fast_only}": curve(f"{subject.corpus}-minilm", subject.compared),
            "ours, default": curve(subject.corpus, subject.compared)
            or curve(f"{subject.corpus}-fast", subject.compared),
        }
        shown = title if subject.compared == subject.aspects else f"{title}, {' and '.join(subject.compared)}"
        for method, found in methods.items():
            if found:
                yield [shown, method, *(f"{fmean(found[n]):.3f}" if n in found else "–" for n in budgets)]
                shown = ""


def training_time() -> Rows:
    yield ["CEBaB, three aspects, up to 1,000 answers each", "processor seconds"]
    if peer := peer_results("cebab", SUBJECTS["CEBaB"].aspects, "minilm", 1000):
        yield ["peer, MiniLM", round(sum(result["seconds"] for result in peer))]
    for label, name in [("default", "cebab"), ("MiniLM", "cebab-minilm")]:
        if seconds := [
            s for run in runs_of(name) for p in run if p["answers"] == 1000 for s in p["deep_seconds"]
        ]:
            yield [f"a deep retrain with its caching, {label}", round(fmean(seconds))]


def ablations() -> Rows:
    yield ["CEBaB, no deep retrains", "seeds", *(f"{budget:,}" for budget in SHOWN)]
    labels = {
        "fast": "default: D-optimal, good description, e5-small",
        "information": "mutual-information questions",
        "margin": "smallest-margin questions",
        "random": "random questions",
        "vague": "vague description",
        "misleading": "misleading description",
        "minilm-fast": "all-MiniLM-L6-v2",
        "e5-base": "e5-base-v2",
    }
    for name, label in labels.items():
        if found := curve(f"cebab-{name}"):
            yield [label, len(found[0]), *(f"{fmean(found[n]):.3f}" if n in found else "–" for n in SHOWN)]


def uneven_annotators() -> Rows:
    yield ["CEBaB, no deep retrains", "AUC", "named by `status`"]
    for label, name in [("three careful, 600 answers", "careful"), ("with two careless, 1,000", "careless")]:
        if runs := runs_of(f"cebab-{name}"):
            named = dict.fromkeys(" and ".join(run[-1]["unreliable"]) or "nobody" for run in runs)
            yield [label, cell(*curve(f"cebab-{name}").values()), "; ".join(named)]


def reading() -> Rows:
    yield ["300 screens an aspect", "screen", "AUC", "words read", "if only highlights are read"]
    groups = {
        "CEBaB": ["cebab-fast", "cebab-same-anchor", "cebab-all-aspects"],
        "hotel_restaurant": [f"hotel_restaurant-{name}" for name in ("triplet", "same-anchor", "fast")],
        "Cohen": ["cohen-triplet", "cohen-fast"],
    }

    def read(name: str, cost: str) -> float:
        return fmean(point[cost] for run in runs_of(name) for point in run if point["answers"] == 300)

    for title, names in groups.items():
        for name in filter(runs_of, names if runs_of(names[0]) else []):
            words, skimmed = (read(name, cost) for cost in ("words", "highlighted_words"))
            cells = [f"{count:,.0f} ({count / read(names[0], 'words'):.0%})" for count in (words, skimmed)]
            corpus = EXPERIMENTS[name].corpus
            usual = default_screen(corpus in LONG_CORPORA, len(DESCRIPTIONS[corpus]))
            screen = EXPERIMENTS[name].plan.screen or usual
            yield [title, screen, cell(curve(name)[300]), cells[0], "" if title == "CEBaB" else cells[1]]


def stopping() -> Rows:
    yield ["run", "intervals that cover", "curves told to stop", "answers saved of 1,000", "AUC lost"]
    for name in [
        subject + suffix
        for subject in dict.fromkeys(s.corpus for s in SUBJECTS.values())
        for suffix in ("", "-fast")
    ]:
        covered, saved, lost, stopped = [], [], [], 0
        for run in runs_of(name):
            for index, aspect in enumerate(run[0]["auc"]):
                states = [(point, point["aspects"][index]) for point in run[1:]]
                for point, state in states:
                    low, high = Agreement(**state["checks"]).interval
                    covered += [low <= point["agreement"][aspect] <= high] if state["checks"]["count"] else []
                # Without deep retrains, the advice to run one is as far as a study gets.
                final = "stop" if EXPERIMENTS[name].plan.deep else "run a deep retrain"
                stop = next((point for point, state in states if state["advice"]["verdict"] == final), None)
                stopped += stop is not None
                saved.append(run[-1]["answers"] - (stop or run[-1])["answers"])
                lost.append(run[-1]["auc"][aspect] - (stop or run[-1])["auc"][aspect])
        if saved:
            coverage = f"{fmean(covered):.0%} of {len(covered)}"
            yield [name, coverage, f"{stopped} of {len(saved)}", round(fmean(saved)), f"{fmean(lost):.3f}"]


TABLES = [targets, beside_the_peer, training_time, ablations, uneven_annotators, reading, stopping]
TABLES += [speed.encoding, speed.commands, speed.pages]
