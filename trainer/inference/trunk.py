"""The interface of a trunk."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar, Self

import torch
from torch import Tensor, nn

from .features import Features


class Trunk(nn.Module, ABC):
    """Texts to features, for all aspects of a study. A text's features never depend on its batch."""

    name: ClassVar[str]

    @abstractmethod
    def features(self, texts: Sequence[str]) -> Features:
        """Float32 features on the CPU, wherever the weights are."""

    def exact_features(self, texts: Sequence[str]) -> Features:
        """The same, computed in float32 throughout."""
        return self.features(texts)

    @abstractmethod
    def write(self, folder: Path) -> None:
        """Write the trunk's own files, without pickle, into an existing folder."""

    @classmethod
    @abstractmethod
    def read(cls, folder: Path) -> Self: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def query(self, description: str) -> Tensor:
        """The vector to which sentences are compared to find those about an aspect."""
        return self.features([description]).blocks["whole"][0]

    def accelerated(self) -> AbstractContextManager:
        """Compute in bfloat16 where the hardware does that natively, and in float32 elsewhere."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = torch.cpu.get_capabilities().get("avx512_bf16", False)
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)
