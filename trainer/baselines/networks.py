"""Fitting and running the baselines that are neural networks."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trainer.baselines import Embedder
from trainer.devices import best_device
from trainer.encoders.checkpoints import train_epochs
from trainer.encoders.hinge import Schedule, decisive_by_aspect, seeded, train_on_triplets
from trainer.encoders.training_data import TrainingData
from trainer.reporting import Report, part

BATCH = 64

Read = Callable[[Sequence[str]], Sequence[Any]]
"""Texts to a network's inputs, one each. A network takes a list of them, and gives vectors and a loss."""


def fit_alone(
    build: Callable[[], nn.Module],
    inputs: Sequence[Any],
    schedule: Schedule,
    seed: int,
    checkpoint_folder: Path,
    report: Report,
) -> nn.Module:
    """Minimise the network's own loss."""

    def batches(epoch: int) -> list[list[int]]:
        order = np.random.default_rng([seed, epoch]).permutation(len(inputs))
        return [rows.tolist() for rows in np.array_split(order, -(-len(order) // schedule.step_documents))]

    def loss(rows: Sequence[int]) -> Tensor:
        return network([inputs[row] for row in rows])[1]

    with seeded(seed):
        network = build().to(best_device())
        optimizer = torch.optim.Adam(network.parameters(), schedule.rate, fused=True)
        train_epochs(network, optimizer, batches, loss, schedule.epochs, checkpoint_folder, report)
    return network.eval()


def fit_each_aspect(
    build: Callable[[], nn.Module],
    read: Read,
    training_data: TrainingData,
    schedule: Schedule,
    checkpoint_folder: Path,
    report: Report,
) -> Embedder:
    """One network an aspect, on the hinge loss plus the network's own."""
    inputs, by_aspect = read(training_data.texts), decisive_by_aspect(training_data)

    def fit(number: int, triplets: NDArray) -> nn.Module:
        def embed(rows: list[int], _: int) -> tuple[Tensor, Tensor]:
            return network([inputs[row] for row in rows])

        (folder := checkpoint_folder / str(number)).mkdir()
        stage = part(report, number / len(by_aspect), (number + 1) / len(by_aspect))
        with seeded(training_data.seed):
            network = build().to(best_device())
            train_on_triplets(network, embed, {0: triplets}, schedule, training_data.seed, folder, stage)
        return network

    networks = {key: fit(number, triplets) for number, (key, triplets) in enumerate(by_aspect.items())}

    def embed_all(texts: Sequence[str]) -> dict[str, NDArray]:
        unseen = read(texts)
        return {key: run(network, unseen) for key, network in networks.items()}

    return embed_all


@torch.no_grad()
def run(network: nn.Module, inputs: Sequence[Any]) -> NDArray[np.float32]:
    parts = [network(inputs[start : start + BATCH])[0] for start in range(0, len(inputs), BATCH)]
    return torch.cat(parts).float().cpu().numpy()


def bags(rows: Sequence[Tensor], words: int, device: torch.device) -> Tensor:
    """Each text's word ids, as (B, words) counts."""
    owners = torch.repeat_interleave(torch.tensor(list(map(len, rows))))
    counts = torch.bincount(owners * words + torch.cat(list(rows)), minlength=len(rows) * words)
    return counts.view(len(rows), words).to(device, torch.float32)
