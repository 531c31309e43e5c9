import numpy as np
import pytest
import torch

from trainer.evaluation.retrieval import retrieval_auc
from trainer.heads.fitting import fit_head, head_agreement
from trainer.heads.learner import Learner
from trainer.heads.likelihood import AnnotatorNoise
from trainer.heads.pool import Pool
from trainer.heads.pseudo_labels import pseudo_labels
from trainer.heads.views import fit_projection
from trainer.inference.features import Features
from trainer.inference.head import Head
from trainer.selection.batches import Batch
from trainer.selection.ranking import chosen_ranking
from trainer.supervision.labels import Labels
from trainer.supervision.simulated import SimulatedAnnotator
from trainer.triplets import Answer, Triplets

COUNT = 300
CLASSES = np.arange(COUNT) % 3
LABELS = Labels([str(code) for code in CLASSES])


def noisy_pool(signal):
    """The classes lie along three of 24 axes; three others carry a stronger distraction."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(COUNT, 24))
    vectors[:, :3] += signal * np.eye(3)[CLASSES]
    vectors[:, 3:6] += 6 * np.eye(3)[rng.integers(3, size=COUNT)]
    features = Features.of_blocks({"whole": torch.tensor(vectors, dtype=torch.float32)})
    return Pool.through(fit_projection(features, "1", torch.zeros(24)), [features])


@pytest.fixture(scope="module")
def pool():
    return noisy_pool(4)


def answered(count, people=(SimulatedAnnotator(),), labels=LABELS):  # noqa: B008
    rng = np.random.default_rng(1)
    questions = [rng.choice(COUNT, 3, replace=False) for _ in range(count)]
    by = np.arange(count) % len(people)
    return Triplets.of(
        questions, [people[who].answer(labels, *q, rng) for q, who in zip(questions, by, strict=True)], by
    )


def auc(head, pool):
    return retrieval_auc(head.embed(pool.views).numpy(), LABELS.classes)


def test_answers_bring_out_the_aspect_that_the_features_do_not_favour(pool):
    assert auc(fit_head(pool, answered(0)), pool) < 0.75
    head = fit_head(pool, answered(200))
    assert auc(head, pool) > 0.95
    assert max(head.components, key=lambda component: component.share).family == "classes"


def test_a_warm_start_keeps_what_was_learned_and_a_saved_head_is_the_same(pool, tmp_path):
    fit_head(pool, answered(200)).save(tmp_path / "head")
    loaded = Head.load(tmp_path / "head")
    assert loaded.embed(pool.views).equal(fit_head(pool, answered(200)).embed(pool.views))
    warm = fit_head(pool, answered(205), loaded)
    assert warm.state.searched_at == 200
    assert auc(warm, pool) >= auc(loaded, pool) - 0.01 > 0.94


def test_careless_annotators_are_found_and_do_no_harm(pool):
    people = [
        *[SimulatedAnnotator()] * 3,
        SimulatedAnnotator(lapses=1),
        SimulatedAnnotator(lapses=1, always_left=True),
    ]
    triplets = answered(500, people)
    head = fit_head(pool, triplets)
    noise = AnnotatorNoise(torch.tensor(list(head.state.noise.values())))
    assert (noise.lapses > 0.55).tolist() == [False, False, False, True, True]
    assert noise.leanings[4, 0] > 0.7 > 0.4 > noise.leanings[3, 0]
    assert auc(head, pool) > auc(fit_head(pool, triplets[triplets.annotators < 3]), pool) - 0.01


def test_an_annotator_who_never_ties_teaches_as_well(pool):
    triplets = answered(300)
    guesses = np.random.default_rng(2).integers(2, size=len(triplets))
    forced = Triplets.of(triplets.documents, np.where(triplets.picked_a_side, triplets.answers, guesses))
    assert auc(fit_head(pool, forced), pool) > 0.93


def test_skips_are_not_learned_from():
    assert len(Triplets.of([[0, 1, 2], [3, 4, 5]], [Answer.SKIP, Answer.TIE])) == 1


def test_pseudo_labels_put_judged_documents_right_where_the_features_cannot():
    pool, triplets = noisy_pool(2), answered(700)
    head = fit_head(pool, triplets)
    assert retrieval_auc(pseudo_labels(head, pool, triplets).numpy(), LABELS.classes) > auc(head, pool) + 0.05


@pytest.mark.parametrize("selector", ["information", "d-optimal", "margin"])
def test_a_chosen_batch_has_no_document_twice_and_only_those_allowed(pool, selector):
    triplets, ids = answered(60), np.arange(COUNT) + 1000
    learner = Learner(fit_head(pool, triplets), pool, triplets)
    ranking = chosen_ranking([learner], ids, np.arange(200), selector, np.random.default_rng(0))
    shown = np.ravel(Batch(lambda key: str(key * 7919)).fill(ranking, 15))
    assert len(set(shown)) == 45
    assert set(shown) <= set(ids[:200])


@pytest.mark.parametrize("anchors", [8, COUNT])
def test_answers_that_follow_the_backbone_do_not_spoil_it(anchors):
    rng = np.random.default_rng(0)
    features = Features.of_blocks({"whole": torch.tensor(rng.normal(size=(COUNT, 64)), dtype=torch.float32)})
    pool = Pool.through(fit_projection(features, "1", torch.zeros(64)), [features])

    def by_likeness(questions):
        anchor, left, right = features.blocks["whole"].numpy()[questions.T]
        return Triplets.of(questions, (anchor * (right - left)).sum(1) > 0)

    trainable = by_likeness(rng.integers([anchors, COUNT, COUNT], size=(600, 3)))
    head, fresh = fit_head(pool, trainable[:590]), by_likeness(rng.integers(COUNT, size=(2000, 3)))
    assert head_agreement(head, pool, fresh).share > 0.85
    assert head_agreement(fit_head(pool, trainable, head), pool, fresh).share > 0.85


@pytest.mark.parametrize("width", [32, 384, 1024])
def test_vectors_keep_their_width_whatever_is_learned(pool, width):
    for count in (0, 3, 200):
        vectors = fit_head(pool, answered(count), width=width).embed(pool.views)
        assert vectors.shape == (COUNT, width)
        torch.testing.assert_close(vectors.norm(dim=1), torch.ones(COUNT))


@pytest.mark.parametrize("count", [3, 40])
def test_identical_documents_can_be_fitted(count):
    features = Features.of_blocks({"whole": torch.ones(count, 8)})
    same = Pool.through(fit_projection(features, "1", torch.zeros(8)), [features])
    assert fit_head(same, Triplets.of([[0, 1, 2]], [Answer.LEFT])).embed(same.views).isfinite().all()
