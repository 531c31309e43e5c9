"""How often guessers and careful people are named, over simulated careers. It needs no data."""

from random import Random
from statistics import fmean, median

from trainer.evaluation.annotators import Control, Observation, assess

CAREERS = 1000
FOUR = ["left", "both", "neither", "right"]


def career(answer, rng, screens, seconds=6.0, forecast_accuracy=0.5, ties=0.6):
    """Until they are named. Returns the screens so far, and the reason."""
    seen, due = [], [False]
    while len(seen) < screens:
        side, other = rng.sample(["left", "right"], 2)
        if due[-2:][0]:  # The screen was fetched before their last answer arrived.
            truth = "both" if rng.random() < ties / 2 else side
            seen.append(Observation(answer(truth, rng), seconds, Control.ATTENTION, side))
        else:
            truth = rng.choice(["both", "neither"]) if rng.random() < ties else side
            forecast = side if rng.random() < forecast_accuracy else other
            seen.append(Observation(answer(truth, rng), seconds, forecast=forecast))
        if (assessment := assess(seen)).named_for:
            break
        due.append(assessment.needs_attention)
    return seen, assessment.named_for


def careful(slips):
    return lambda truth, rng: rng.choice(FOUR) if rng.random() < slips else truth


def guessing(answers):
    return lambda _, rng: rng.choice(answers)


def run_annotators():
    people = {"a coin": (guessing(["left", "right"]), 40, 0.6), "any of four": (guessing(FOUR), 40, 0.6)}
    for slips in (0.05, 0.1):
        people |= {f"{slips:.0%} slips, {ties:.0%} ties": (careful(slips), 100, ties) for ties in (0, 0.8)}
    results = {}
    for name, (answer, screens, ties) in people.items():
        careers = [career(answer, Random(seed), screens, ties=ties) for seed in range(CAREERS)]
        results[name] = {
            "named": fmean(bool(reason) for _, reason in careers),
            "median screens": median(len(seen) for seen, _ in careers),
            "attention questions": fmean(sum(bool(one.control) for one in seen) for seen, _ in careers),
        }
    return results
