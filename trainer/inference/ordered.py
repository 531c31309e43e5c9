"""Zhang's ordered semantic embedding: a BiLSTM, and a decoder that attends to one aspect after another."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from .passages import length_sorted_batches
from .word_trunk import Attended, WordTrunk
from .words import Vocabulary

WIDTH = 200
"""Of both directions together."""
GROUP_WORDS = {"cpu": 2048, "cuda": 131072}


def redundancy(attention: Tensor) -> Tensor:
    """§4.4: ‖AAᵀ − I‖², the squared Frobenius norm. (B, aspects, T) to (B,)."""
    identity = torch.eye(attention.shape[1], device=attention.device)
    return (attention @ attention.mT - identity).square().sum((1, 2))


class Ordered(WordTrunk):
    name = "ordered"

    def __init__(self, vocabulary: Vocabulary, word_vectors: Tensor, aspects: list[str]) -> None:
        super().__init__(vocabulary, word_vectors, aspects)
        self.forwards = nn.LSTM(word_vectors.shape[1], WIDTH // 2, batch_first=True)
        self.backwards = nn.LSTM(word_vectors.shape[1], WIDTH // 2, batch_first=True)
        self.decoder = nn.GRUCell(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        # The rows are sums of the same states, so without these the plainest aspect takes over all of them.
        self.readouts = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in aspects)

    @staticmethod
    def next_context(context: Tensor, attended: Tensor) -> Tensor:
        """§4.3, the first way: c − m."""
        return context - attended

    def forward(self, rows: Sequence[Tensor], columns: Sequence[int]) -> Attended:
        """A word's gate is its attention, as a share of the highest in its text."""
        groups = list(length_sorted_batches(list(map(len, rows)), GROUP_WORDS.get(self.device.type, 2048)))
        vectors, penalties = [], []
        gates: dict[int, Tensor] = {}
        for group in groups:
            states, is_word = self.states([rows[index] for index in group])
            with torch.autocast(self.device.type, enabled=False):
                matrix, attention = self.decode(states.float(), is_word)
                penalties.append(redundancy(attention))
            vectors.append(matrix)
            shares = (attention / attention.amax(-1, keepdim=True)).detach().mT[is_word]
            gates |= zip(group, shares.split([len(rows[index]) for index in group]), strict=True)
        order = torch.tensor([index for group in groups for index in group], device=self.device).argsort()
        matrix = torch.cat(vectors)[order]
        return Attended(
            torch.stack([self.readouts[column](matrix[:, column]).float() for column in columns], 1),
            torch.cat([gates[index] for index in range(len(rows))])[:, list(columns)],
            torch.cat(penalties)[order],
        )

    def states(self, rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """§4.1: (B, T, WIDTH) states, and (B, T) which places hold a word.

        Each direction meets the padding last, so it changes nothing. Packed sequences would do that too,
        but have no fused kernel on a CPU.
        """
        ids = pad_sequence(list(rows), batch_first=True).to(self.device)
        lengths = torch.tensor(list(map(len, rows)), device=self.device)[:, None]
        places = torch.arange(ids.shape[1], device=self.device)
        mirrored = (lengths - 1 - places) % len(places)
        ahead = self.forwards(self.embedding(ids))[0]
        behind = self.backwards(self.embedding(ids.gather(1, mirrored)))[0]
        return torch.cat(
            [ahead, behind.gather(1, mirrored[..., None].expand_as(behind))], -1
        ), places < lengths

    def decode(self, states: Tensor, is_word: Tensor) -> tuple[Tensor, Tensor]:
        """§4.2: α = softmax(H f(W, c)) and m = αH. Returns M, (B, aspects, WIDTH), and A, (B, aspects, T)."""
        context = (states * is_word[..., None]).sum(1) / is_word.sum(1, keepdim=True)
        memory, matrix, attention = None, [], []
        for _ in self.aspects:
            memory = self.decoder(context, memory)
            # Scaled, or the attention settles on single words before the states mean anything.
            scores = (self.key(memory)[:, None] @ states.mT)[:, 0] / WIDTH**0.5
            attention.append(scores.masked_fill(~is_word, -torch.inf).softmax(-1))
            matrix.append((attention[-1][:, None] @ states)[:, 0])
            context = self.next_context(context, matrix[-1])
        return torch.stack(matrix, 1), torch.stack(attention, 1)


class OrderedOrthogonal(Ordered):
    name = "ordered-orthogonal"

    @staticmethod
    def next_context(context: Tensor, attended: Tensor) -> Tensor:
        """§4.3, the second way: what remains, less its projection on the context before."""
        remaining = context - attended
        overlap = (remaining * context).sum(-1, keepdim=True)
        return remaining - overlap / context.square().sum(-1, keepdim=True).clamp_min(1e-8) * context
