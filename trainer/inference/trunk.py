"""The interface of a trunk."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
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

    def narrowed(self, blocks: Collection[str]) -> "Trunk":
        """It shares this one's weights, and may leave out the work that these blocks do not need."""
        return self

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

    @property
    def has_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.cpu.get_capabilities().get("avx512_bf16", False)

    @property
    def rounds_features(self) -> bool:
        """Whether `features` differs from `exact_features`."""
        return False

    def accelerated(self) -> AbstractContextManager:
        """Compute in bfloat16 where the hardware does that natively, and in float32 elsewhere."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.has_bfloat16)
