"""The convolutional DSSM (Shen et al. 2014) on triplets: letter trigrams, one convolution, max pooling."""

from collections.abc import Sequence
from pathlib import Path

import torch
from sklearn.feature_extraction.text import CountVectorizer
from torch import Tensor, nn

from trainer.baselines import Embedder
from trainer.baselines.networks import fit_each_aspect
from trainer.encoders.hinge import Schedule
from trainer.encoders.training_data import TrainingData
from trainer.encoders.vocabulary import fit_vocabulary
from trainer.inference.gated_cnn import pack
from trainer.reporting import Report

WINDOW, FILTERS, WIDTH = 3, 300, 128
SCHEDULE = Schedule(epochs=3, step_documents=48, rate=3e-3)


class Dssm(nn.Module):
    def __init__(self, words: Sequence[str]) -> None:
        super().__init__()
        spelled = [word or "\0" for word in words]
        self.trigrams = CountVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(spelled)
        # A convolution over trigram counts is a sum of one row for each trigram and place in the window.
        self.kernel = nn.EmbeddingBag(self.trigrams.shape[1], WINDOW * FILTERS, mode="sum")
        nn.init.normal_(self.kernel.weight, std=0.02)
        self.semantic = nn.Linear(FILTERS, WIDTH)

    def forward(self, rows: Sequence[Tensor]) -> tuple[Tensor, float]:
        device = self.kernel.weight.device
        ids, owners = pack(rows, WINDOW // 2)
        words, slots = ids.unique(return_inverse=True)
        counts = self.trigrams[words.numpy()]
        trigrams, starts = (
            torch.tensor(a, device=device).long() for a in (counts.indices, counts.indptr[:-1])
        )
        by_word = self.kernel(trigrams, starts, torch.tensor(counts.data, device=device).float())
        # The gaps between texts take a row of zeros.
        by_word = nn.functional.pad(by_word, (0, 0, 0, 1))
        slots = slots.masked_fill(owners < 0, len(words)).to(device)
        before, here, after = by_word.chunk(WINDOW, 1)
        look_up = nn.functional.embedding
        windows = look_up(slots.roll(1), before) + look_up(slots, here) + look_up(slots.roll(-1), after)
        texts = windows[owners >= 0].split(list(map(len, rows)))
        pooled = torch.stack([text.max(0).values for text in texts])
        return self.semantic(pooled.tanh()).tanh(), 0.0


def fit(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    vocabulary, words = fit_vocabulary(training_data.documents)
    return fit_each_aspect(
        lambda: Dssm(words), vocabulary.ids, training_data, SCHEDULE, checkpoint_folder, report
    )
