"""The gated CNN of Jain et al. 2018, §2.2, with the sizes of §4.1.1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .word_trunk import Attended, WordTrunk
from .words import Vocabulary

LAYERS, FILTERS, WINDOW = 3, 200, 5
LENGTH_STEP = 128
"""Lengths are rounded up to a multiple of this, since a convolution is compiled anew for each shape."""


def pack(rows: Sequence[Tensor], gap: int) -> tuple[Tensor, Tensor]:
    """Texts end to end with `gap` empty places after each, which spares padding them to one length.

    Returns (T,) ids, and (T,) the text that each place belongs to, or -1.
    """
    owners = torch.repeat_interleave(torch.tensor(list(map(len, rows))))
    places = torch.arange(len(owners)) + gap * owners
    length = -(-(len(owners) + gap * len(rows)) // LENGTH_STEP) * LENGTH_STEP
    return (
        torch.zeros(length, dtype=torch.long).index_copy(0, places, torch.cat(list(rows))),
        torch.full((length,), -1).index_copy(0, places, owners),
    )


class Convolution(nn.Module):
    """Eq. 2: H = PReLU(X * K + b)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.kernel = nn.Conv1d(width, FILTERS, WINDOW)
        self.activation = nn.PReLU(FILTERS)

    def forward(self, inputs: Tensor, is_word: Tensor) -> Tensor:
        """(T, width) and (T, 1) to (T, FILTERS). The gaps stay zero, so they pad the next layer too."""
        # As an image with its channels last, the input needs no transposed copy.
        image, weight = inputs.T[None, :, None], self.kernel.weight[:, :, None]
        outputs = functional.conv2d(image, weight, self.kernel.bias, padding=(0, WINDOW // 2))[0, :, 0].T
        return torch.lerp(outputs.relu(), outputs, self.activation.weight.to(outputs.dtype)) * is_word


class Tower(nn.Module):
    """One aspect's own layers and gate."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Convolution(FILTERS) for _ in range(LAYERS - 1))
        self.gate = nn.Linear(FILTERS, 1)

    def forward(self, hidden: Tensor, is_word: Tensor) -> tuple[Tensor, Tensor]:
        """The last layer's (T, FILTERS) states, and the (T, 1) gates of Eq. 3: g = σ(H w + b)."""
        for layer in self.layers:
            hidden = hidden + layer(hidden, is_word)
        return hidden.float(), self.gate(hidden).float().sigmoid() * is_word


class GatedCnn(WordTrunk):
    name = "gated-cnn"

    def __init__(self, vocabulary: Vocabulary, word_vectors: Tensor, aspects: list[str]) -> None:
        super().__init__(vocabulary, word_vectors, aspects)
        self.shared = Convolution(word_vectors.shape[1])
        self.towers = nn.ModuleList(Tower() for _ in aspects)

    def forward(self, rows: Sequence[Tensor], columns: Sequence[int]) -> Attended:
        """Eq. 3: e = gᵀH. The penalty is the gates' L1 norm."""
        ids, owners = (tensor.to(self.device) for tensor in pack(rows, WINDOW // 2))
        is_word = (owners >= 0)[:, None]
        first = self.shared(self.embedding(ids) * is_word, is_word)

        def by_text(values: Tensor) -> Tensor:
            return values.new_zeros(len(rows), values.shape[1]).index_add(0, owners.clamp_min(0), values)

        outputs = [self.towers[column](first, is_word) for column in columns]
        vectors = torch.stack([by_text(gate * hidden) for hidden, gate in outputs], 1)
        gates = torch.cat([gate for _, gate in outputs], 1)
        return Attended(vectors, gates[is_word[:, 0]], by_text(gates).sum(1))
