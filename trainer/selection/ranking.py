"""The next questions: from each way of choosing, as often as the answers so far call for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trainer import hyperparameters as hp
from trainer.heads.blending import Regime
from trainer.heads.learner import Learner
from trainer.selection.batches import Documents, Ranking
from trainer.selection.design import design_ranking
from trainer.selection.groups import group_ranking
from trainer.selection.neighbours import neighbour_ranking

Rows = NDArray[np.int64]


class Source(NamedTuple):
    ranking: Ranking
    share: float
    is_targeted: bool = False


@dataclass(frozen=True)
class MixedRanking:
    """A `Ranking` of ids, from rankings of rows that are interleaved at random by their shares."""

    sources: Sequence[Source]
    ids: Rows
    rng: np.random.Generator
    targeted: set[Documents] = field(default_factory=set)
    """Those of its questions so far that the ledger must mark as `Triplets.targeted`."""

    def __call__(self, anchor: int | None) -> Iterator[Documents]:
        row = None if anchor is None else int(np.flatnonzero(self.ids == anchor)[0])
        left = [(iter(source.ranking(row)), source) for source in self.sources]
        while left:
            shares = np.array([source.share for _, source in left])
            questions, source = left[drawn := self.rng.choice(len(left), p=shares / shares.sum())]
            if not (rows := next(questions, None)):
                del left[drawn]
                continue
            question = tuple(self.ids[list(rows)].tolist())
            if source.is_targeted:
                self.targeted.add(question)
            yield question


def question_shares(learner: Learner) -> tuple[float, float, float]:
    """Of questions for the components, for the groups, and among near neighbours."""
    state, chosen = learner.head.state, 1 - hp.NEIGHBOUR_SHARE
    if not state:
        return 0, 0, 1
    chance = 1 - state.regimes[Regime.GROUPED] - state.regimes[Regime.GRADED]
    chance = max(0, chance) if state.searched_at >= hp.FEWEST_TO_CHOOSE else 0
    tempered, rest = chance**hp.COARSE_ON_TRIAL, max(0, 1 - chance) ** hp.COARSE_ON_TRIAL
    coarse = chosen * max(chance, tempered / (tempered + rest))
    # While an aspect looks graded, the groups get some questions with which to prove otherwise.
    on_trial = max(hp.GROUPS_ON_TRIAL, learner.pool.clustered**2)
    grouped, graded = state.regimes[Regime.GROUPED], state.regimes[Regime.GRADED]
    grouped = (chosen - coarse) * (grouped + graded * on_trial) / (grouped + graded + 1e-9)
    return coarse, grouped, 1 - coarse - grouped


def chosen_ranking(
    learners: Sequence[Learner],
    ids: Rows,
    open_rows: Rows,
    selector: str,
    rng: np.random.Generator,
    anchor_row: int | None = None,
    waiting: Sequence[Sequence[int]] = (),
) -> MixedRanking:
    """For screens that ask all `learners`. `ids` names the pool's rows, and `open_rows` may be asked.

    `waiting` are the rows of questions whose answers are on their way. They are not asked again.
    """
    if len(unasked := np.setdiff1d(open_rows, waiting)) > len(open_rows) / 2 + 3:
        open_rows = unasked
    shares = [[share if share > 0.01 else 0 for share in question_shares(learner)] for learner in learners]
    sources: list[Source] = []
    if coarse := [learner for learner, share in zip(learners, shares, strict=True) if share[0]]:
        ranking = design_ranking(coarse, open_rows, selector, rng, anchor_row)
        sources.append(Source(ranking, sum(share[0] for share in shares)))
    for learner, (_, grouped, near) in zip(learners, shares, strict=True):
        if grouped:
            ranking = group_ranking(learner, open_rows, rng, waiting)
            sources.append(Source(ranking, grouped, is_targeted=True))
        sources.append(Source(neighbour_ranking(learner, open_rows, open_rows, rng), near))
    return MixedRanking(sources, ids, rng)
