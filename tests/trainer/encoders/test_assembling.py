import numpy as np
import torch

from trainer.encoders.assembling import make_training_data
from trainer.heads.fitting import fit_head
from trainer.heads.learner import Learner
from trainer.heads.pool import Pool
from trainer.heads.views import fit_projection
from trainer.inference.features import Features, learned
from trainer.supervision.labels import Labels
from trainer.triplets import Triplets


def test_an_earlier_deep_model_has_no_say_in_the_targets():
    rng = np.random.default_rng(0)
    whole, first, second = torch.tensor(rng.normal(size=(3, 60, 8)), dtype=torch.float32)
    whole[:, 0], questions = 3 * whole[:, 0].sign(), rng.integers(60, size=(120, 3))
    labels = Labels([str(value) for value in whole[:, 0].tolist()])
    triplets = Triplets.of(questions, [labels.answer(*question) for question in questions])

    def targets(block):
        spans, counts = torch.tensor([[0, 4]] * 60), torch.ones(60, dtype=torch.long)
        features = Features({"whole": whole, learned("a"): block}, whole, spans, counts)
        pool = Pool.through(fit_projection(features, "a", whole[0]), [features])
        learners = {"a": Learner(fit_head(pool, triplets), pool, triplets)}
        return (
            make_training_data(learners, np.ones(60, bool), ["text"] * 60, [features], "", 0)
            .aspects[0]
            .targets
        )

    assert targets(first) is not None
    torch.testing.assert_close(targets(first), targets(second))
