"""What a plain encoder learns from: texts, and the exact encoder's vectors of them."""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.heads.linear_algebra import nearest
from trainer.inference.backbone import Backbone
from trainer.reporting import Report, part

READINGS, MOST_SPLICES = 2, 24
"""For each document, as far as the budget goes."""
NEAR_PARTNERS = 30
WORD = re.compile(r"\s*\S{1,20}")
"""The limit cuts up writing that has no spaces."""

Teacher = Callable[[Sequence[str]], dict[str, np.ndarray]]


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    lengths: list[int]
    """In tokens."""
    targets: dict[str, Tensor]
    """(len(texts), width) for each aspect."""
    documents: int
    """The first that many are the corpus's own."""


def make_examples(
    backbone: Backbone, teacher: Teacher, documents: list[str], budget: int, report: Report
) -> Examples:
    """Of `budget` tokens. A small corpus is read twice, and stretched with texts spliced from its own."""
    own = _within(backbone, documents, budget)
    targets = _taught(teacher, [text for text, _ in own], part(report, 0, 0.3))
    rows = list(range(len(own))) * READINGS
    rows = rows[: int(np.cumsum([own[row][1] for row in rows]).searchsorted(budget)) + 1]
    splices = _splices(
        [text for text, _ in own[: hp.SAMPLE]], torch.cat(list(targets.values()), 1)[: hp.SAMPLE]
    )
    budget -= sum(own[row][1] for row in rows)
    spliced = _within(backbone, islice(splices, MOST_SPLICES * len(own)), budget)
    more = _taught(teacher, [text for text, _ in spliced], part(report, 0.3, 1)) if spliced else {}
    texts, lengths = zip(*(own[row] for row in rows), *spliced, strict=True)
    targets = {name: torch.cat([found[rows], more.get(name, found[:0])]) for name, found in targets.items()}
    return Examples(list(texts), list(lengths), targets, len(own))


def _within(backbone: Backbone, texts: Iterable[str], budget: int) -> list[tuple[str, int]]:
    """The first of the texts, each with its length, until they fill the budget."""
    found = []
    for text in texts:
        if budget <= 0:
            break
        found.append((text, min(backbone.model.max_seq_length or 512, len(backbone.tokenizer.encode(text)))))
        budget -= found[-1][1]
    return found


def _splices(documents: list[str], vectors: Tensor) -> Iterator[str]:
    """One document's beginning and another's end. Half are of near neighbours, and so read like real ones."""
    rng, partners = random.Random(0), nearest(vectors, NEAR_PARTNERS).tolist()
    while len(documents) > 1:
        row, cut = rng.randrange(len(documents)), rng.random()
        other = rng.choice(partners[row]) if rng.random() < 0.5 else rng.randrange(len(documents))
        first, second = WORD.findall(documents[row]), WORD.findall(" " + documents[other])
        yield "".join(first[: max(1, round(cut * len(first)))] + second[round(cut * len(second)) :])


def _taught(teacher: Teacher, texts: list[str], report: Report) -> dict[str, Tensor]:
    parts = []
    for at in range(0, len(texts), 512):
        report(at / len(texts), "Encoding with the exact encoder")
        parts.append(teacher(texts[at : at + 512]))
    return {name: torch.from_numpy(np.concatenate([found[name] for found in parts])) for name in parts[0]}
