"""What the papers' two encoders share: word vectors in, a vector and a weight on each word out, by aspect."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from .features import Features, learned
from .passages import length_sorted_batches
from .trunk import Trunk
from .words import Vocabulary

BATCH_WORDS = {"cpu": 4096, "cuda": 131072}


@dataclass(frozen=True)
class Attended:
    """B texts of L words in all, as A aspects read them."""

    vectors: Tensor
    """(B, A, width)"""
    gates: Tensor
    """(L, A) from 0 to 1: how much each word counts, text after text."""
    penalties: Tensor
    """(B,) the encoder's own regulariser, without its coefficient."""


class WordTrunk(Trunk):
    def __init__(self, vocabulary: Vocabulary, word_vectors: Tensor, aspects: list[str]) -> None:
        """`word_vectors` is (len(vocabulary), width)."""
        super().__init__()
        self.vocabulary, self.aspects = vocabulary, aspects
        self.embedding = nn.Embedding.from_pretrained(word_vectors, freeze=False)

    @abstractmethod
    def forward(self, rows: Sequence[Tensor], columns: Sequence[int]) -> Attended:
        """`rows` are each text's word ids, and `columns` the places in `aspects` that are wanted."""

    @torch.no_grad()
    def features(self, texts: Sequence[str]) -> Features:
        rows = self.vocabulary.ids(texts)
        batches, parts = zip(*self._attend(rows), strict=True)
        order = torch.tensor([index for batch in batches for index in batch]).argsort()
        vectors = functional.normalize(torch.cat([part.vectors for part in parts]).cpu()[order], dim=-1)
        starts = torch.tensor([0, *map(len, rows[:-1])], device=self.device).cumsum(0)
        means = functional.embedding_bag(torch.cat(rows).to(self.device), self.embedding.weight, starts)
        blocks = dict(zip(map(learned, self.aspects), vectors.unbind(1), strict=True))
        return Features.of_blocks({"whole": functional.normalize(means.cpu())} | blocks)

    @torch.no_grad()
    def gates(self, texts: Sequence[str]) -> list[Tensor]:
        """(words, aspects) for each text, up to where it is cut off."""
        rows = self.vocabulary.ids(texts)
        found: dict[int, Tensor] = {}
        for batch, attended in self._attend(rows):
            found |= zip(batch, attended.gates.cpu().split([len(rows[at]) for at in batch]), strict=True)
        return [found[index] for index in range(len(texts))]

    def _attend(self, rows: list[Tensor]) -> Iterator[tuple[list[int], Attended]]:
        for batch in length_sorted_batches(list(map(len, rows)), BATCH_WORDS.get(self.device.type, 4096)):
            yield batch, self([rows[index] for index in batch], range(len(self.aspects)))

    def write(self, folder: Path) -> None:
        # Copies, as an LSTM's weights share their memory on a GPU.
        tensors = {name: tensor.cpu().clone() for name, tensor in self.state_dict().items()}
        save_file(tensors | {"hashes": self.vocabulary.hashes}, folder / "weights.safetensors")
        config = {"aspects": self.aspects, "longest": self.vocabulary.longest}
        (folder / "words.json").write_text(json.dumps(config))

    @classmethod
    def read(cls, folder: Path) -> Self:
        config = json.loads((folder / "words.json").read_text())
        weights = load_file(folder / "weights.safetensors")
        vocabulary = Vocabulary(weights.pop("hashes").clone(), config["longest"])
        trunk = cls(vocabulary, weights["embedding.weight"].clone(), config["aspects"])
        trunk.load_state_dict(weights)
        return trunk
