"""The peers: sentence-transformers fine-tuning, with one model an aspect.

"random" has cosine triplet loss on random triplets. "mined" draws both sides from the anchor's 20 nearest
neighbours and adds in-batch negatives, in the manner of ClusterLLM (Zhang et al. 2023).
"""

from dataclasses import asdict

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import losses
from transformers import get_linear_schedule_with_warmup

from annotator.study.evaluation.splits import LabelledSplit
from trainer.encoders.pretrained import prompt_of
from trainer.supervision.simulated import SimulatedAnnotator
from trainer.triplets import Answer

EPOCHS, MINED_NEIGHBOURS = 6, 20
SETTINGS = {"random": (8, 1e-4), "mined": (32, 5e-5)}
"""The batch size and the rate. Those of "random" are the best of seven settings on CEBaB."""


def run_peer(split: LabelledSplit, aspect: str, backbone: str, method: str, answers: int) -> dict:
    """With no answers it is the untrained backbone. It gets our bfloat16 speed too."""
    torch.manual_seed(0)
    model = SentenceTransformer(backbone, device="cpu")
    prompt, texts = prompt_of(model, backbone), [document.full_text for document in split.corpus.documents]

    def encode(some: list[str]) -> NDArray:
        return (
            model.encode(some, prompt=prompt, normalize_embeddings=True, convert_to_tensor=True)
            .float()
            .numpy()
        )

    with torch.autocast(
        "cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False), cache_enabled=False
    ):
        if answers:
            triplets = _triplets(split, aspect, answers, encode(texts) if method == "mined" else None)
            _fine_tune(model, [[prompt + texts[row] for row in rows] for rows in triplets], method)
        return asdict(split.labels[aspect].retrieval(encode(split.unseen)))


def _triplets(split: LabelledSplit, aspect: str, answers: int, vectors: NDArray | None) -> list[list[int]]:
    """Anchor, nearer and farther row. These losses have no use for both and neither."""
    rng, triplets = np.random.default_rng(0), []
    for _ in range(answers):
        anchor, left, right = rng.choice(len(split.corpus.documents), 3, replace=False)
        if vectors is not None:
            left, right = rng.choice(
                np.argsort(-vectors @ vectors[anchor])[1 : MINED_NEIGHBOURS + 1], 2, False
            )
        answer = SimulatedAnnotator().answer(split.labels[aspect], anchor, left, right, rng)
        if answer in (Answer.LEFT, Answer.RIGHT):
            triplets.append([anchor, left, right] if answer == Answer.LEFT else [anchor, right, left])
    return triplets


def _fine_tune(model: SentenceTransformer, triplets: list[list[str]], method: str) -> None:
    loss = (
        losses.MultipleNegativesRankingLoss(model, scale=20)
        if method == "mined"
        else losses.TripletLoss(model, losses.TripletDistanceMetric.COSINE, 0.5)
    )
    batch, rate = SETTINGS[method]
    optimizer = torch.optim.AdamW(model.parameters(), rate, fused=True)
    steps = EPOCHS * -(-len(triplets) // batch)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    rng = np.random.default_rng(0)
    model.train()
    # Attention dropout rules out the fused kernel on a CPU, which would make the peer needlessly slow.
    for name, module in model.named_modules():
        if name.endswith("attention.self.dropout"):
            module.p = 0.0
    for _ in range(EPOCHS):
        order = rng.permutation(len(triplets))
        for start in range(0, len(order), batch):
            vectors = _embed(model, [text for row in order[start : start + batch] for text in triplets[row]])
            loss.compute_loss_from_embeddings(list(vectors.unflatten(0, (-1, 3)).unbind(1)), None).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()


def _embed(model: SentenceTransformer, texts: list[str]) -> torch.Tensor:
    """Long texts go in groups of like length, to spare padding."""
    order, count = np.argsort([len(text) for text in texts]), min(3, 1 + sum(map(len, texts)) // 8000)
    groups = [model.preprocess([texts[row] for row in rows]) for rows in np.array_split(order, count)]
    return torch.cat([model(group)["sentence_embedding"] for group in groups])[np.argsort(order)].float()
