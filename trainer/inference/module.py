"""A trunk and one head, or several joined, as a sentence-transformers module."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from sentence_transformers.base.modules import InputModule

from .head import Head
from .joining import join, load_heads, save_heads
from .mixed_precision import encode_texts
from .trunk import Trunk
from .trunks import load_trunk, save_trunk

HUB_OPTIONS = ("subfolder", "token", "cache_folder", "revision", "local_files_only")


class AspectEncoder(InputModule):
    def __init__(self, trunk: Trunk, *heads: Head) -> None:
        super().__init__()
        self.trunk, self.heads = trunk, heads

    def preprocess(self, inputs: list[str], prompt: str | None = None, **options: Any) -> dict[str, Any]:
        return {"texts": [(prompt or "") + text for text in inputs]}

    def forward(self, features: dict[str, Any], **options: Any) -> dict[str, Any]:
        return features | {"sentence_embedding": self._vectors(features["texts"]).to(self.trunk.device)}

    def _vectors(self, texts: Sequence[str]) -> torch.Tensor:
        return torch.from_numpy(join([part.numpy() for part in encode_texts(self.trunk, self.heads, texts)]))

    def get_embedding_dimension(self) -> int:
        return self._vectors([""]).shape[1]

    def save(self, output_path: str, *arguments: Any, **options: Any) -> None:
        save_trunk(self.trunk, Path(output_path) / "trunk")
        save_heads(self.heads, Path(output_path))

    @classmethod
    def load(cls, model_name_or_path: str, **options: Any) -> Self:
        hub = {name: options[name] for name in HUB_OPTIONS if name in options}
        folder = Path(cls.load_dir_path(model_name_or_path, **hub))
        return cls(load_trunk(folder / "trunk"), *load_heads(folder))
