"""The peer: sentence-transformers fine-tuning with cosine triplet loss, one model an aspect."""

import time
from dataclasses import dataclass

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import TripletDistanceMetric, TripletLoss
from transformers import get_linear_schedule_with_warmup

from annotator.study.evaluation.splits import LabelledSplit
from trainer.encoders.pretrained import prompt_of
from trainer.evaluation.retrieval import retrieval_auc
from trainer.supervision.simulated import SimulatedAnnotator
from trainer.triplets import Answer

BATCH = 8


@dataclass(frozen=True)
class Tuning:
    margin: float
    rate: float
    epochs: int

    def __str__(self) -> str:
        return f"m{self.margin}-r{self.rate}-e{self.epochs}"


def run_peer(
    split: LabelledSplit, aspect: str, backbone: str, answers: int, tuning: Tuning, seed: int = 0
) -> dict:
    """The AUC on the unseen documents, and the seconds of training. It gets our bfloat16 speed too."""
    torch.manual_seed(seed)
    model = SentenceTransformer(backbone, device="cpu")
    prompt = prompt_of(model, backbone)
    with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported(), cache_enabled=False):
        start = time.process_time()
        _fine_tune(model, _random_triplets(split, aspect, answers, prompt, seed), tuning, seed)
        seconds = time.process_time() - start
        classes = split.unseen_classes(aspect)
        texts = [text for text, label in zip(split.unseen, classes, strict=True) if label]
        vectors = model.encode(texts, prompt=prompt, batch_size=16, convert_to_tensor=True).float().numpy()
    return {"auc": retrieval_auc(vectors, [label for label in classes if label]), "seconds": seconds}


def _random_triplets(
    split: LabelledSplit, aspect: str, answers: int, prompt: str, seed: int
) -> list[list[str]]:
    """Anchor, nearer and farther text. Triplet loss has no use for ties."""
    rng, documents = np.random.default_rng(seed), split.corpus.documents
    triplets = []
    for _ in range(answers):
        anchor, left, right = rng.choice(len(documents), 3, replace=False)
        answer = SimulatedAnnotator().answer(split.labels[aspect], anchor, left, right, rng)
        if answer in (Answer.LEFT, Answer.RIGHT):
            rows = (anchor, left, right) if answer == Answer.LEFT else (anchor, right, left)
            triplets.append([prompt + documents[row].full_text for row in rows])
    return triplets


def _fine_tune(model: SentenceTransformer, triplets: list[list[str]], tuning: Tuning, seed: int) -> None:
    loss = TripletLoss(model, TripletDistanceMetric.COSINE, tuning.margin)
    optimizer = torch.optim.AdamW(model.parameters(), tuning.rate, fused=True)
    steps = tuning.epochs * -(-len(triplets) // BATCH)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    rng = np.random.default_rng(seed)
    model.train()
    # Attention dropout rules out the fused kernel on a CPU, which would make the peer needlessly slow.
    for name, module in model.named_modules():
        if name.endswith("attention.self.dropout"):
            module.p = 0.0
    for _ in range(tuning.epochs):
        order = rng.permutation(len(triplets))
        for start in range(0, len(order), BATCH):
            vectors = _embed(model, [text for row in order[start : start + BATCH] for text in triplets[row]])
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
