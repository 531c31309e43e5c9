import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from trainer.evaluation.gain import Comparison, Stage, stability
from trainer.evaluation.holdout import label_precision, pair_auc, triplet_accuracy
from trainer.evaluation.precision import Space
from trainer.evaluation.progress import Agreement, Estimate, Gain, Progress, advise
from trainer.selection.checks import check_ranking
from trainer.triplets import Answer, Triplets

CLASSES = np.arange(400) % 10
ANCHORS, SEARCHED = np.arange(100), np.arange(100, 400)
ANSWERS = np.array([[Answer.NEITHER, Answer.RIGHT], [Answer.LEFT, Answer.BOTH]])


def space(noise, seed):
    return Space(np.eye(10)[CLASSES] + noise * np.random.default_rng(seed).normal(size=(400, 10)), SEARCHED)


def precision(model):
    return (CLASSES[model.nearest(ANCHORS)] == CLASSES[ANCHORS, None]).mean()


def compared(stages, backbone, seed, ids=np.inf, say=lambda answers: answers):
    """On 150 checks, a tenth of which are answered at random."""
    rng = np.random.default_rng(seed)
    ranking = check_ranking(
        [stages[-1 if ids == np.inf else 0].space], [backbone], ANCHORS, np.arange(400), rng
    )
    questions = np.array([question for _ in range(3) for question in ranking(None)])
    answers = ANSWERS[tuple((CLASSES[questions[:, 1:]] == CLASSES[questions[:, :1]]).T * 1)]
    answers = np.where(rng.random(150) < 0.1, rng.choice(ANSWERS.ravel(), 150), answers)
    triplets = Triplets.of(questions, say(answers))
    return Comparison(stages, {"plain": backbone}, ANCHORS, triplets, np.full(150, ids), graded=0)


@pytest.mark.parametrize(
    ("noise", "verdict"), [(0.28, "better"), (0.4, "no clear difference"), (0.6, "worse")]
)
def test_the_intervals_cover_the_truth_and_the_verdict_follows_it(noise, verdict):
    model, backbone = space(noise, 1), space(0.4, 2)
    gains = [compared([Stage(9, 9, model)], backbone, seed).gain for seed in range(20)]
    now, untrained = precision(model), precision(backbone)
    for name, truth in {"now": now, "untrained": untrained, "difference": now - untrained}.items():
        assert sum(getattr(gain, name).low <= truth <= getattr(gain, name).high for gain in gains) >= 17
    assert sum(gain.verdict == verdict for gain in gains) >= 16


def test_an_answer_scores_the_last_stage_that_had_not_learned_it():
    stages, backbone = [Stage(0, 0, space(0.8, 3)), Stage(9, 9, space(0.1, 1))], space(0.4, 2)
    assert compared(stages, backbone, 0).gain.verdict == "better"
    assert compared(stages, backbone, 0, ids=9).gain.verdict != "better"


def test_the_curve_scores_earlier_stages_on_the_same_answers():
    stages = [Stage(count, count, space(noise, count)) for count, noise in [(0, 0.6), (50, 0.4), (99, 0.25)]]
    curves = [compared(stages, space(0.4, 2), seed).curve() for seed in range(8)]
    assert [point.judgments for point in curves[0]] == [0, 50, 99]
    means = np.mean([[point.precision.value for point in curve] for curve in curves], 0)
    assert means == pytest.approx([precision(stage.space) for stage in stages], abs=0.15)


def test_plain_ties_leave_the_level_open_but_not_the_gain():
    stages, backbone = [Stage(9, 9, space(0.28, 1))], space(0.4, 2)
    told = compared(stages, backbone, 0).gain
    tied = compared(stages, backbone, 0, say=lambda given: np.minimum(given, Answer.TIE)).gain
    assert tied.now.high - tied.now.low > 1.5 * (told.now.high - told.now.low)
    assert tied.verdict == "better"


def test_someone_who_picks_the_less_unlike_side_does_not_raise_the_level():
    model, rng = space(0.8, 1), np.random.default_rng(0)

    def forced(given):
        return np.where((given == Answer.NEITHER) & (rng.random(150) < 0.6), rng.integers(2, size=150), given)

    levels = [compared([Stage(9, 9, model)], space(0.8, 2), seed, say=forced).gain.now for seed in range(8)]
    assert all(now.low < precision(model) < now.high for now in levels)
    assert np.mean([now.value for now in levels]) == pytest.approx(precision(model), abs=0.05)


@pytest.mark.parametrize("is_coarse", [True, False])
def test_stability_is_one_only_for_the_same_model(is_coarse):
    assert stability(space(0.3, 1), space(0.3, 1), ANCHORS, is_coarse) == pytest.approx(1)
    assert stability(space(0.3, 1), space(0.3, 2), ANCHORS, is_coarse) < 0.6


def measured(judgments, regime, steadiness, now=0.7, gained=0.1):
    gain = Gain.of(Estimate(now, 0, 1), Estimate(0, 0, 1), Estimate(gained, gained, gained), "plain", 50)
    return Progress(judgments, Agreement(), gain, regime=regime, stability=steadiness)


@pytest.mark.parametrize(
    ("progress", "deep", "is_long", "verdict"),
    [
        (measured(55, "coarse", None), 0, False, "keep going"),
        (measured(300, "coarse", 0.99, gained=-0.1), 200, False, "look into it"),
        (measured(300, "coarse", 0.95), 200, False, "keep going"),
        (measured(300, "coarse", 0.98), 200, False, "stop"),
        (measured(300, "coarse", 0.98), 0, False, "run a deep retrain"),
        (measured(300, "coarse", 0.98), 0, True, "stop"),
        (measured(300, "graded", 0.92), 0, True, "run a deep retrain"),
        (measured(300, "unexplained", 0.99), 200, False, "keep going"),
        (measured(100, "graded", 0.99), 99, False, "keep going"),
        (measured(300, "grouped", 0.9), 200, False, "keep going"),
        (measured(100, "grouped", 0.9, now=0.95), 0, False, "keep going"),
        (measured(300, "grouped", 0.9, now=0.95), 0, False, "stop"),
        (measured(100, "coarse", 0.98, now=0.95), 0, False, "stop"),
    ],
)
def test_advice_stops_a_steady_model_only_when_little_is_left_to_try(progress, deep, is_long, verdict):
    assert advise(progress, 62, deep, lambda: is_long).verdict == verdict
    assert advise(progress, 59, deep, lambda: is_long).verdict == "too early to tell"


def test_a_test_sets_scores_are_the_usual_measures():
    model = space(0.4, 0)
    vectors = model.vectors / np.linalg.norm(model.vectors, axis=1, keepdims=True)
    rows = np.random.default_rng(0).integers(400, size=(500, 3))
    cosines = np.einsum("nw,nkw->nk", vectors[rows[:, 0]], vectors[rows[:, 1:]])
    alike = CLASSES[rows[:, 0]] == CLASSES[rows[:, 1]]
    assert pair_auc(vectors, rows[:, :2], alike).value == pytest.approx(roc_auc_score(alike, cosines[:, 0]))
    assert triplet_accuracy(vectors, rows).value == (cosines[:, 0] > cosines[:, 1]).mean()
    nearest = np.argsort(-vectors @ vectors.T)[:, 1:11]
    found = label_precision(vectors, CLASSES, np.arange(400))
    assert found.low < found.value == pytest.approx((CLASSES[nearest] == CLASSES[:, None]).mean())
