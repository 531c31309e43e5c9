"""Tuning a copy of the backbone's top layers to give the coarse aspects' pseudo-labels.

The layers below stay frozen, so their activations are computed once and reused in every epoch. A step costs
the same whatever the number of aspects and judgments. Every retrain starts from the pretrained layers:
carrying on from the last one keeps its mistakes, and measures worse.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.encoders.checkpoints import train_epochs
from trainer.encoders.training_data import TrainingData
from trainer.inference.backbone import States
from trainer.inference.branch import Branch
from trainer.inference.passages import Passage
from trainer.inference.transformer import TransformerTrunk
from trainer.reporting import Report, part

STEP_DOCUMENTS = 16
SLICE_DOCUMENTS = 8
"""Activations are kept in slices of documents of like length. A step joins slices at random."""


def train_branch(
    trunk: TransformerTrunk, training_data: TrainingData, checkpoint_folder: Path, report: Report
) -> Branch:
    """Every aspect of the training data must have targets."""
    slices = _activations(trunk, training_data, part(report, 0, 0.25))
    targets = torch.stack([a.targets for a in training_data.aspects if a.targets is not None], 1).to(
        trunk.device
    )

    keys = [aspect.key for aspect in training_data.aspects]
    width = slices[0].tokens.shape[-1]
    branch = Branch(trunk.backbone, len(slices[0].calls), keys, width, targets.shape[-1]).to(trunk.device)

    def error(states: States) -> Tensor:
        states = _moved(states, trunk.device)
        documents, rows = states.documents.unique(return_inverse=True)
        with trunk.accelerated():
            sums = branch(states)
        return (branch.pool(sums, rows, len(documents)) - targets[documents]).square().sum(-1).mean()

    def batches(epoch: int) -> list[list[States]]:
        order = np.random.default_rng([training_data.seed, epoch]).permutation(len(slices))
        size = STEP_DOCUMENTS // SLICE_DOCUMENTS
        return [[slices[index] for index in order[at : at + size]] for at in range(0, len(order), size)]

    def loss(batch: Sequence[States]) -> Tensor:
        return torch.stack([error(states) for states in batch]).mean()

    groups = [
        {"params": list(branch.layers.parameters()), "lr": hp.LAYER_RATE},
        {"params": [branch.gate, branch.output, branch.bias], "lr": hp.OUTPUT_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    train_epochs(branch, optimizer, batches, loss, hp.EPOCHS, checkpoint_folder, part(report, 0.25, 1))
    return branch


def _activations(trunk: TransformerTrunk, training_data: TrainingData, report: Report) -> list[States]:
    """The frozen layers' output for the documents that fit the budget, kept in main memory."""
    judged = np.concatenate([aspect.triplets.documents.ravel() for aspect in training_data.aspects])
    jitter = np.random.default_rng(training_data.seed).random(len(training_data.texts))
    order = np.argsort(jitter - np.bincount(judged, minlength=len(training_data.texts)))
    documents: list[list[Passage]] = []
    budget = hp.TRAINED_TOKENS[trunk.device.type]
    for index in order.tolist():
        passages = trunk.backbone.read([training_data.excerpts[index]]).passages
        documents.append([replace(passage, document=index) for passage in passages])
        budget -= sum(len(passage.tokens) for passage in passages)
        if budget <= 0:
            break
    documents.sort(key=lambda passages: max(len(passage.tokens) for passage in passages))

    slices = []
    for start in range(0, len(documents), SLICE_DOCUMENTS):
        report(start / len(documents), "Reading the training documents")
        passages = [passage for found in documents[start : start + SLICE_DOCUMENTS] for passage in found]
        with trunk.accelerated():
            states = trunk.backbone(passages, traced=hp.TUNED_LAYERS)
        if states.calls:
            # Only the lowest tuned layer's input is needed; let go of the others.
            lowest = states.calls[0][0][0]
            calls = [((lowest, *arguments[1:]), options) for arguments, options in states.calls]
            states = replace(states, tokens=lowest, calls=calls)
        slices.append(_moved(states, torch.device("cpu")))
    return slices


def _moved(states: States, device: torch.device) -> States:
    def move(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: move(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(move, value))
        return value.to(device) if isinstance(value, Tensor) else value

    return States(**move(vars(states)))
