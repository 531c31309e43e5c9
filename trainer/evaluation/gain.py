"""A model against the untrained backbones and against its earlier selves, all on the same answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trainer import hyperparameters as hp
from trainer.evaluation.precision import Placings, Space, estimate, is_near, precision_draws, top_placings
from trainer.evaluation.progress import CurvePoint, Gain
from trainer.triplets import Triplets


@dataclass(frozen=True)
class Stage:
    """The model at one time."""

    judgments: int
    last_id: int
    """Of the last judgment that it learned."""
    space: Space


@dataclass(frozen=True)
class Comparison:
    stages: Sequence[Stage]
    """Oldest first. The first has learned nothing, and the last is the model that is measured."""
    backbones: Mapping[str, Space]
    anchors: NDArray[np.int64]
    """Those of the searches that are scored."""
    answers: Triplets
    ids: NDArray[np.float64]
    """Of the answers. That of a check, which nothing ever learns, is infinite."""
    graded: float

    @cached_property
    def gain(self) -> Gain:
        """Over the better of the backbones."""
        now, *untrained = self._draws([self.stages[-1].space, *self.backbones.values()], self._placings)
        best = int(np.mean(untrained, 1).argmax())
        after, before = estimate(now), estimate(untrained[best])
        shown = (after.points[0] - before.points[0]) / 100  # So that the three figures add up on a page.
        return Gain.of(
            after,
            before,
            replace(estimate(now - untrained[best]), value=shown),
            list(self.backbones)[best],
            int(is_near(self._placings).any(1).sum()),
        )

    def curve(self) -> list[CurvePoint]:
        """Each earlier model is placed by its difference from the last, which is surer than its level."""
        count = len(self.stages) - 1
        points, now = [], self.gain.now
        for index in np.unique(np.linspace(0, count - 1, min(count, hp.CURVE_POINTS)).round().astype(int)):
            spaces = [self.stages[-1].space, *self.backbones.values(), self.stages[index].space]
            draws = self._draws(spaces, np.dstack([self._placings, self._held_out(index)[:, :, None]]))
            found = estimate((draws[-1] + now.value - np.median(draws[0])).clip(0, 1))
            points.append(CurvePoint(self.stages[index].judgments, found))
        return [*points, CurvePoint(self.stages[-1].judgments, now)]

    def _draws(self, spaces: Sequence[Space], placings: Placings) -> NDArray[np.float64]:
        tops = top_placings(spaces, self.anchors)
        return precision_draws(self.answers, np.isinf(self.ids), placings, tops, self.graded)

    @cached_property
    def _placings(self) -> Placings:
        """(n, 2, models, 2): the measured model's, and then each backbone's."""
        anchors, sides = self.answers.documents[:, 0], self.answers.documents[:, 1:]
        untrained = (space.placings(anchors, sides) for space in self.backbones.values())
        return np.stack([self._held_out(len(self.stages) - 1), *untrained], 2)

    def _held_out(self, index: int) -> Placings:
        """(n, 2, 2) by that stage, or for an answer that it has learned, by the last stage that had not."""
        before = np.searchsorted([stage.last_id for stage in self.stages], self.ids) - 1
        placings, judges = np.zeros((len(self.answers), 2, 2)), before.clip(0, index)
        for judge in np.unique(judges):
            documents = self.answers.documents[judges == judge]
            placings[judges == judge] = self.stages[judge].space.placings(documents[:, 0], documents[:, 1:])
        return placings


def stability(earlier: Space, latest: Space, anchors: NDArray, is_coarse: bool) -> float:
    """The share of the ten nearest neighbours that stayed the same.

    On a coarse aspect any member of the class will do, so there it is the correlation of the cosines.
    """
    if is_coarse:
        first, second = (
            space.cosines(anchors)[anchors[:, None] != space.searched] for space in (earlier, latest)
        )
        return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0
    first, second = earlier.nearest(anchors), latest.nearest(anchors)
    return float((first[:, :, None] == second[:, None]).any(-1).mean())
