"""Which words an aspect attends to (Jain et al. 2018, Tables 2 and 4)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from torch import Tensor

from trainer.encoders.vocabulary import FEWEST_DOCUMENTS
from trainer.inference.features import Features
from trainer.inference.projection import Projection
from trainer.inference.words import WORD, split_words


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


def high_gate_spans(words: Sequence[GatedWord]) -> list[tuple[int, int]]:
    """The runs of words whose gates are in the upper half of the text's range, in characters."""
    gates = [word.gate for word in words]
    middle = (min(gates, default=0) + max(gates, default=0)) / 2
    runs = (list(run) for is_high, run in groupby(words, lambda word: word.gate > middle) if is_high)
    return [(run[0].start, run[-1].start + len(run[-1].text)) for run in runs]


def most_gated(texts: Sequence[str], gates: Sequence[Tensor], count: int) -> list[str]:
    """By mean gate over a word's occurrences. Rare words, stop words, numbers and marks are left out."""
    by_word: dict[str, list[float]] = defaultdict(list)
    spread: Counter[str] = Counter()
    for text, own in zip(texts, gates, strict=False):
        words = split_words(text)[: len(own)]
        spread.update(set(words) - ENGLISH_STOP_WORDS)
        for word, gate in zip(words, own.tolist(), strict=False):
            by_word[word].append(gate)
    common = [word for word in by_word if spread[word] >= FEWEST_DOCUMENTS and word[0].isalpha()]
    return sorted(common, key=lambda word: -fmean(by_word[word]))[:count]
