"""What a question is worth. Each function scores (C, 3) questions, higher for better, never below 0."""

from collections.abc import Callable

import torch
from torch import Tensor

from trainer.selection.posterior_samples import PosteriorSamples

Criterion = Callable[[PosteriorSamples, Tensor], Tensor]


def information(samples: PosteriorSamples, questions: Tensor) -> Tensor:
    """The mutual information between the answer and the head (Houlsby et al. 2011)."""
    answers = samples.answers(questions)
    return torch.special.entr(answers.mean(1)).sum(-1) - torch.special.entr(answers).sum(-1).mean(1)


def d_optimal(samples: PosteriorSamples, questions: Tensor) -> Tensor:
    """How much the answer would raise the log-determinant of the posterior's precision.

    That is log det(I + JΣJᵀ), where J is the Jacobian of 2√p, and JΣJᵀ is estimated from the draws.
    """
    roots = 2 * samples.answers(questions).sqrt()
    deviations = roots - roots.mean(1, keepdim=True)
    return torch.logdet(torch.eye(4) + deviations.mT @ deviations / roots.shape[1])


def margin(samples: PosteriorSamples, questions: Tensor) -> Tensor:
    """The baseline that asks where the two sides seem most equally alike."""
    anchor, left, right = samples.vectors[questions].unbind(1)
    return (-10 * (anchor * (left - right)).sum(1).abs()).exp()


CRITERIA: dict[str, Criterion] = {"information": information, "d-optimal": d_optimal, "margin": margin}
