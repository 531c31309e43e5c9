"""The selector and the learner together, on an aspect with 30 values that each come in two wordings."""

import numpy as np
import pytest
import torch

from trainer.evaluation.retrieval import class_retrieval
from trainer.heads.fitting import fit_head
from trainer.heads.grouping import draw_groupings
from trainer.heads.learner import Learner
from trainer.heads.pool import Pool
from trainer.heads.views import fit_projection, listed_values
from trainer.inference.features import Features
from trainer.selection.batches import Batch, shuffled
from trainer.selection.groups import group_ranking
from trainer.selection.ranking import chosen_ranking
from trainer.supervision.labels import Labels
from trainer.supervision.simulated import SimulatedAnnotator
from trainer.triplets import Answer, Triplets

SEEN, UNSEEN, VALUES = 360, 300, 30


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    wordings = rng.integers(2 * VALUES, size=SEEN + UNSEEN)
    meanings, styles = rng.normal(size=(VALUES, 48)), rng.normal(size=(2 * VALUES, 48))
    vectors = 0.6 * meanings[wordings // 2] + styles[wordings] + 0.8 * rng.normal(size=(len(wordings), 48))
    features = Features.of_blocks({"whole": torch.tensor(vectors, dtype=torch.float32)})
    return features.take(torch.arange(SEEN)), features.take(torch.arange(SEEN, len(vectors))), wordings // 2


def learning_curve(corpus, annotator):
    """The untrained features' MAP, the MAP after each 40 answers, and the learner at the end."""
    seen, unseen, values = corpus
    labels, rows, rng = Labels(list(map(str, values))), np.arange(SEEN), np.random.default_rng(0)
    pool, triplets = Pool.through(fit_projection(seen, "", torch.zeros(48)), [seen]), Triplets.of([], [])
    learner, curve = Learner(fit_head(pool, triplets), pool, triplets), []
    for _ in range(6):
        ranking = chosen_ranking([learner], rows, rows, "d-optimal", rng)
        chosen = Batch(lambda row: str(row * 7919)).fill(ranking, 40)
        shown = [shuffled(question, rng) for question in chosen]
        answers = [annotator.answer(labels, *question, rng) for question in shown]
        triplets += Triplets.of(
            shown, answers, targeted=[question in ranking.targeted for question in chosen]
        )
        learner = Learner(fit_head(pool, triplets, learner.head), pool, triplets)
        curve.append(labels.retrieval(learner.head(unseen).numpy()).map)
    return class_retrieval(unseen.blocks["whole"].numpy(), values[SEEN:]).map, np.array(curve), learner


def test_answers_join_the_wordings_of_each_value(corpus):
    untrained, curve, learner = learning_curve(corpus, SimulatedAnnotator())
    assert curve.min() > untrained
    assert curve[-1] > curve[0] + 0.05
    assert (np.maximum.accumulate(curve) - curve).max() < 0.03
    assert np.mean(learner.triplets.answers == Answer.NEITHER) < 0.5
    assert learner.head.state.regimes["coarse"] < 0.01


def test_a_link_is_not_asked_about_again_while_its_answer_is_on_its_way(corpus):
    pool, rows = Pool.through(fit_projection(corpus[0], "", torch.zeros(48)), [corpus[0]]), np.arange(SEEN)
    learner = Learner(fit_head(pool, nothing := Triplets.of([], [])), pool, nothing)
    clusters = (pool.views["local"] @ pool.prototypes.centres.T).argmax(1).tolist()

    def first_question(waiting):
        return next(iter(group_ranking(learner, rows, np.random.default_rng(0), waiting)(None)))

    def links(question):
        return {frozenset([clusters[question[0]], clusters[side]]) for side in question[1:]}

    first = first_question([])
    assert links(first_question([])) == links(first)
    assert links(first_question([first])).isdisjoint(links(first))


@pytest.mark.parametrize(
    "annotator",
    [SimulatedAnnotator(ties="tie"), SimulatedAnnotator(ties="guess"), SimulatedAnnotator(lapses=1)],
)
def test_poorer_answers_never_leave_it_below_the_untrained_features(corpus, annotator):
    untrained, curve, _ = learning_curve(corpus, annotator)
    assert curve.min() > untrained - 0.01


@pytest.mark.parametrize(
    ("description", "values"),
    [
        ("how they come across: angry, neutral or friendly.", ["angry", "neutral", "friendly"]),
        (
            "a late delivery, a wrong charge, or a question",
            ["a late delivery", "a wrong charge", "a question"],
        ),
        ("the treatment or intervention that the trial tested", []),
        ("the appearance of the beer: colour, head and lacing", []),
        ("the problem, such as a lost card, a fee or a failed transfer", []),
    ],
)
def test_only_a_full_list_of_alternatives_counts_as_the_values(description, values):
    assert listed_values(description) == values


def test_thousands_of_a_models_answers_about_two_clusters_yield_to_one_of_a_persons(corpus):
    pool = Pool.through(fit_projection(corpus[0], "", torch.zeros(48)), [corpus[0]])
    local, centres = pool.views["local"], pool.prototypes.centres
    clusters, order = (local @ centres.T).argmax(1), (local @ local[0]).argsort(descending=True).tolist()

    def with_the_first(triplets):
        return draw_groupings(pool, triplets, seed=0)[clusters, clusters[0]]

    others = Triplets.of([order[-3:]], [Answer.NEITHER])
    unasked = with_the_first(others)
    doubtful = next(row for row in order if unasked[row] < 0.6)
    question = [0, doubtful, order[-1]]
    model = Triplets.of([question] * 3000, [Answer.LEFT] * 3000, annotators=1, weights=0.6)
    overruled = with_the_first(others + Triplets.of([question], [Answer.NEITHER]) + model)
    assert with_the_first(others + model)[doubtful] > unasked[doubtful] >= overruled[doubtful]
