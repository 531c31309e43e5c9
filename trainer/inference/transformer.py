"""The default trunk: sentence vectors and LSA from a backbone, and maybe a second one and a deep branch."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from .backbone import Backbone
from .branch import Branch
from .features import Features, learned
from .passages import Reading, equal_length_batches
from .trunk import Trunk

BATCH_TOKENS = {"cpu": 1024, "cuda": 32768}


class TransformerTrunk(Trunk):
    name = "transformer"

    def __init__(
        self, backbone: Backbone, terms: Tensor, lsa: Tensor, second: Backbone | None = None
    ) -> None:
        """`terms` (V,) are token ids, and `lsa` (V, k) their IDF-weighted LSA vectors."""
        super().__init__()
        self.backbone, self.terms, self.lsa, self.second = backbone, terms, lsa, second
        self.branch: Branch | None = None

    def features(self, texts: Sequence[str]) -> Features:
        """A passage is padded by its own length alone, so that even bfloat16 rounds alike in any batch.

        A GPU picks kernels by the size of the batch, so there the caller chooses whether to be `accelerated`.
        """
        with self.accelerated() if self.device.type == "cpu" else nullcontext():
            return self.exact_features(texts)

    @torch.no_grad()
    def exact_features(self, texts: Sequence[str]) -> Features:
        reading = self.backbone.read(texts)
        sentences, blocks = self._run(self.backbone, reading, self.branch)
        frequencies = term_frequencies(reading, self.backbone.tokenizer.get_vocab_size())
        lexical = torch.from_numpy(frequencies[:, self.terms.numpy()] @ self.lsa.numpy())
        blocks["lexical"] = functional.normalize(lexical)
        if self.second:
            blocks["second"] = self._run(self.second, self.second.read(texts), None)[1]["whole"]
        return Features(blocks, sentences, torch.tensor(reading.spans), torch.tensor(reading.counts))

    def _run(
        self, backbone: Backbone, reading: Reading, branch: Branch | None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The sentences' vectors, and the blocks of the whole texts and of the branch."""
        lengths, count = list(map(backbone.width, reading.passages)), len(reading.counts)
        sums = torch.empty(0)
        gated, owners = [], []
        for batch in equal_length_batches(lengths, BATCH_TOKENS.get(self.device.type, 1024)):
            states = backbone(
                [reading.passages[index] for index in batch], len(branch.layers) if branch else 0
            )
            if not len(sums):
                sums = states.tokens.new_zeros(len(reading.spans) + 1, states.tokens.shape[-1])
            sums.index_add_(0, states.sentences.flatten() + 1, states.tokens.flatten(0, 1))
            if branch:
                gated.append(branch(states))
                owners.append(states.documents)

        documents, sums = torch.repeat_interleave(torch.tensor(reading.counts)), sums[1:].cpu()
        blocks = {
            "whole": functional.normalize(sums.new_zeros(count, sums.shape[1]).index_add(0, documents, sums))
        }
        if branch:
            outputs = branch.pool(torch.cat(gated), torch.cat(owners), count).cpu()
            blocks |= dict(zip(map(learned, branch.aspects), outputs.unbind(1), strict=True))
        return functional.normalize(sums), blocks

    def write(self, folder: Path) -> None:
        save_file({"terms": self.terms, "lsa": self.lsa.contiguous()}, folder / "lexical.safetensors")
        config: dict = self.backbone.save(folder / "backbone")
        if self.second:
            config["second"] = self.second.save(folder / "second_backbone")
        if self.branch:
            save_file(self.branch.state_dict(), folder / "branch.safetensors")
            config |= {"depth": len(self.branch.layers), "aspects": self.branch.aspects}
        (folder / "transformer.json").write_text(json.dumps(config))

    @classmethod
    def read(cls, folder: Path) -> Self:
        config = json.loads((folder / "transformer.json").read_text())
        second = Backbone.load(folder / "second_backbone", config["second"]) if "second" in config else None
        lexical = load_file(folder / "lexical.safetensors")
        trunk = cls(Backbone.load(folder / "backbone", config), lexical["terms"], lexical["lsa"], second)
        if "depth" in config:
            weights = load_file(folder / "branch.safetensors")
            width, _, outputs = weights["output"].shape
            trunk.branch = Branch(trunk.backbone, config["depth"], config["aspects"], width, outputs)
            trunk.branch.load_state_dict(weights)
        return trunk


def term_frequencies(reading: Reading, vocabulary: int) -> sparse.csr_array:
    """(N, vocabulary) sublinear counts of each token."""
    tokens = np.concatenate([np.array(passage.tokens, np.int32) for passage in reading.passages])
    documents = np.repeat([p.document for p in reading.passages], [len(p.tokens) for p in reading.passages])
    counts = sparse.csr_array(
        (np.ones(len(tokens), np.float32), (documents.astype(np.int32), tokens)),
        (len(reading.counts), vocabulary),
    )
    counts.data = 1 + np.log(counts.data)
    return counts
