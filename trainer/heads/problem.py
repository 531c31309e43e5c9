"""One aspect's judgments as tensors, and the optimiser that every fit uses."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from trainer import hyperparameters as hp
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
        self.weights, self.by_model = torch.tensor(triplets.weights).float(), torch.tensor(triplets.by_model)
        self.total = max(1.0, float(triplets.weights.sum()))
        """How many of people's answers they are worth."""
        self.is_person = torch.zeros(len(annotators), dtype=torch.bool).index_fill(
            0, self.by[~self.by_model], True
        )
        """(J,) by annotator."""
        known = [known_noise.get(annotator, [0.0] * NOISE_PARAMETERS) for annotator in self.annotators]
        self.assume(AnnotatorNoise(torch.tensor(known).reshape(-1, NOISE_PARAMETERS)))

    @classmethod
    def for_components(cls, triplets: Triplets, known_noise: Mapping[str, list[float]]) -> "Problem":
        """Every answer moves all of a component's weights, so a language model's are limited as a whole."""
        return cls(
            triplets.with_model_sample(hp.MODEL_SAMPLE).with_model_leverage(hp.MODEL_LEVERAGE), known_noise
        )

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
        return -self.chances(component, self.gather(component.activate(positions))).log() @ self.weights

    def fit_noise(self, ideal: Tensor) -> None:
        """Fit the annotators' part of the likelihood to (n, 4) ideal answers, and assume it from now on."""

        def loss(parameters: Tensor) -> Tensor:
            self.assume(AnnotatorNoise(parameters))
            return self.noise.penalty() - (ideal * self.given).sum(1).log() @ self.weights

        (parameters,) = minimise(loss, [self.noise.parameters], 15)
        if self.by_model.any() and self.is_person.any():
            # Where a model's many answers have led the fit astray, it is not the people who are careless.
            parameters[self.is_person, 0] -= parameters[self.is_person, 0].min().clamp_min(0)
        self.assume(AnnotatorNoise(parameters))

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
