"""A study's first trunk: pretrained backbones as they come, and LSA fitted on the corpus."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import ModelCard
from safetensors import SafetensorError
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from trainer import hyperparameters as hp
from trainer.encoders import AND
from trainer.encoders.backbones import find_backbone
from trainer.errors import BackboneError
from trainer.inference.backbone import Backbone
from trainer.inference.transformer import TransformerTrunk, term_frequencies

LSA_TEXTS = 5000
FEWEST_DOCUMENTS = 3
"""A token in fewer documents gets no LSA vector. It would say little, and could give a document away."""


def pretrained_trunk(backbone_name: str, texts: Sequence[str]) -> TransformerTrunk:
    backbone, *second = map(load_backbone, backbone_name.split(AND))
    sample = [text[:20_000] for text in texts[:: -(-len(texts) // LSA_TEXTS)]]
    frequencies = term_frequencies(backbone.read(sample), backbone.tokenizer.get_vocab_size())
    terms = np.flatnonzero((frequencies > 0).sum(0) >= FEWEST_DOCUMENTS)
    lsa = np.zeros((len(terms), hp.LSA_WIDTH), np.float32)
    if len(terms):
        weighting = TfidfTransformer()
        weighted = weighting.fit_transform(frequencies[:, terms])
        axes = randomized_svd(weighted, min(hp.LSA_WIDTH, *weighted.shape), n_iter=4, random_state=0)[2]
        lsa[:, : len(axes)] = weighting.idf_[:, None] * axes.T
    return TransformerTrunk(backbone, torch.from_numpy(terms), torch.from_numpy(lsa), *second)


def load_backbone(name: str) -> Backbone:
    source = find_backbone(name).source
    try:
        model = SentenceTransformer(source, device="cpu")
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise BackboneError(
            f"The backbone {name!r} could not be loaded. If its files are damaged, delete them, so that "
            f"they are downloaded again. ({next(iter(str(error).strip().splitlines()), '')})"
        ) from error
    return Backbone(model, prompt_of(model, name), _licence_of(source))


def _licence_of(name: str) -> str:
    """As the model's card states it; empty if it has no card."""
    try:
        card = ModelCard.load(
            Path(name, "README.md") if Path(name).is_dir() else name, ignore_metadata_errors=True
        )
    except (OSError, ValueError):
        return ""
    return str(card.data.get("license") or "")


def prompt_of(model: SentenceTransformer, name: str) -> str:
    """The model's prompt for comparing like with like. The E5 models need one, but do not declare it."""
    declared = {key.casefold(): prompt for key, prompt in model.prompts.items() if prompt}
    preferred = [(model.default_prompt_name or "").casefold(), "sts", "clustering", "document", "passage"]
    undeclared = "query: " if re.search(r"\be5-(small|base|large)", name) else ""
    return next((declared[key] for key in preferred if key in declared), undeclared)
