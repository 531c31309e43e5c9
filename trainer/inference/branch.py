"""The deep model: tuned copies of a backbone's top layers, with a gate and an output for each aspect."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import Backbone, States


class Branch(nn.Module):
    """It reads the frozen lower layers' states, so one pass serves the pretrained and the tuned features."""

    def __init__(self, backbone: Backbone, depth: int, aspects: list[str], width: int, outputs: int) -> None:
        super().__init__()
        self.aspects = aspects
        self.layers = nn.ModuleList(deepcopy(backbone.layers[-depth:] if depth else [])).requires_grad_()
        self.gate = nn.Parameter(torch.zeros(width, len(aspects)))
        self.output = nn.Parameter(torch.zeros(width, len(aspects), outputs))
        self.bias = nn.Parameter(torch.zeros(len(aspects), outputs))

    def forward(self, states: States) -> Tensor:
        """(B, aspects, outputs + 1): each passage's gated sum of outputs, then the sum of its gates."""
        hidden = states.calls[0][0][0] if states.calls else states.tokens
        for layer, (arguments, options) in zip(self.layers, states.calls, strict=True):
            result = layer(hidden, *arguments[1:], **options)
            hidden = result[0] if isinstance(result, tuple) else result
        with torch.autocast(hidden.device.type, enabled=False):
            hidden = functional.layer_norm(hidden.float(), hidden.shape[-1:])
            gates = (hidden @ self.gate).clamp(-15, 15).exp() * (states.sentences >= 0)[..., None]
            sums = torch.einsum("baw,wao->bao", gates.mT @ hidden, self.output)
            return torch.cat([sums, gates.sum(1)[..., None]], -1)

    def pool(self, sums: Tensor, documents: Tensor, count: int) -> Tensor:
        """(count, aspects, outputs): a softmax over all of a document's tokens, across its passages."""
        totals = sums.new_zeros(count, *sums.shape[1:]).index_add(0, documents, sums)
        return totals[..., :-1] / totals[..., -1:].clamp_min(1e-12) + self.bias
