"""Which words an aspect attends to (Jain et al. 2018, Tables 2 and 4)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor

from trainer.encoders.vocabulary import FEWEST_DOCUMENTS
from trainer.inference.features import Features
from trainer.inference.projection import Projection
from trainer.inference.words import WORD


@dataclass(frozen=True)
class GatedWord:
    text: str
    start: int
    """In characters."""
    gate: float


def gated_words(text: str, gates: Tensor) -> list[GatedWord]:
    """`gates` is (words,), and may stop before the text does."""
    found = zip(WORD.finditer(text), gates.tolist(), strict=False)
    return [GatedWord(match.group(), match.start(), gate) for match, gate in found]


def sentence_gates(texts: Sequence[str], features: Features, projection: Projection) -> list[Tensor]:
    """(words,) for each text, from a trunk that gates sentences: each word gets its sentence's gate."""
    counts, found = features.counts.tolist(), []
    by_text = zip(
        texts,
        projection.relevance(features).sigmoid().split(counts),
        features.spans.split(counts),
        strict=True,
    )
    for text, gates, spans in by_text:
        starts = torch.tensor([match.start() for match in WORD.finditer(text)], dtype=torch.long)
        found.append(gates[torch.searchsorted(spans[1:, 0].contiguous(), starts, right=True)])
    return found


def most_gated(documents: Iterable[Sequence[GatedWord]], count: int = 10) -> list[str]:
    """By mean gate over a word's occurrences. Rare words, numbers and punctuation are left out."""
    gates: dict[str, list[float]] = defaultdict(list)
    spread: Counter[str] = Counter()
    for words in documents:
        spread.update({word.text.lower() for word in words})
        for word in words:
            gates[word.text.lower()].append(word.gate)
    common = [word for word in gates if spread[word] >= FEWEST_DOCUMENTS and word[0].isalpha()]
    return sorted(common, key=lambda word: -fmean(gates[word]))[:count]
