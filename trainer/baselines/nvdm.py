"""The neural variational document model (Miao et al. 2016), alone and with triplets."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from trainer.baselines import Embedder, for_every_aspect
from trainer.baselines.networks import bags, fit_alone, fit_each_aspect, run
from trainer.encoders.hinge import Schedule
from trainer.encoders.training_data import TrainingData
from trainer.encoders.vocabulary import fit_vocabulary
from trainer.reporting import Report

HIDDEN, WIDTH = 500, 200
ALONE = Schedule(epochs=12, step_documents=64, rate=3e-3)
WITH_TRIPLETS = Schedule(epochs=3, step_documents=96)
BOUND_WEIGHT = 1e-4
"""Of the bound, which is hundreds of nats a document, against the hinge loss (Jain et al. 2018, §2.2)."""


def negative_bound(counts: Tensor, logits: Tensor, mean: Tensor, log_deviation: Tensor) -> Tensor:
    """(B,) the words' negative log-likelihood, plus the posterior's KL divergence from a standard normal."""
    divergence = ((mean.square() + (2 * log_deviation).exp() - 1) / 2 - log_deviation).sum(1)
    return divergence - (counts * logits.log_softmax(1)).sum(1)


class Nvdm(nn.Module):
    def __init__(self, words: int, weight: float = 1.0) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(words, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2 * WIDTH))
        self.decoder, self.weight = nn.Linear(WIDTH, words), weight

    def forward(self, rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """A document's vector is its posterior mean."""
        counts = bags(rows, self.decoder.out_features, self.decoder.weight.device)
        mean, log_deviation = self.encoder(functional.normalize(counts.log1p())).chunk(2, 1)
        logits = self.decoder(mean + log_deviation.exp() * torch.randn_like(mean))
        return mean, self.weight * negative_bound(counts, logits, mean, log_deviation).mean()


def fit(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    vocabulary, _ = fit_vocabulary(training_data.documents)
    inputs = vocabulary.ids(training_data.documents)

    def build() -> Nvdm:
        network = Nvdm(len(vocabulary))
        # Starting from the corpus's word frequencies leaves the topics only the differences to explain.
        network.decoder.bias.data = torch.cat(inputs).bincount(minlength=len(vocabulary)).log1p()
        return network

    network = fit_alone(build, inputs, ALONE, training_data.seed, checkpoint_folder, report)
    return for_every_aspect(training_data, lambda texts: run(network, vocabulary.ids(texts)))


def fit_to_triplets(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    vocabulary, _ = fit_vocabulary(training_data.documents)
    return fit_each_aspect(
        lambda: Nvdm(len(vocabulary), BOUND_WEIGHT),
        vocabulary.ids,
        training_data,
        WITH_TRIPLETS,
        checkpoint_folder,
        report,
    )
