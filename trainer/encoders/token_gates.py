"""Learning which words matter to a fine aspect, straight from the likelihood of the answers.

A gate has about a hundred weights, which a few hundred answers can set. The backbone stays as it is, so the
gated vector keeps all its dimensions.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.encoders.pretrained import FEWEST_DOCUMENTS
from trainer.encoders.training_data import AspectTrainingData
from trainer.evaluation.agreement import side_cosines
from trainer.heads.blending import side_log_likelihood
from trainer.heads.linear_algebra import principal_axes
from trainer.heads.problem import minimise
from trainer.heads.validation import anchor_folds
from trainer.inference.passages import Passage, length_sorted_batches
from trainer.inference.token_gates import TokenGates, token_cues
from trainer.inference.transformer import TransformerTrunk, term_frequencies
from trainer.reporting import Report, part
from trainer.triplets import Triplets

BATCH_TOKENS = 1024
SAMPLED_PASSAGES = 400
"""Their states give the principal axes."""
LEAST_CUE_DEVIATION = 1 / 3
"""A cue that hardly varies, as the place in texts of one sentence, is not blown up."""


@dataclass(frozen=True)
class Tokens:
    """T tokens of U documents, document after document."""

    states: Tensor
    """(T, axes) less their `mean`, on the principal `axes`."""
    mean: Tensor
    axes: Tensor
    cues: Tensor
    """(T, cues)"""
    rarity: Tensor
    starts: Tensor
    """(U,)"""

    @cached_property
    def prior(self) -> Tensor:
        """Takes standard normal draws to a gate: its weights on the `states`, and then on the `cues`."""
        deviations = self.states[:, : hp.GATE_AXES].std(0, correction=0)
        scales = hp.GATE_DEVIATION / deviations.clamp_min(deviations[0] / 100 + 1e-6)
        on_states = torch.eye(self.states.shape[1], len(scales)) * scales
        varying = self.cues[:, 1:]
        scales = hp.CUE_DEVIATION / varying.std(0, correction=0).clamp_min(LEAST_CUE_DEVIATION)
        return torch.block_diag(on_states, torch.cat([-varying.mean(0)[None] * scales, scales.diag()]))

    def vectors(self, gate: Tensor) -> Tensor:
        """(U, axes) centred unit vectors."""
        on_states, on_cues = gate.tensor_split([self.states.shape[1]])
        weights = (self.states @ on_states + self.cues @ on_cues).clamp(-15, 15).exp()
        every = torch.arange(len(weights))
        sums = functional.embedding_bag(
            every, self.states, self.starts, mode="sum", per_sample_weights=weights
        )
        totals = torch.segment_reduce(
            weights, "sum", offsets=functional.pad(self.starts, (0, 1), value=len(every))
        )
        means = sums / totals[:, None].clamp_min(1e-12)
        return functional.normalize(means - means.mean(0))

    def as_module(self, gates: dict[str, Tensor]) -> TokenGates:
        """The same gates, for states as the backbone gives them."""
        on_axes, on_cues = torch.stack(list(gates.values()), 1).tensor_split([self.states.shape[1]])
        on_states = self.axes @ on_axes
        on_cues[0] -= self.mean @ on_states
        return TokenGates(list(gates), on_states, on_cues.clone(), self.rarity)


def train_token_gates(
    trunk: TransformerTrunk, texts: list[str], aspects: list[AspectTrainingData], report: Report
) -> TokenGates | None:
    """An aspect gets a gate only if held-out answers show that it helps."""
    # By age, so that every aspect keeps its oldest judgments if the budget ends.
    by_age = sorted(
        (age, row) for a in aspects for age, rows in enumerate(a.triplets.documents) for row in rows
    )
    rows = list(dict.fromkeys(int(row) for _, row in by_age))
    tokens = _read(trunk, [texts[row][: hp.GATE_CHARACTERS] for row in rows], part(report, 0, 0.7))
    places = np.full(len(texts), -1)
    places[rows[: len(tokens.starts)]] = np.arange(len(tokens.starts))
    gates = {}
    for number, aspect in enumerate(aspects):
        report(0.7 + 0.3 * number / len(aspects), f"Learning which words matter to {aspect.key}")
        triplets = replace(aspect.triplets, documents=places[aspect.triplets.documents])
        triplets = triplets[triplets.documents.min(1, initial=0) >= 0]
        if _helps(tokens, triplets):
            gates[aspect.key] = _fit(tokens, triplets)
    return tokens.as_module(gates) if gates else None


def _helps(tokens: Tokens, triplets: Triplets) -> bool:
    """Whether gates predict held-out answers better than equal weights do, and better than a coin."""
    folds, rows = anchor_folds(triplets, hp.GATE_FOLDS), torch.tensor(triplets.documents)
    if not folds.any():
        return False
    equal = side_cosines(tokens.vectors(torch.zeros(len(tokens.prior))), rows)
    gated = torch.zeros_like(equal)
    for fold in np.unique(folds).tolist():
        vectors, held_out = tokens.vectors(_fit(tokens, triplets[folds != fold])), torch.tensor(folds == fold)
        gated[held_out] = side_cosines(vectors, rows[held_out])
    # Blended as in a head, and at the same spread, so that a gate gains nothing by merely being less sure.
    gated += equal
    gated *= equal.std() / gated.std().clamp_min(1e-6)
    own, *rivals = (_log_likelihood(cosines, triplets).item() for cosines in (gated, equal, 0 * equal))
    return own > max(rivals)


def _fit(tokens: Tokens, triplets: Triplets) -> Tensor:
    def loss(steps: Tensor) -> Tensor:
        cosines = side_cosines(tokens.vectors(tokens.prior @ steps), torch.tensor(triplets.documents))
        return steps.square().sum() / 2 - _log_likelihood(cosines, triplets)

    return tokens.prior @ minimise(loss, [torch.zeros(tokens.prior.shape[1])], hp.GATE_STEPS)[0]


def _log_likelihood(cosines: Tensor, triplets: Triplets) -> Tensor:
    """The threshold is the one at which "both" and "neither" are as common as they were."""
    both, neither = triplets.both_and_neither
    odds = np.log((both + 1) / (neither + 1)) / 2
    return side_log_likelihood(hp.SLOPES["graded"] * (cosines - cosines.mean()) + odds, triplets)


def _read(trunk: TransformerTrunk, texts: list[str], report: Report) -> Tokens:
    """As many of the texts as the budget allows."""
    backbone = trunk.gated_backbone
    reading = backbone.read(texts)
    if len(reading.tokens) > hp.GATE_TOKENS:
        reading = backbone.read(texts[: reading.documents[hp.GATE_TOKENS]])
    passages = reading.passages
    some = passages[:: 1 + len(passages) // SAMPLED_PASSAGES]
    sample = torch.cat([states for _, states in _states(trunk, some)])
    mean = sample.mean(0)
    axes, _ = principal_axes(sample - mean, min(len(mean), 2 * hp.GATE_AXES))
    every = torch.empty(len(reading.tokens), axes.shape[1])
    by_passage = every.split(reading.lengths)
    for number, (index, states) in enumerate(_states(trunk, passages)):
        report(number / len(passages), "Reading the judged documents")
        by_passage[index][:] = (states - mean) @ axes
    holders = (term_frequencies(reading, backbone.tokenizer.get_vocab_size()) > 0).sum(0)
    rarity = torch.from_numpy(np.log(len(texts) / holders.clip(FEWEST_DOCUMENTS))).float()
    starts = torch.from_numpy(reading.documents.searchsorted(np.arange(len(reading.counts))))
    return Tokens(every, mean, axes, token_cues(reading, rarity), rarity, starts)


def _states(trunk: TransformerTrunk, passages: list[Passage]) -> Iterator[tuple[int, Tensor]]:
    """Each passage's index, and the states of its own tokens."""
    backbone = trunk.gated_backbone
    for batch in length_sorted_batches(list(map(backbone.width, passages)), BATCH_TOKENS):
        with trunk.accelerated():
            states = backbone([passages[index] for index in batch])
        tokens, is_text = states.tokens.cpu(), states.sentences.cpu() >= 0
        yield from ((index, tokens[row, is_text[row]]) for row, index in enumerate(batch))
