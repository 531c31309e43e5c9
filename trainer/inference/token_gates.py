"""For each aspect, a learned weight on every token, by which a backbone's own token states are pooled."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import States
from .passages import Reading


class TokenGates(nn.Module):
    def __init__(self, aspects: list[str], on_states: Tensor, on_cues: Tensor, rarity: Tensor) -> None:
        """The weights are (width, aspects) and (cues, aspects). `rarity` is the IDF of each token id."""
        super().__init__()
        self.aspects = aspects
        self.on_states, self.on_cues, self.rarity = map(nn.Buffer, (on_states, on_cues, rarity))

    def cue_logits(self, reading: Reading) -> tuple[Tensor, ...]:
        """(tokens, aspects) for each passage."""
        cues = token_cues(reading, self.rarity.cpu()).to(self.on_cues.device)
        with torch.autocast(cues.device.type, enabled=False):
            return (cues @ self.on_cues).split(reading.lengths)

    def forward(self, states: States, cue_logits: list[Tensor]) -> Tensor:
        """(B, aspects, width) each passage's gated sum."""
        is_text = (states.sentences >= 0)[..., None]
        with torch.autocast(states.tokens.device.type, enabled=False):
            logits = states.tokens @ self.on_states
            logits += torch.zeros_like(logits).masked_scatter(is_text, torch.cat(cue_logits))
            return (logits.clamp(-15, 15).exp() * is_text).mT @ states.tokens

    def pool(self, sums: Tensor, documents: Tensor, count: int) -> Tensor:
        """(count, aspects, width) unit vectors."""
        totals = sums.new_zeros(count, *sums.shape[1:]).index_add(0, documents, sums)
        return functional.normalize(totals, dim=-1)


def token_cues(reading: Reading, rarity: Tensor) -> Tensor:
    """(T, cues) what a token's state does not tell, as a backbone sees one passage at a time.

    The first cue is always 1.
    """
    documents, counts = reading.documents, np.array(reading.counts)
    lengths = [length for passage in reading.passages for length in passage.sentence_lengths]
    sentences = np.arange(len(lengths)).repeat(lengths) - (counts.cumsum() - counts)[documents]
    terms = np.unique(documents.astype(np.int64) * len(rarity) + reading.tokens, return_inverse=True)[1]
    is_in_title, place = sentences == 0, sentences / counts[documents]
    cues = [
        np.ones(len(terms)),
        rarity.numpy()[reading.tokens],
        np.log(np.bincount(terms)[terms]),
        is_in_title,
        np.bincount(terms, is_in_title)[terms] > 0,
        place,
        abs(2 * place - 1),
    ]
    return torch.from_numpy(np.stack(cues, 1, dtype=np.float32))
