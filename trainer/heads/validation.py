"""What each part of a head predicts for answers that it has not learned from."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.evaluation.agreement import side_cosines
from trainer.heads.components import fresh_start, part_of, train_component, with_shares
from trainer.heads.grouping import draw_groupings, group_table
from trainer.heads.pool import Pool
from trainer.heads.problem import Problem
from trainer.inference.components import Component, embed_components
from trainer.inference.head import attention
from trainer.triplets import Triplets

BLENDED_VIEWS = ("full", "gated", "listed", "attended")
STAND_INS = {"learned components": "components", "attended": "full"}


def anchor_folds(triplets: Triplets, count: int = hp.FOLDS) -> NDArray[np.int64]:
    """(n,) each judgment's fold. Those on one anchor share a fold."""
    return np.unique(triplets.documents[:, 0], return_inverse=True)[1] % count


def held_out_cosines(
    components: list[Component],
    pool: Pool,
    triplets: Triplets,
    noise: Mapping[str, list[float]],
    trunk_judgments: int,
    seed: int,
) -> dict[str, Tensor]:
    """(n, 2) for each part, by cross-validation over anchors.

    The trunk has seen the first `trunk_judgments`, so on those a learned part gets a pretrained one's
    cosines. Only later answers can then move weight from the one to the other. It may have seen any of a
    language model's answers.
    """
    rows, slots = torch.tensor(triplets.documents).unique(return_inverse=True)
    views = pool.take(rows)
    weights = attention(views["local"], pool.prototypes.centres)
    fixed = {name: views[name] for name in BLENDED_VIEWS if name in views}
    fixed["smoothed"] = functional.normalize(weights @ pool.prototypes.smoothed)
    cosines = {name: side_cosines(vectors, slots) for name, vectors in fixed.items()}

    parts = dict.fromkeys(map(part_of, components), 1.0)
    cosines |= {part: torch.zeros(len(triplets), 2) for part in [*parts, "groups"]}
    generator = torch.Generator().manual_seed(seed)
    folds = anchor_folds(triplets)
    for fold in np.unique(folds) if folds.any() else []:
        rest, held_out = triplets[folds != fold], torch.from_numpy(folds == fold)
        problem = Problem.for_components(rest, noise)
        fitted = [_fit_afresh(c, pool, problem, generator) for c in with_shares(components, parts) if c.share]
        vectors = {part: embed_components([c for c in fitted if part_of(c) == part], views) for part in parts}
        together = draw_groupings(pool, rest, seed, hp.GROUPINGS // 2)
        table = group_table(together, pool.prototypes.sizes, len(together))
        vectors["groups"] = functional.normalize(weights @ table)
        for part, found in vectors.items():
            cosines[part][held_out] = side_cosines(found, slots[held_out])
    is_seen = torch.from_numpy(triplets.by_model | (np.arange(len(triplets)) < trunk_judgments))
    for part, stand_in in STAND_INS.items():
        if part in cosines and stand_in in cosines:
            cosines[part][is_seen] = cosines[stand_in][is_seen]
    return cosines


def _fit_afresh(like: Component, pool: Pool, problem: Problem, generator: torch.Generator) -> Component:
    """A warm start would remember the held-out answers, and seem to predict even random ones."""
    start = fresh_start(like.family, like.view, like.weights.shape[1], pool.sample(500)[like.view], generator)
    return replace(train_component(start, pool, problem)[0], share=like.share)
