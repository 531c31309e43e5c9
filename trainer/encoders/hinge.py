"""Training on triplets with the cosine hinge loss of Jain et al. 2018, §2.1."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from trainer.encoders.checkpoints import train_epochs
from trainer.encoders.training_data import TrainingData
from trainer.errors import ConflictError
from trainer.reporting import Report
from trainer.triplets import Answer, Triplets

L2 = 1e-5
"""§4.1.1."""
FEWEST_STEPS = 100
"""For each aspect. A few triplets are passed over more often to reach this, up to `MOST_EPOCHS` times."""
MOST_EPOCHS = 15

Embed = Callable[[list[int], int], tuple[Tensor, Tensor | float]]
"""Takes U indices of texts and the number of an aspect; gives (U, width) vectors and a penalty to add."""


@dataclass(frozen=True)
class Schedule:
    epochs: int
    step_documents: int
    rate: float = 1e-3


def hinge_loss(anchor: Tensor, nearer: Tensor, farther: Tensor) -> Tensor:
    """Eq. 1: max(0, 1 − cos(d, s) + cos(d, o)). Three (n, width) to (n,)."""
    lead = functional.cosine_similarity(anchor, nearer) - functional.cosine_similarity(anchor, farther)
    return (1 - lead).relu()


def decisive(triplets: Triplets) -> NDArray[np.int64]:
    """(n, 3) the anchor, the nearer and the farther document. Eq. 1 has no use for a tie.

    It has no weights either, so a language model's answers are thinned to as many as they are worth.
    """
    triplets = triplets.with_model_sample(round(triplets.weights[triplets.by_model].sum()))
    swapped = (triplets.answers == Answer.RIGHT)[:, None]
    documents = np.where(swapped, triplets.documents[:, [0, 2, 1]], triplets.documents)
    return documents[triplets.picked_a_side]


def decisive_by_aspect(training_data: TrainingData) -> dict[str, NDArray[np.int64]]:
    """For the aspects that have any."""
    found = {aspect.key: rows for aspect in training_data.aspects if len(rows := decisive(aspect.triplets))}
    if not found:
        raise ConflictError("This model learns from answers of left or right, and the study has none yet.")
    return found


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For initial weights, without touching the process's own random numbers."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def train_on_triplets(
    model: nn.Module,
    embed: Embed,
    triplets: dict[int, NDArray[np.int64]],
    schedule: Schedule,
    seed: int,
    checkpoint_folder: Path,
    report: Report,
) -> None:
    """`triplets` are `decisive` ones, by the number of their aspect. Each step serves one aspect."""

    @cache
    def batches(epoch: int) -> list[list[list[int]]]:
        rng = np.random.default_rng([seed, epoch])
        found = [
            [[aspect, *row] for row in batch]
            for aspect, rows in triplets.items()
            for batch in sharing_batches(rng.permutation(rows).tolist(), schedule.step_documents)
        ]
        return [found[index] for index in rng.permutation(len(found))]

    def loss(batch: Sequence[list[int]]) -> Tensor:
        documents, slots = torch.tensor(batch)[:, 1:].unique(return_inverse=True)
        vectors, penalty = embed(documents.tolist(), batch[0][0])
        return hinge_loss(*vectors.float()[slots.T]).mean() + penalty

    # Adam would drive the vector of any word that no triplet holds to zero, however small the penalty.
    spared = {
        module.weight for module in model.modules() if isinstance(module, nn.Embedding | nn.EmbeddingBag)
    }
    groups: list[dict] = [
        {
            "params": [weights for weights in model.parameters() if weights not in spared],
            "weight_decay": 2 * L2,
        },
        {"params": [weights for weights in model.parameters() if weights in spared]},
    ]
    optimizer = torch.optim.Adam(groups, schedule.rate, fused=True)
    epochs = max(schedule.epochs, min(MOST_EPOCHS, FEWEST_STEPS * len(triplets) // len(batches(0))))
    train_epochs(model.train(), optimizer, batches, loss, epochs, checkpoint_folder, report)
    model.eval()


def sharing_batches(triplets: list[list[int]], most_documents: int) -> Iterator[list[list[int]]]:
    """Each triplet once, in batches that share as many documents as they can.

    A step encodes each of its documents once, so the triplets among a few documents cost no more than one.
    """
    holding = defaultdict(list)
    for index, triplet in enumerate(triplets):
        for document in triplet:
            holding[document].append(index)
    waiting = dict.fromkeys(range(len(triplets)))
    while waiting:
        batch: list[list[int]] = []
        documents: set[int] = set()
        present: Counter[int] = Counter()
        while waiting and (present or len(documents) < most_documents / 2):
            index = max(present, key=present.__getitem__) if present else next(iter(waiting))
            new = set(triplets[index]) - documents
            if batch and len(documents) + len(new) > most_documents:
                break
            del waiting[index], present[index]
            batch.append(triplets[index])
            documents |= new
            present.update(other for document in new for other in holding[document] if other in waiting)
        yield batch
