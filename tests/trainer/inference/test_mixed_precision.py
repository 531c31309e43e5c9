import torch

from trainer.inference.components import Component
from trainer.inference.features import Features, learned
from trainer.inference.head import Head
from trainer.inference.mixed_precision import stable_vectors
from trainer.inference.projection import Projection


def test_only_a_text_on_a_steep_boundary_is_read_again():
    def features(*rows):
        return Features.of_blocks({"whole": torch.tensor(rows), learned("a"): torch.tensor(rows)})

    projection = Projection(torch.zeros(3, 2), {learned("a"): torch.zeros(2)}, {"learned": torch.eye(2)})
    steep = Component("classes", "learned", torch.tensor([[50.0, -50], [0, 0], [0, 0]]), torch.zeros(5), 1.0)
    head, exact, asked = Head(projection, [steep], {"learned": 0.3}), features([-0.01, 1]), []
    rounded = features([1.0, 0], [0.005, 1], [-0.5, 1])
    vectors, _ = stable_vectors([head, head], rounded, lambda rows: asked.append(rows) or exact)
    assert asked == [[1]]
    torch.testing.assert_close(vectors, torch.cat([head(rounded)[:1], head(exact), head(rounded)[2:]]))
