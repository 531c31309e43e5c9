"""For each aspect, a learned weight on every token, by which a backbone's own token states are pooled."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import States


class TokenGates(nn.Module):
    def __init__(self, aspects: list[str], weights: Tensor) -> None:
        """`weights` is (width + 2, aspects): on a token's state, on 1, and on being in the first sentence."""
        super().__init__()
        self.aspects, self.weights = aspects, nn.Parameter(weights, requires_grad=False)

    def forward(self, states: States, first_sentences: Tensor) -> Tensor:
        """(B, aspects, width) each passage's gated sum. `first_sentences` has that of each document."""
        is_first = (states.sentences == first_sentences[states.documents, None])[..., None]
        with torch.autocast(states.tokens.device.type, enabled=False):
            logits = states.tokens @ self.weights[:-2] + self.weights[-2] + is_first * self.weights[-1]
            return (logits.clamp(-15, 15).exp() * (states.sentences >= 0)[..., None]).mT @ states.tokens

    def pool(self, sums: Tensor, documents: Tensor, count: int) -> Tensor:
        """(count, aspects, width) unit vectors."""
        totals = sums.new_zeros(count, *sums.shape[1:]).index_add(0, documents, sums)
        return functional.normalize(totals, dim=-1)
