"""Where models compute."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import NamedTuple

import scipy.linalg  # noqa: F401  (loads the BLAS that `one_thread` is to limit)
import torch
from threadpoolctl import ThreadpoolController
from torch.nn.attention import SDPBackend, sdpa_kernel

one_thread = ThreadpoolController().wrap(limits=1)
"""A decorator for work on small tensors, where torch's and SciPy's threads only wait for each other."""


class Hardware(NamedTuple):
    device: torch.device
    name: str
    unusable_gpu: str = ""
    """Why a GPU that the machine has is not used."""

    def __str__(self) -> str:
        return f"{self.name}. The GPU cannot be used: {self.unusable_gpu}" if self.unusable_gpu else self.name


@cache
def hardware() -> Hardware:
    cpu = torch.device("cpu")
    if torch.cuda.is_available():
        try:
            torch.ones(1, device="cuda").sum().item()  # A build without kernels for this GPU fails only now.
        except RuntimeError as error:
            return Hardware(cpu, "CPU", str(error).splitlines()[0])
        return Hardware(torch.device("cuda"), torch.cuda.get_device_name())
    if not shutil.which("nvidia-smi"):
        return Hardware(cpu, "CPU")
    if not torch.version.cuda:
        return Hardware(cpu, "CPU", "this build of PyTorch has no CUDA")
    return Hardware(
        cpu, "CPU", f"it is hidden from this process, or its driver predates CUDA {torch.version.cuda}"
    )


def best_device() -> torch.device:
    return hardware().device


@contextmanager
def training_kernels(device: torch.device) -> Iterator[None]:
    """On a GPU, only the kernels that train reliably.

    cuDNN's attention gives gradients that are not finite, and Triton's kernels need a C compiler.
    """
    with ExitStack() as choices:
        if device.type == "cuda":
            choices.enter_context(sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]))
            if overrides := getattr(torch.backends, "python_native", None):  # Older releases have none.
                choices.enter_context(overrides.triton.disabled())
        yield
