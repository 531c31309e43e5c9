"""The default deep retrain: token gates for the fine aspects, and a tuned branch for the coarse ones."""

from dataclasses import replace
from pathlib import Path

from trainer.devices import best_device
from trainer.encoders.branch import train_branch
from trainer.encoders.pretrained import pretrained_trunk
from trainer.encoders.token_gates import train_token_gates
from trainer.encoders.training_data import TrainingData
from trainer.inference.transformer import TransformerTrunk
from trainer.inference.trunk import Trunk
from trainer.reporting import Report, part


def train(training_data: TrainingData, parent: Trunk, checkpoint_folder: Path, report: Report) -> Trunk:
    base = (
        parent
        if isinstance(parent, TransformerTrunk)
        else pretrained_trunk(training_data.backbone, training_data.texts)
    )
    trunk = TransformerTrunk(base.backbone, base.terms, base.lsa, base.second).to(best_device())
    fine = [aspect for aspect in training_data.aspects if aspect.targets is None]
    coarse = [aspect for aspect in training_data.aspects if aspect.targets is not None]
    fine_share = len(fine) / len(training_data.aspects)
    if fine:
        trunk.token_gates = train_token_gates(trunk, training_data.texts, fine, part(report, 0, fine_share))
    if coarse:
        own = replace(training_data, aspects=coarse)
        trunk.branch = train_branch(trunk, own, checkpoint_folder, part(report, fine_share, 1))
    return trunk.to(best_device()).eval()
