"""A trunk and one head as a sentence-transformers module."""

from pathlib import Path
from typing import Any, Self

from sentence_transformers.base.modules import InputModule

from .head import Head
from .trunk import Trunk
from .trunks import load_trunk, save_trunk

HUB_OPTIONS = ("subfolder", "token", "cache_folder", "revision", "local_files_only")


class AspectEncoder(InputModule):
    def __init__(self, trunk: Trunk, head: Head) -> None:
        super().__init__()
        self.trunk, self.head = trunk, head

    def preprocess(self, inputs: list[str], prompt: str | None = None, **options: Any) -> dict[str, Any]:
        return {"texts": [(prompt or "") + text for text in inputs]}

    def forward(self, features: dict[str, Any], **options: Any) -> dict[str, Any]:
        vectors = self.head(self.trunk.features(features["texts"]))
        return features | {"sentence_embedding": vectors.to(self.trunk.device)}

    def get_embedding_dimension(self) -> int:
        return self.head(self.trunk.features([""])).shape[1]

    def save(self, output_path: str, *arguments: Any, **options: Any) -> None:
        save_trunk(self.trunk, Path(output_path) / "trunk")
        self.head.save(Path(output_path) / "head.safetensors")

    @classmethod
    def load(cls, model_name_or_path: str, **options: Any) -> Self:
        hub = {name: options[name] for name in HUB_OPTIONS if name in options}
        folder = Path(cls.load_dir_path(model_name_or_path, **hub))
        return cls(load_trunk(folder / "trunk"), Head.load(folder / "head.safetensors"))
