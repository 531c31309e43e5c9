"""BoW + Triplet (Jain et al. 2018, §2.2 and §4.2.1): one layer of 800 PReLU units on a bag of words."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional

from trainer.baselines import Embedder
from trainer.baselines.networks import bags, fit_each_aspect
from trainer.encoders.hinge import Schedule
from trainer.encoders.training_data import TrainingData
from trainer.encoders.vocabulary import fit_vocabulary
from trainer.reporting import Report

WIDTH = 800
SCHEDULE = Schedule(epochs=3, step_documents=96)


class BagOfWords(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.layer, self.activation = nn.Linear(words, WIDTH), nn.PReLU()

    def forward(self, rows: Sequence[Tensor]) -> tuple[Tensor, float]:
        counts = bags(rows, self.layer.in_features, self.layer.weight.device)
        return self.activation(self.layer(functional.normalize(counts.log1p()))), 0.0


def fit(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    vocabulary, _ = fit_vocabulary(training_data.documents)
    return fit_each_aspect(
        lambda: BagOfWords(len(vocabulary)),
        vocabulary.ids,
        training_data,
        SCHEDULE,
        checkpoint_folder,
        report,
    )
