"""One aspect's judgments as tensors, and the optimiser that every fit uses."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from trainer.heads.likelihood import MEANINGS, NOISE_PARAMETERS, AnnotatorNoise, ideal_answers
from trainer.inference.components import Component
from trainer.triplets import Triplets


class Problem:
    def __init__(self, triplets: Triplets, known_noise: Mapping[str, list[float]]) -> None:
        """`known_noise` is what an earlier fit's `noise_by_annotator` gave."""
        self.documents, self.slots = torch.tensor(triplets.documents).unique(return_inverse=True)
        """(U,) the judged documents, and (n, 3) each question's indices among them."""
        annotators, self.by = torch.tensor(triplets.annotators).unique(return_inverse=True)
        self.annotators = [str(annotator) for annotator in annotators.tolist()]
        self.meanings = MEANINGS[torch.tensor(triplets.answers)]
        """(n, 4) what each answer stands for."""
        self.forced, self.is_pair = torch.tensor(triplets.forced), torch.tensor(triplets.is_pair)
        known = [known_noise.get(annotator, [0.0] * NOISE_PARAMETERS) for annotator in self.annotators]
        self.assume(AnnotatorNoise(torch.tensor(known).reshape(-1, NOISE_PARAMETERS)))

    def __len__(self) -> int:
        return len(self.meanings)

    def gather(self, rows: Tensor) -> Tensor:
        """(U, K) to (n, 3, K)."""
        return rows.index_select(0, self.slots.flatten()).unflatten(0, (len(self), 3))

    def probabilities(self, component: Component, activations: Tensor) -> Tensor:
        """(n, 4) of each answer that the annotator could have given, from (n, 3, K) activations."""
        return (ideal_answers(component, activations)[:, :, None] * self.confusions).sum(1)

    def chances(self, component: Component, activations: Tensor) -> Tensor:
        """(n,) of the answers that were given."""
        return (ideal_answers(component, activations) * self.given).sum(1)

    def negative_log_likelihood(self, component: Component, positions: Tensor) -> Tensor:
        """The summed negative log-likelihood, given (U, rank) positions."""
        return -self.chances(component, self.gather(component.activate(positions))).log().sum()

    def fit_noise(self, ideal: Tensor) -> None:
        """Fit the annotators' part of the likelihood to (n, 4) ideal answers, and assume it from now on."""

        def loss(parameters: Tensor) -> Tensor:
            self.assume(AnnotatorNoise(parameters))
            return self.noise.penalty() - (ideal * self.given).sum(1).log().sum()

        self.assume(AnnotatorNoise(minimise(loss, [self.noise.parameters], 15)[0]))

    def noise_by_annotator(self) -> dict[str, list[float]]:
        return dict(zip(self.annotators, self.noise.parameters.tolist(), strict=True))

    def assume(self, noise: AnnotatorNoise) -> None:
        self.noise, self.confusions = noise, noise.confusions(self.by, self.forced)
        self.given = (self.confusions * self.meanings[:, None]).sum(-1)
        """(n, 4) the chance of the answer that was given, for each ideal one."""


def minimise(
    loss: Callable[..., Tensor], start: Sequence[Tensor], steps: int, tolerance: float = 1e-4
) -> list[Tensor]:
    """L-BFGS on a function of several tensors. SciPy's takes a fraction of the time of torch's here."""
    sizes = [tensor.numel() for tensor in start]

    def unpack(flat: Tensor) -> list[Tensor]:
        return [piece.view(like.shape) for piece, like in zip(flat.split(sizes), start, strict=True)]

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        flat = torch.tensor(point, dtype=torch.float32, requires_grad=True)
        value = loss(*unpack(flat))
        return value.item(), torch.autograd.grad(value, flat)[0].double().numpy()

    first = torch.cat([tensor.flatten() for tensor in start]).double().numpy()
    options = {"maxiter": steps, "maxcor": 6, "ftol": tolerance}
    best = minimize(evaluate, first, jac=True, method="L-BFGS-B", options=options).x
    return unpack(torch.tensor(best, dtype=torch.float32))
