"""Learning which words matter to a fine aspect, straight from the likelihood of the answers.

A gate has about a hundred weights, which a few hundred answers can set. The backbone stays as it is, so the
gated vector keeps all its dimensions.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.encoders.training_data import AspectTrainingData
from trainer.evaluation.agreement import side_cosines
from trainer.heads.blending import side_log_likelihood
from trainer.heads.linear_algebra import principal_axes
from trainer.heads.problem import minimise
from trainer.heads.validation import anchor_folds
from trainer.inference.passages import length_sorted_batches
from trainer.inference.token_gates import TokenGates
from trainer.inference.transformer import TransformerTrunk
from trainer.reporting import Report, part
from trainer.triplets import Triplets

BATCH_TOKENS = 1024
FIRST_SENTENCE_SCALE = 3.0
"""A title can matter several times as much as any one direction of the states."""


@dataclass(frozen=True)
class Tokens:
    """T tokens of U documents, document after document."""

    states: Tensor
    """(T, axes) centred, on their principal axes."""
    inputs: Tensor
    """(T, GATE_AXES + 1) the leading axes, whitened, and then whether the token is in the first sentence."""
    starts: Tensor
    """(U,)"""
    to_weights: Tensor
    """Takes a gate on the `inputs` to the weights of `TokenGates`."""

    def vectors(self, gate: Tensor) -> Tensor:
        """(U, axes) centred unit vectors."""
        weights, every = (self.inputs @ gate).clamp(-15, 15).exp(), torch.arange(len(self.states))
        sums = functional.embedding_bag(
            every, self.states, self.starts, mode="sum", per_sample_weights=weights
        )
        totals = torch.segment_reduce(
            weights, "sum", offsets=functional.pad(self.starts, (0, 1), value=len(every))
        )
        means = sums / totals[:, None].clamp_min(1e-12)
        return functional.normalize(means - means.mean(0))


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
            gates[aspect.key] = tokens.to_weights @ _fit(tokens, triplets)
    return TokenGates(list(gates), torch.stack(list(gates.values()), 1)) if gates else None


def _helps(tokens: Tokens, triplets: Triplets) -> bool:
    """Whether gates predict held-out answers better than equal weights do, and better than a coin."""
    folds, rows = anchor_folds(triplets), torch.tensor(triplets.documents)
    if not folds.any():
        return False
    equal = side_cosines(tokens.vectors(torch.zeros(tokens.inputs.shape[1])), rows)
    gated = torch.zeros_like(equal)
    for fold in np.unique(folds).tolist():
        vectors, held_out = tokens.vectors(_fit(tokens, triplets[folds != fold])), torch.tensor(folds == fold)
        gated[held_out] = side_cosines(vectors, rows[held_out])
    # Blended as in a head, and at the same spread, so that a gate gains nothing by merely being less sure.
    gated += equal
    gated *= equal.std() / gated.std().clamp_min(1e-6)
    return _log_likelihood(gated, triplets).item() > max(
        _log_likelihood(cosines, triplets).item() for cosines in (equal, 0 * equal)
    )


def _fit(tokens: Tokens, triplets: Triplets) -> Tensor:
    def loss(steps: Tensor) -> Tensor:
        cosines = side_cosines(tokens.vectors(hp.GATE_DEVIATION * steps), torch.tensor(triplets.documents))
        return steps.square().sum() / 2 - _log_likelihood(cosines, triplets)

    return hp.GATE_DEVIATION * minimise(loss, [torch.zeros(tokens.inputs.shape[1])], hp.GATE_STEPS)[0]


def _log_likelihood(cosines: Tensor, triplets: Triplets) -> Tensor:
    """The threshold is the one at which "both" and "neither" are as common as they were."""
    both, neither = triplets.both_and_neither
    odds = np.log((both + 1) / (neither + 1)) / 2
    return side_log_likelihood(hp.SLOPES["graded"] * (cosines - cosines.mean()) + odds, triplets)


def _read(trunk: TransformerTrunk, texts: list[str], report: Report) -> Tokens:
    """As many of the texts as the budget allows."""
    backbone = trunk.gated_backbone
    reading, passages, budget = backbone.read(texts), [], hp.GATE_TOKENS
    first_sentences = np.cumsum([0, *reading.counts])
    for passage in reading.passages:
        if budget <= 0 and passage.first_sentence == first_sentences[passage.document]:
            break
        passages.append(passage)
        budget -= len(passage.tokens)
    found: dict[int, Tensor] = {}
    for batch in length_sorted_batches(list(map(backbone.width, passages)), BATCH_TOKENS):
        report(len(found) / len(passages), "Reading the judged documents")
        with trunk.accelerated():
            states = backbone([passages[index] for index in batch])
        found |= zip(
            batch,
            map(Tensor.__getitem__, states.tokens.half().cpu(), states.sentences.cpu() >= 0),
            strict=True,
        )
    documents = np.repeat([p.document for p in passages], [len(p.tokens) for p in passages])
    sentences = np.concatenate(
        [
            p.first_sentence + np.repeat(np.arange(len(p.sentence_lengths)), p.sentence_lengths)
            for p in passages
        ]
    )
    starts = torch.from_numpy(documents.searchsorted(np.arange(passages[-1].document + 1)))
    every = torch.cat([found.pop(index) for index in range(len(passages))])
    return _reduced(every, torch.from_numpy(sentences == first_sentences[documents]), starts)


def _reduced(every: Tensor, is_first: Tensor, starts: Tensor) -> Tokens:
    sample = every[:: 1 + len(every) // (10 * hp.SAMPLE)].float()
    mean = sample.mean(0)
    axes, _ = principal_axes(sample - mean, min(len(mean), 2 * hp.GATE_AXES))
    states = torch.cat([(some.float() - mean) @ axes for some in every.split(hp.SAMPLE)])
    deviations = states[:, : hp.GATE_AXES].std(0, correction=0)
    scales = 1 / deviations.clamp_min(deviations[0] / 100 + 1e-6)
    inputs = torch.cat([states[:, : hp.GATE_AXES] * scales, FIRST_SENTENCE_SCALE * is_first[:, None]], 1)
    whitening = axes[:, : hp.GATE_AXES] * scales
    to_weights = torch.block_diag(
        torch.cat([whitening, -mean[None] @ whitening]), torch.tensor(FIRST_SENTENCE_SCALE)
    )
    return Tokens(states, inputs, starts, to_weights)
