"""Teach a plain mean-pooled transformer, with an output for each aspect, to give a release's vectors."""

import random
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling
from torch import Tensor, nn
from torch.nn import functional

from trainer.devices import best_device
from trainer.encoders.checkpoints import train_epochs
from trainer.errors import ConflictError
from trainer.exploration.overlap import shared_neighbours
from trainer.export.examples import Examples, Teacher, make_examples
from trainer.export.plain import Plain
from trainer.inference.backbone import Backbone
from trainer.inference.passages import length_sorted_batches
from trainer.inference.transformer import TransformerTrunk
from trainer.reporting import Report, part

DEPTH, LAYER_RATE, OUTPUT_RATE = 6, 6e-4, 5e-4
RATE_WIDTH = 384
"""Wider layers learn at a lower rate, in proportion."""
TOKEN_BUDGET = {"cpu": 400_000, "cuda": 8_000_000}
CHECKPOINTS = 4
"""The examples are read once, in this many parts."""
STEP_TOKENS, SLICES = 800, 2
"""A step joins slices of texts of like length."""
FIRST_FIT_TOKENS, RIDGE = 50_000, 0.05
HELD_OUT, COMPARED = 200, 1000


def distil(
    start: TransformerTrunk, teacher: Teacher, documents: list[str], checkpoint_folder: Path, report: Report
) -> Plain:
    """`documents` are in random order. The student is the backbone that is nearer to the teacher as it is."""
    backbones = [found for found in (start.backbone, start.second) if found and found.layers]
    if not backbones:
        raise ConflictError("A plain export needs a backbone of transformer layers. Use the exact one.")
    held_out = max(1, min(HELD_OUT, len(documents) // 10))
    budget = TOKEN_BUDGET[best_device().type]
    examples = make_examples(backbones[0], teacher, documents[held_out:], budget, part(report, 0, 0.2))
    report(0.2, "Fitting the outputs")
    student = min((_Student(start, backbone, examples) for backbone in backbones), key=lambda s: s.error)
    _train(student, examples, checkpoint_folder, part(report, 0.25, 0.95))

    report(0.95, "Comparing it with the exact encoder")
    compared, outputs = (
        documents[:COMPARED],
        dict(zip(examples.targets, student.plain_outputs(), strict=True)),
    )
    pooled = student.pool_all(compared).cpu()
    neighbours = {
        name: shared_neighbours(exact, functional.normalize(outputs[name](pooled)).numpy(), held_out)
        for name, exact in teacher(compared).items()
    }
    is_second = student.backbone is start.second
    return Plain(student.body.cpu(), outputs, neighbours, student.backbone.licence, int(is_second))


class _Student:
    """A copy of a backbone with any tuned layers, and outputs that start as a ridge regression."""

    def __init__(self, trunk: TransformerTrunk, backbone: Backbone, examples: Examples) -> None:
        self.trunk, self.backbone, reader = trunk, backbone, deepcopy(backbone.model[0])
        self.body = SentenceTransformer(
            modules=[reader, Pooling(reader.get_embedding_dimension())], device=str(best_device())
        )
        self.layers = nn.ModuleList(Backbone(self.body, "", "").layers[-DEPTH:])
        if trunk.branch and backbone is trunk.backbone:
            for own, tuned in zip(reversed(self.layers), reversed(trunk.branch.layers), strict=False):
                own.load_state_dict(tuned.state_dict())

        count = min(examples.documents, int(FIRST_FIT_TOKENS * len(examples.texts) / sum(examples.lengths)))
        pooled = self.pool_all(examples.texts[:count])
        self.centre = pooled.mean(0)
        self.scale = (pooled - self.centre).square().mean().sqrt().clamp_min(1e-6)
        inputs = (pooled - self.centre) / self.scale
        fits = [_ridge(inputs, targets[:count].to(inputs.device)) for targets in examples.targets.values()]
        self.outputs, self.error = [layer for layer, _ in fits], sum(error for _, error in fits)

    def pool(self, texts: Sequence[str]) -> Tensor:
        tokens = self.body.preprocess(list(texts))
        with self.trunk.accelerated():
            found = self.body(
                {key: tokens[key].to(self.body.device) for key in ("input_ids", "attention_mask")}
            )
        return found["sentence_embedding"].float()

    def pool_all(self, texts: list[str]) -> Tensor:
        with self.trunk.accelerated():
            return self.body.encode(texts, convert_to_tensor=True).float().clone()

    def embed(self, texts: Sequence[str]) -> list[Tensor]:
        inputs = (self.pool(texts) - self.centre) / self.scale
        return [functional.normalize(output(inputs)) for output in self.outputs]

    def plain_outputs(self) -> list[nn.Linear]:
        """With the centring and scaling of their input folded in."""
        outputs = [deepcopy(output).requires_grad_(False) for output in self.outputs]
        for output in outputs:
            output.weight.div_(self.scale)
            output.bias.sub_(output.weight @ self.centre)
        return [output.cpu() for output in outputs]


def _ridge(inputs: Tensor, targets: Tensor) -> tuple[nn.Linear, float]:
    """The layer for centred inputs, and its mean squared error."""
    gram = inputs.T @ inputs + RIDGE * len(inputs) * torch.eye(inputs.shape[1], device=inputs.device)
    weights = torch.linalg.solve(gram, inputs.T @ (targets - targets.mean(0)))
    layer = nn.Linear(*weights.shape)
    layer.weight.data, layer.bias.data = weights.T.contiguous(), targets.mean(0)
    return layer, (layer(inputs) - targets).square().sum(1).mean().item()


def _train(student: _Student, examples: Examples, checkpoint_folder: Path, report: Report) -> None:
    rng = random.Random(0)
    lengths = [length + rng.randrange(3) for length in examples.lengths]
    slices = list(length_sorted_batches(lengths, STEP_TOKENS // SLICES))
    rng.shuffle(slices)
    steps = [slices[at : at + SLICES] for at in range(0, len(slices), SLICES)]

    def loss(step: Sequence[list[int]]) -> Tensor:
        errors = [
            (vectors - targets[rows].to(vectors.device)).square().sum()
            for rows in step
            for vectors, targets in zip(
                student.embed([examples.texts[row] for row in rows]), examples.targets.values(), strict=True
            )
        ]
        return torch.stack(errors).sum() / sum(map(len, step))

    outputs = nn.ModuleList(student.outputs)
    layer_rate = LAYER_RATE * min(1, RATE_WIDTH / len(student.centre))
    groups = [
        {"params": student.layers.requires_grad_().parameters(), "lr": layer_rate},
        {"params": outputs.parameters(), "lr": OUTPUT_RATE},
    ]
    train_epochs(
        nn.ModuleList([student.layers, outputs]),
        torch.optim.AdamW(groups, fused=True),
        lambda number: steps[number::CHECKPOINTS],
        loss,
        CHECKPOINTS,
        checkpoint_folder,
        report,
    )
