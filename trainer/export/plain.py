"""Encoders made of built-in sentence-transformers modules only, which share one body."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize
from torch import nn

from trainer.export.card import Card
from trainer.export.onnx_model import export_graph, write_onnx
from trainer.files import atomic_write, reset_modes


@dataclass(frozen=True)
class Plain:
    body: SentenceTransformer
    outputs: dict[str, nn.Linear]
    neighbours: dict[str, float]
    """For each aspect, the share of nearest neighbours that it has in common with the exact encoder."""
    licence: str
    backbone: int = 0
    """Which of the release's backbones it was made from."""

    def save(self, folder: Path) -> None:
        self.body.save(str(folder / "body"), create_model_card=False)
        save_file(nn.ModuleList(self.outputs.values()).state_dict(), folder / "outputs.safetensors")
        about = {"neighbours": self.neighbours, "licence": self.licence, "backbone": self.backbone}
        (folder / "plain.json").write_text(json.dumps(about))

    @classmethod
    def load(cls, folder: Path) -> "Plain":
        about, weights = (
            json.loads((folder / "plain.json").read_text()),
            load_file(folder / "outputs.safetensors"),
        )
        outputs = {
            name: nn.Linear(*weights[f"{at}.weight"].T.shape) for at, name in enumerate(about["neighbours"])
        }
        nn.ModuleList(outputs.values()).requires_grad_(False).load_state_dict(weights)
        return cls(
            SentenceTransformer(str(folder / "body"), device="cpu", local_files_only=True), outputs, **about
        )

    def write(self, cards: Mapping[str, Card], folder: Path) -> None:
        """`folder/<aspect>/` for each card, with the same model in ONNX inside."""
        graph_of = cache(partial(export_graph, self.body))
        for name, card in cards.items():
            output = self.outputs[name]
            dense = Dense(output.in_features, output.out_features, activation_function=nn.Identity())
            dense.linear.load_state_dict(output.state_dict())
            with atomic_write(folder / name) as draft:
                model = SentenceTransformer(modules=[*self.body, dense, Normalize()], device="cpu")
                model.save(str(draft), create_model_card=False)
                write_onnx(graph_of(output.out_features), self.body, output, card.name, draft / "onnx")
                text = card.plain(self.neighbours[name], self.body.max_seq_length)
                (draft / "README.md").write_text(text, encoding="utf-8")
                reset_modes(draft)
