"""A sentence-transformers model, used for the state of each token."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch import Tensor, nn

from .passages import PASSAGE_TOKENS, Passage, Reading, read_passages

LayerCall = tuple[tuple[Any, ...], dict[str, Any]]
WIDTH_STEP = 4


@dataclass(frozen=True)
class States:
    """A batch of B passages, padded to T tokens."""

    tokens: Tensor
    """(B, T, width) the backbone's output."""
    sentences: Tensor
    """(B, T) each token's sentence, numbered as in the `Reading`; -1 for prompt, markers and padding."""
    documents: Tensor
    """(B,)"""
    calls: list[LayerCall]
    """The arguments that each traced layer was given."""


class Backbone(nn.Module):
    def __init__(self, model: SentenceTransformer, prompt: str, licence: str) -> None:
        super().__init__()
        self.model = model.float().eval().requires_grad_(False)
        self.prompt, self.licence = prompt, licence
        self._tracing = threading.Lock()
        source = getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
        self.tokenizer = Tokenizer.from_str(source.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.padding = getattr(model.tokenizer, "pad_token_id", None) or 0
        # Whatever surrounds a one-token text surrounds every passage.
        probe = self.tokenizer.encode(f"{prompt}a", add_special_tokens=self.network is not None)
        position = max(index for index, special in enumerate(probe.special_tokens_mask) if not special)
        self.prefix, self.suffix = probe.ids[:position], probe.ids[position + 1 :]

    def save(self, folder: Path) -> dict[str, str]:
        """Returns what `load` needs besides the folder."""
        self.model.save(str(folder), create_model_card=False)
        return {"prompt": self.prompt, "licence": self.licence}

    @classmethod
    def load(cls, folder: Path, about: dict[str, str]) -> Self:
        model = SentenceTransformer(str(folder), device="cpu", local_files_only=True)
        return cls(model, about["prompt"], about["licence"])

    @property
    def network(self) -> nn.Module | None:
        """None for a model of static embeddings."""
        return getattr(self.model[0], "auto_model", None)

    @property
    def layers(self) -> list[nn.Module]:
        """The transformer layers, lowest first; empty where the model has no plain stack of them."""
        depth = self.network.config.num_hidden_layers if self.network else 0  # type: ignore[union-attr]
        stacks = (found for found in self.model[0].modules() if isinstance(found, nn.ModuleList))
        return next((list(stack) for stack in stacks if len(stack) == depth), [])

    def read(self, texts: Sequence[str]) -> Reading:
        room = (self.model.max_seq_length or 512) - len(self.prefix) - len(self.suffix) - WIDTH_STEP
        return read_passages(self.tokenizer, texts, min(PASSAGE_TOKENS, room))

    def width(self, passage: Passage) -> int:
        """Its length with padding, of which there is always some: without any, another kernel would run."""
        return ((len(self.prefix) + len(passage.tokens) + len(self.suffix)) // WIDTH_STEP + 1) * WIDTH_STEP

    @torch.no_grad()
    def forward(self, passages: Sequence[Passage], traced: int = 0) -> States:
        """Run the passages, and record the calls to the `traced` top layers."""
        device = self.model.device
        shape = len(passages), max(map(self.width, passages))
        padded, sentences, lengths = np.full(shape, self.padding), np.full(shape, -1), []
        for row, passage in enumerate(passages):
            framed = self.prefix + passage.tokens + self.suffix
            padded[row, : len(framed)], start = framed, len(self.prefix)
            lengths.append(max(1, len(framed)))
            for number, length in enumerate(passage.sentence_lengths, passage.first_sentence):
                sentences[row, start : (start := start + length)] = number
        ids = torch.from_numpy(padded).to(device)
        mask = (torch.arange(shape[1]) < torch.tensor(lengths)[:, None]).to(device)
        calls: list[LayerCall] = []
        if self.network is None:
            tokens = self.model[0].embedding.weight[ids]
        else:
            with self._tracing:
                hooks = [
                    layer.register_forward_pre_hook(lambda _, *call: calls.append(call), with_kwargs=True)
                    for layer in (self.layers[-traced:] if traced else [])
                ]
                try:
                    tokens = self.network(input_ids=ids, attention_mask=mask.long())[0]
                finally:
                    for hook in hooks:
                        hook.remove()
        documents = torch.tensor([passage.document for passage in passages], device=device)
        return States(tokens.float(), torch.from_numpy(sentences).to(device), documents, calls)
