"""Where models compute."""

import scipy.linalg  # noqa: F401  (loads the BLAS that `one_thread` is to limit)
import torch
from threadpoolctl import ThreadpoolController

one_thread = ThreadpoolController().wrap(limits=1)
"""A decorator for work on small tensors, where torch's and SciPy's threads only wait for each other."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
