"""The few operations on sets of vectors that fitting shares."""

import torch
from torch import Tensor
from torch.nn import functional


def principal_axes(vectors: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(width, count) axes that best keep the rows' dot products, and (count,) their relative variances.

    Axes beyond the rows' width are zero.
    """
    axes, variances = leading_eigenvectors(vectors.T @ vectors + 1e-6 * torch.eye(vectors.shape[1]), count)
    return axes, variances / variances[0]


def leading_eigenvectors(matrix: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(width, count) of a positive semidefinite matrix, and their (count,) eigenvalues, padded with zeros."""
    values, vectors = torch.linalg.eigh(matrix)
    padding = (0, count - len(values))
    return functional.pad(vectors.flip(1), padding), functional.pad(values.clamp_min(0).flip(0), padding)


def nearest(vectors: Tensor, count: int) -> Tensor:
    """(N, count) the rows with the highest dot product with each row, other than itself."""
    return (vectors @ vectors.T).fill_diagonal_(-torch.inf).topk(min(count, len(vectors) - 1)).indices


def rounded(tensor: Tensor) -> Tensor:
    """To what float16 holds, so that it is stored in half the space."""
    return tensor.half().float()


def spread(count: int, size: int) -> Tensor:
    """Up to `size` evenly spaced indices below `count`."""
    return torch.linspace(0, count - 1, min(count, size), dtype=torch.float64).long()
