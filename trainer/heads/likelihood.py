"""How probable each answer is: first for a perfect annotator, then for real ones.

Probabilities of answers are in the order left, right, both, neither.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from trainer import hyperparameters as hp
from trainer.inference.components import LEVELS, Component, Family
from trainer.triplets import Answer

SPACE_SHARPNESS = 3.0
NOISE_PARAMETERS = 7

_MEANINGS = {
    Answer.LEFT: [1, 0, 0, 0],
    Answer.RIGHT: [0, 1, 0, 0],
    Answer.BOTH: [0, 0, 1, 0],
    Answer.NEITHER: [0, 0, 0, 1],
    Answer.TIE: [0, 0, 1, 1],
    Answer.SKIP: [1, 1, 1, 1],
}
MEANINGS = torch.tensor([_MEANINGS[answer] for answer in Answer], dtype=torch.float32)
"""For each `Answer`, those of the four that it stands for."""

_anchor, _left, _right = torch.meshgrid(*[torch.arange(len(LEVELS))] * 3, indexing="ij")
_to_left, _to_right = (_anchor - _left).abs(), (_anchor - _right).abs()
_LEVEL_ANSWERS = (
    torch.stack([_to_left < _to_right, _to_right < _to_left, (_to_left == _to_right) & (_to_left <= 1)], -1)
    .float()
    .reshape(len(LEVELS) ** 2, -1)
)
_GUESSING = torch.tensor([[0, 0, 0, 0], [0, 0, 0, 0], [0.5, 0.5, -1, 0], [0.5, 0.5, 0, -1]])
_BLURRING = torch.tensor([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, -0.5, 0.5], [0, 0, 0.5, -0.5]])


def answers_from_sides(alike: Tensor) -> Tensor:
    """(..., 2) independent chances that each side is like the anchor, to (..., 4)."""
    left, right = alike.unbind(-1)
    return torch.stack([left * (1 - right), right * (1 - left), left * right, (1 - left) * (1 - right)], -1)


def ideal_answers(component: Component, activations: Tensor) -> Tensor:
    """(..., 3, K) activations of anchor, left and right, to (..., 4)."""
    anchor, left, right = activations.unbind(-2)
    if component.family == Family.CLASSES:
        # A side is alike when it is in the anchor's class.
        with_left = anchor * left
        both = (with_left * right).sum(-1)
        three = torch.stack([with_left.sum(-1) - both, (anchor * right).sum(-1) - both, both], -1)
    elif component.family == Family.SCALE:
        # A side wins when its level is nearer to the anchor's. Equal sides are alike within one level.
        pairs = (anchor[..., :, None] * left[..., None, :]).flatten(-2)
        three = ((pairs @ _LEVEL_ANSWERS).unflatten(-1, (-1, 3)) * right[..., None]).sum(-2)
    else:
        # A side wins when its lead in cosine clears the tie band. Equal sides are alike above a threshold.
        to_left, to_right = (SPACE_SHARPNESS * (anchor * side).sum(-1) for side in (left, right))
        band, lead = functional.softplus(component.shape[0]), to_left - to_right
        left_wins, right_wins = (lead - band).sigmoid(), (-lead - band).sigmoid()
        alike = (to_left + to_right - SPACE_SHARPNESS - component.shape[1]).sigmoid()
        three = torch.stack([left_wins, right_wins, (1 - left_wins - right_wins) * alike], -1)
    return torch.cat([three, 1 - three.sum(-1, keepdim=True)], -1).clamp_min(0)


def usual_answers(component: Component, activations: Tensor) -> Tensor:
    """As `ideal_answers`, from someone who now and then answers at random."""
    return (1 - hp.USUAL_LAPSES) * ideal_answers(component, activations) + hp.USUAL_LAPSES / 4


@dataclass(frozen=True)
class AnnotatorNoise:
    """How J annotators depart from the ideal. All zeros is the usual annotator."""

    parameters: Tensor
    """(J, NOISE_PARAMETERS) logit offsets: the three rates below, then which answer a lapse gives."""

    @classmethod
    def with_rates(cls, lapse_offsets: Tensor, guesses: Tensor) -> "AnnotatorNoise":
        """Annotators who are otherwise the usual ones."""
        offsets = torch.stack([lapse_offsets, (guesses.logit(0.02) + 3) / 2], 1)
        return cls(functional.pad(offsets, (0, NOISE_PARAMETERS - 2)))

    @property
    def lapses(self) -> Tensor:
        """(J,) how often an answer has nothing to do with the documents."""
        return hp.USUAL_LAPSES + (1 - hp.USUAL_LAPSES) * (2 * self.parameters[:, 0] - 4).sigmoid()

    @property
    def guesses(self) -> Tensor:
        """(J,) how often the annotator picks a side where both or neither is alike."""
        return (2 * self.parameters[:, 1] - 3).sigmoid()

    @property
    def blurs(self) -> Tensor:
        """(J,) how often the annotator's line between both and neither is not the model's."""
        return (2 * self.parameters[:, 2] - 3).sigmoid()

    @property
    def leanings(self) -> Tensor:
        """(J, 4) the answer that a lapse gives."""
        return self.parameters[:, 3:].softmax(-1)

    def penalty(self) -> Tensor:
        return 0.5 * self.parameters.square().sum()

    def confusions(self, annotators: Tensor, forced: Tensor) -> Tensor:
        """(n, 4, 4) for each judgment, the chance of each answer (last axis) given the ideal one."""
        guessed = torch.where(forced, 1.0, self.guesses[annotators])[:, None, None]
        blurred = (1 - guessed) * self.blurs[annotators, None, None]
        meant = torch.eye(4) + guessed * _GUESSING + blurred * _BLURRING
        return meant.lerp(self.leanings[annotators, None], self.lapses[annotators, None, None])
