"""The default trunk: sentence vectors and LSA from a backbone, a second one, and what retrains add."""

import json
from collections.abc import Collection, Sequence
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
from .features import Features, attended, learned
from .passages import Reading, equal_length_batches, length_sorted_batches
from .token_gates import TokenGates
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
        self.token_gates: TokenGates | None = None

    @property
    def gated_backbone(self) -> Backbone:
        """The one whose tokens the token gates weigh."""
        return self.second or self.backbone

    @property
    def rounds_features(self) -> bool:
        return self.device.type == "cpu" and self.has_bfloat16

    def narrowed(self, blocks: Collection[str]) -> Trunk:
        branch = self.branch if any(name.startswith(learned("")) for name in blocks) else None
        gates = self.token_gates if any(name.startswith(attended("")) for name in blocks) else None
        second = self.second if gates or "second" in blocks else None
        trunk = TransformerTrunk(self.backbone, self.terms, self.lsa, second)
        trunk.branch, trunk.token_gates = branch, gates
        return trunk

    def features(self, texts: Sequence[str]) -> Features:
        """A passage is padded by its own length alone, so that even bfloat16 rounds alike in any batch.

        A GPU picks kernels by the size of the batch, so there the caller chooses whether to be `accelerated`.
        """
        with self.accelerated() if self.rounds_features else nullcontext():
            return self.exact_features(texts)

    @torch.no_grad()
    def exact_features(self, texts: Sequence[str]) -> Features:
        reading = self.backbone.read(texts)
        sentences, blocks = self._run(self.backbone, reading)
        frequencies = term_frequencies(reading, self.backbone.tokenizer.get_vocab_size())
        lexical = torch.from_numpy(frequencies[:, self.terms.numpy()] @ self.lsa.numpy())
        blocks["lexical"] = functional.normalize(lexical)
        if self.second:
            own = self._run(self.second, self.second.read(texts))[1]
            blocks |= {"second": own.pop("whole"), **own}
        return Features(blocks, sentences, torch.tensor(reading.spans), torch.tensor(reading.counts))

    def _run(self, backbone: Backbone, reading: Reading) -> tuple[Tensor, dict[str, Tensor]]:
        """The sentences' vectors, and the blocks of whole texts and of what was learned on this backbone."""
        branch = self.branch if backbone is self.backbone else None
        gates = self.token_gates if backbone is self.gated_backbone else None
        lengths, counts = list(map(backbone.width, reading.passages)), torch.tensor(reading.counts)
        sums, cue_logits = torch.empty(0), gates.cue_logits(reading) if gates else ()
        tuned, gated, owners = [], [], []
        # A GPU spends its time on starting batches, and a processor on padding.
        batches = length_sorted_batches if self.device.type == "cuda" else equal_length_batches
        for batch in batches(lengths, BATCH_TOKENS.get(self.device.type, 1024)):
            states = backbone(
                [reading.passages[index] for index in batch], len(branch.layers) if branch else 0
            )
            if not len(sums):
                sums = states.tokens.new_zeros(len(reading.spans) + 1, states.tokens.shape[-1])
            sums.index_add_(0, states.sentences.flatten() + 1, states.tokens.flatten(0, 1))
            owners.append(states.documents)
            tuned += [branch(states)] if branch else []
            gated += [gates(states, [cue_logits[index] for index in batch])] if gates else []

        sums = sums[1:].cpu()
        whole = sums.new_zeros(len(counts), sums.shape[1]).index_add(0, torch.repeat_interleave(counts), sums)
        blocks = {"whole": functional.normalize(whole)}
        for module, parts, name in [(branch, tuned, learned), (gates, gated, attended)]:
            if module:
                outputs = module.pool(torch.cat(parts), torch.cat(owners), len(counts)).cpu()
                blocks |= dict(zip(map(name, module.aspects), outputs.unbind(1), strict=True))
        return functional.normalize(sums), blocks

    def write(self, folder: Path) -> None:
        save_file({"terms": self.terms, "lsa": self.lsa.contiguous()}, folder / "lexical.safetensors")
        config: dict = self.backbone.save(folder / "backbone")
        if self.second:
            config["second"] = self.second.save(folder / "second_backbone")
        if self.branch:
            save_file(self.branch.state_dict(), folder / "branch.safetensors")
            config |= {"depth": len(self.branch.layers), "aspects": self.branch.aspects}
        if self.token_gates:
            save_file(self.token_gates.state_dict(), folder / "token_gates.safetensors")
            config["gated_aspects"] = self.token_gates.aspects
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
        if "gated_aspects" in config:
            gates = load_file(folder / "token_gates.safetensors")
            copies = {name: tensor.clone() for name, tensor in gates.items()}
            trunk.token_gates = TokenGates(config["gated_aspects"], **copies)
        return trunk


def term_frequencies(reading: Reading, vocabulary: int) -> sparse.csr_array:
    """(N, vocabulary) sublinear counts of each token."""
    ones, places = np.ones(len(reading.tokens), np.float32), (reading.documents, reading.tokens)
    counts = sparse.csr_array((ones, places), (len(reading.counts), vocabulary))
    counts.data = 1 + np.log(counts.data)
    return counts
