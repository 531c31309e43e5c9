"""How probable each answer is: first for a perfect annotator, then for real ones."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from trainer.inference.head import LEVELS, Component, Family

USUAL_LAPSES = 0.1
SPACE_SHARPNESS = 3.0

_anchor, _left, _right = torch.meshgrid(LEVELS, LEVELS, LEVELS, indexing="ij")
_lead = (_anchor - _right).abs() - (_anchor - _left).abs()
_LEVEL_WINS = torch.stack([_lead > 0, _lead < 0], -1).float().reshape(len(LEVELS) ** 2, -1)


def ideal_answers(component: Component, activations: Tensor) -> Tensor:
    """(..., 3, K) activations of anchor, left and right, to (..., 3) P(left), P(right) and P(tie)."""
    anchor, left, right = activations.unbind(-2)
    if component.family == Family.CLASSES:
        # A side wins when it alone is in the anchor's class.
        sides = activations[..., 1:, :]
        wins = (anchor[..., None, :] * sides * (1 - sides.flip(-2))).sum(-1)
    elif component.family == Family.SCALE:
        # A side wins when its level is nearer to the anchor's.
        pairs = (anchor[..., :, None] * left[..., None, :]).flatten(-2)
        wins = ((pairs @ _LEVEL_WINS).unflatten(-1, (-1, 2)) * right[..., None]).sum(-2)
    else:
        # A side wins when its lead in cosine clears the tie band.
        lead = SPACE_SHARPNESS * (anchor * (left - right)).sum(-1)
        wins = (torch.stack([lead, -lead], -1) - functional.softplus(component.shape[0])).sigmoid()
    return torch.cat([wins, 1 - wins.sum(-1, keepdim=True)], -1).clamp_min(0)


def usual_answers(component: Component, activations: Tensor) -> Tensor:
    """As `ideal_answers`, from someone who now and then answers at random."""
    return (1 - USUAL_LAPSES) * ideal_answers(component, activations) + USUAL_LAPSES / 3


@dataclass(frozen=True)
class AnnotatorNoise:
    """How J annotators depart from the ideal. All zeros is the usual annotator."""

    parameters: Tensor
    """(J, 5) logit offsets: lapse rate, guessing rate, then which answer a lapse gives."""

    @property
    def lapses(self) -> Tensor:
        """(J,) how often an answer has nothing to do with the documents.

        The floor stops a fit from bending to a few slips, and then calling the annotator faultless.
        """
        return USUAL_LAPSES + (1 - USUAL_LAPSES) * (2 * self.parameters[:, 0] - 4).sigmoid()

    @property
    def guesses(self) -> Tensor:
        """(J,) how often the annotator picks a side where the two are equally alike."""
        return (2 * self.parameters[:, 1] - 3).sigmoid()

    @property
    def leanings(self) -> Tensor:
        """(J, 3) the answer that a lapse gives."""
        return self.parameters[:, 2:].softmax(-1)

    def penalty(self) -> Tensor:
        return 0.5 * self.parameters.square().sum()

    def confusions(self, annotators: Tensor, forced: Tensor) -> Tensor:
        """(n, 3, 3) for each judgment, the chance of each answer (last axis) given the ideal one."""
        guessed = torch.where(forced, 1.0, self.guesses[annotators])[:, None, None]
        meant = torch.eye(3) + guessed * torch.tensor([[0, 0, 0], [0, 0, 0], [0.5, 0.5, -1]])
        return meant.lerp(self.leanings[annotators, None], self.lapses[annotators, None, None])
