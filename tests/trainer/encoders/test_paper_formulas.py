"""Each formula against a case worked out by hand, or by plain loops over the paper's equations."""

import numpy as np
import pytest
import torch

from trainer.baselines.nvdm import negative_bound
from trainer.encoders.hinge import decisive, hinge_loss, sharing_batches
from trainer.encoders.vocabulary import fit_vocabulary
from trainer.errors import ConflictError
from trainer.inference.gated_cnn import GatedCnn
from trainer.inference.ordered import Ordered, OrderedOrthogonal, redundancy
from trainer.inference.words import UNKNOWN, split_words
from trainer.triplets import Answer, Triplets

WORDS = ["one", "two", "three", "four", "five", "six", "seven"]
TEXTS = ["two one four", "", " ".join(WORDS), "six", "five five unheard one"]


def untrained(kind):
    torch.manual_seed(0)
    vocabulary, _ = fit_vocabulary([" ".join(WORDS)] * 5)
    return kind(vocabulary, torch.randn(len(vocabulary), 6), ["a", "b", "c"]).requires_grad_(False)


def test_the_hinge_wants_a_lead_of_one_in_cosine():
    anchor = torch.tensor([[2.0, 0], [1, 0], [1, 0]])
    nearer = torch.tensor([[3.0, 4], [5, 0], [0, 1]])
    farther = torch.tensor([[0.0, 7], [-1, 1], [4, 3]])
    assert hinge_loss(anchor, nearer, farther).tolist() == pytest.approx([0.4, 0, 1.8])


def test_the_hinge_gets_the_chosen_side_first_and_no_ties():
    triplets = Triplets.of([[0, 1, 2], [3, 4, 5], [6, 7, 8]], [Answer.LEFT, Answer.TIE, Answer.RIGHT])
    assert decisive(triplets).tolist() == [[0, 1, 2], [6, 8, 7]]


def test_the_cnn_follows_equations_2_and_3():
    trunk = untrained(GatedCnn)
    rows = trunk.vocabulary.ids(TEXTS)

    def layer(convolution, inputs):
        padded, kernel = np.pad(inputs, [(2, 2), (0, 0)]), convolution.kernel.weight.numpy()
        sums = np.array([sum(kernel[:, :, f] @ padded[n + f] for f in range(5)) for n in range(len(inputs))])
        sums += convolution.kernel.bias.numpy()
        return np.where(sums > 0, sums, convolution.activation.weight.numpy() * sums)

    tower = trunk.towers[1]
    first = layer(trunk.shared, trunk.embedding.weight[rows[2]].numpy())
    second = layer(tower.layers[0], first)
    last = first + second + layer(tower.layers[1], first + second)
    gates = 1 / (1 + np.exp(-(last @ tower.gate.weight[0].numpy() + tower.gate.bias.item())))

    attended = trunk(rows, [1])
    assert last.shape == (7, 200)
    np.testing.assert_allclose(attended.vectors[2, 0], gates @ last, atol=1e-4)
    np.testing.assert_allclose(trunk.gates(TEXTS)[2][:, 1], gates, atol=1e-5)
    assert attended.penalties[2].item() == pytest.approx(gates.sum(), abs=1e-4)


@pytest.mark.parametrize("kind", [Ordered, OrderedOrthogonal])
def test_the_decoder_follows_sections_4_1_to_4_3(kind):
    trunk = untrained(kind)
    rows = trunk.vocabulary.ids(TEXTS)
    both = torch.nn.LSTM(6, 100, bidirectional=True).requires_grad_(False)
    reverse = {f"{name}_reverse": weights for name, weights in trunk.backwards.state_dict().items()}
    both.load_state_dict(trunk.forwards.state_dict() | reverse)
    states = both(trunk.embedding(rows[0]))[0]
    context, memory, matrix = states.mean(0), torch.zeros(200), []
    for _ in range(3):
        memory = trunk.decoder(context, memory)
        matrix.append((states @ trunk.key(memory) / 200**0.5).softmax(0) @ states)
        before, context = context, context - matrix[-1]
        if kind is OrderedOrthogonal:
            context = context - (context @ before) / (before @ before) * before
    vectors = torch.stack([readout(row) for readout, row in zip(trunk.readouts, matrix, strict=True)])
    np.testing.assert_allclose(trunk(rows, [0, 1, 2]).vectors[0], vectors, atol=1e-5)


def test_the_two_context_updates():
    context, attended = torch.tensor([[2.0, 0]]), torch.tensor([[0.5, 1]])
    assert Ordered.next_context(context, attended).tolist() == [[1.5, -1]]
    assert OrderedOrthogonal.next_context(context, attended).tolist() == [[0, -1]]


def test_redundancy_is_zero_only_for_sharp_and_distinct_attention():
    attention = torch.tensor([[[1.0, 0], [0, 1]], [[1, 0], [1, 0]], [[0.5, 0.5], [1, 0]]])
    assert redundancy(attention).tolist() == [0, 2, 0.75]


def test_the_variational_bound_is_surprise_plus_divergence():
    counts, logits = torch.tensor([[2.0, 1]]), torch.tensor([[0.25, 0.75]]).log()
    bound = negative_bound(counts, logits, torch.tensor([[1.0, 0]]), torch.tensor([[1.0, 2]]).log())
    assert bound.item() == pytest.approx(2 * np.log(4) + np.log(4 / 3) + 0.5 + 1.5 - np.log(2))


@pytest.mark.parametrize("kind", [GatedCnn, Ordered, OrderedOrthogonal])
def test_padding_never_changes_a_vector(kind):
    trunk = untrained(kind)
    together = trunk.features(TEXTS).blocks
    for row, text in enumerate(TEXTS):
        for name, alone in trunk.features([text]).blocks.items():
            np.testing.assert_allclose(together[name][row], alone[0], atol=1e-5)


def test_words_in_under_five_documents_are_unknown_and_texts_end_at_the_95th_percentile():
    documents = ["Common rare rare"] * 4 + ["common a b"] * 35 + ["word " * 50]
    vocabulary, words = fit_vocabulary(documents)
    assert sorted(words) == ["", "a", "b", "common"]
    assert vocabulary.ids(["COMMON rare a b"])[0].tolist() == [
        words.index("common"),
        UNKNOWN,
        words.index("a"),
    ]
    with pytest.raises(ConflictError, match="occur in 5 documents"):
        fit_vocabulary(documents[:4])


def test_words_are_cut_at_punctuation_and_between_chinese_characters():
    assert split_words("Don't over-think, 很好!") == ["don't", "over-think", ",", "很", "好", "!"]


def test_batches_hold_each_triplet_once_and_keep_those_on_the_same_documents_together():
    rng = np.random.default_rng(0)
    triplets = [(6 * (n % 4) + rng.choice(6, 3, replace=False)).tolist() for n in range(80)]
    batches = list(sharing_batches(triplets, 8))
    assert sorted(triplet for batch in batches for triplet in batch) == sorted(triplets)
    assert [len(np.unique(batch)) for batch in batches] == [6] * 4
    assert max(len(np.unique(batch)) for batch in sharing_batches(triplets, 4)) == 4
