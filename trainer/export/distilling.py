"""Teach a plain mean-pooled transformer, with an output for each aspect, to give a release's vectors."""

import random
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling
from torch import Tensor, nn
from torch.nn import functional

from trainer.devices import best_device
from trainer.encoders.checkpoints import train_epochs
from trainer.errors import ConflictError
from trainer.exploration.overlap import shared_neighbours
from trainer.export.plain import Plain
from trainer.inference.backbone import Backbone
from trainer.inference.passages import length_sorted_batches
from trainer.inference.transformer import TransformerTrunk
from trainer.reporting import Report, part

DEPTH, EPOCHS, LAYER_RATE, OUTPUT_RATE = 4, 3, 4e-4, 2e-3
TOKEN_BUDGET = {"cpu": 150_000, "cuda": 3_000_000}
MOST_REMIXES = 8
"""For each document."""
STEP_TOKENS, SLICES = 800, 2
"""A step joins slices of texts of like length."""
HELD_OUT, COMPARED = 200, 500

Teacher = Callable[[Sequence[str]], dict[str, np.ndarray]]


def distil(
    start: TransformerTrunk, teacher: Teacher, documents: list[str], checkpoint_folder: Path, report: Report
) -> Plain:
    """`documents` are in random order. The student starts from the deep retrain's layers, if any."""
    body, layers = _student(start)
    held_out = documents[: max(1, min(HELD_OUT, len(documents) // 10))]
    texts, lengths = _material(start.backbone, documents[len(held_out) :], TOKEN_BUDGET[body.device.type])
    targets = _taught(teacher, texts, part(report, 0, 0.2))
    by_aspect = {name: nn.Linear(body.get_embedding_dimension(), t.shape[1]) for name, t in targets.items()}
    for name, output in by_aspect.items():
        output.weight.data.zero_()
        output.bias.data = targets[name].mean(0)
    outputs = nn.ModuleList(by_aspect.values()).to(body.device)

    def embed(batch: Sequence[str]) -> list[Tensor]:
        tokens = body.preprocess(list(batch))
        with start.accelerated():
            pooled = body({key: tokens[key].to(body.device) for key in ("input_ids", "attention_mask")})
        return [functional.normalize(output(pooled["sentence_embedding"].float())) for output in outputs]

    def loss(step: Sequence[list[int]]) -> Tensor:
        errors = [
            (vectors - target[rows].to(body.device)).square().sum()
            for rows in step
            for vectors, target in zip(embed([texts[row] for row in rows]), targets.values(), strict=True)
        ]
        return torch.stack(errors).sum() / sum(map(len, step))

    def steps(epoch: int) -> list[list[list[int]]]:
        rng = random.Random(epoch)
        slices = list(length_sorted_batches([n + rng.randrange(3) for n in lengths], STEP_TOKENS // SLICES))
        rng.shuffle(slices)
        return [slices[at : at + SLICES] for at in range(0, len(slices), SLICES)]

    groups = [
        {"params": layers.parameters(), "lr": LAYER_RATE},
        {"params": outputs.parameters(), "lr": OUTPUT_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    train_epochs(
        nn.ModuleList([layers, outputs]),
        optimizer,
        steps,
        loss,
        EPOCHS,
        checkpoint_folder,
        part(report, 0.2, 0.95),
    )

    report(0.95, "Comparing it with the exact encoder")
    compared = documents[:COMPARED]
    pooled = body.encode(compared, convert_to_tensor=True).cpu()
    outputs.cpu().requires_grad_(False)
    neighbours = {
        name: shared_neighbours(exact, functional.normalize(by_aspect[name](pooled)).numpy(), len(held_out))
        for name, exact in teacher(compared).items()
    }
    return Plain(body.cpu(), by_aspect, neighbours, start.backbone.licence)


def _student(start: TransformerTrunk) -> tuple[SentenceTransformer, nn.ModuleList]:
    if not start.backbone.layers:
        raise ConflictError("A plain export needs a backbone of transformer layers. Use the exact one.")
    reader = deepcopy(start.backbone.model[0])
    body = SentenceTransformer(
        modules=[reader, Pooling(reader.get_embedding_dimension())], device=str(best_device())
    )
    layers = nn.ModuleList(Backbone(body, "", "").layers[-DEPTH:]).requires_grad_()
    if start.branch:
        layers.load_state_dict(start.branch.layers.state_dict())
    return body, layers


def _material(backbone: Backbone, documents: list[str], budget: int) -> tuple[list[str], list[int]]:
    """Texts and their lengths. A small corpus is stretched with texts mixed from two documents' sentences."""
    texts: list[str] = []
    rng, lengths, sentences = random.Random(0), [], []
    longest = backbone.model.max_seq_length
    while budget > 0 and len(texts) < len(documents) * (1 + MOST_REMIXES):
        if len(texts) < len(documents):
            text = documents[len(texts)]
            sentences.append([text[start:end] for start, end in backbone.read([text]).spans])
        else:
            mixed = [*(first := rng.choice(sentences)), *rng.choice(sentences)]
            text = " ".join(rng.sample(mixed, len(first)))
        texts.append(text)
        lengths.append(min(longest, len(backbone.tokenizer.encode(text))))
        budget -= lengths[-1]
    return texts, lengths


def _taught(teacher: Teacher, texts: list[str], report: Report) -> dict[str, Tensor]:
    parts = []
    for at in range(0, len(texts), 256):
        report(at / len(texts), "Encoding with the exact encoder")
        parts.append(teacher(texts[at : at + 256]))
    return {name: torch.from_numpy(np.concatenate([found[name] for found in parts])) for name in parts[0]}
