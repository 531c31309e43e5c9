"""Texts cut into sentences, and sentences packed into passages that a backbone reads whole."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby, islice, pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

PASSAGE_TOKENS = 124
SENTENCE_TOKENS = 62
SHORTEST_SENTENCE = 3
SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’)]?(?=\s)|[。！？\n]""")


@dataclass
class Passage:
    document: int
    first_sentence: int
    tokens: list[int] = field(default_factory=list)
    sentence_lengths: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """Tokenised texts. Every text has a sentence and a passage, if only an empty one."""

    passages: list[Passage]
    spans: list[tuple[int, int]]
    counts: list[int]

    @property
    def lengths(self) -> list[int]:
        """Of the passages, in tokens."""
        return [len(passage.tokens) for passage in self.passages]

    @cached_property
    def tokens(self) -> NDArray[np.int32]:
        """(T,) every token's id, passage after passage."""
        return np.fromiter(chain.from_iterable(passage.tokens for passage in self.passages), np.int32)

    @cached_property
    def documents(self) -> NDArray[np.int32]:
        """(T,) the text that each token is in."""
        return np.array([passage.document for passage in self.passages], np.int32).repeat(self.lengths)


def read_passages(tokenizer: Tokenizer, texts: Sequence[str], limit: int = PASSAGE_TOKENS) -> Reading:
    reading = Reading([], [], [])
    encodings = tokenizer.encode_batch(list(texts), add_special_tokens=False)
    for document, (text, encoding) in enumerate(zip(texts, encodings, strict=True)):
        tokens, offsets = encoding.ids, encoding.offsets
        sentences = list(_sentences(text, encoding, min(limit, SENTENCE_TOKENS)))
        reading.counts.append(len(sentences))
        for start, end in sentences:
            if start == 0 or len(reading.passages[-1].tokens) + end - start > limit:
                reading.passages.append(Passage(document, len(reading.spans)))
            reading.passages[-1].tokens += tokens[start:end]
            reading.passages[-1].sentence_lengths.append(end - start)
            reading.spans.append((offsets[start][0], offsets[end - 1][1]) if tokens else (0, 0))
    return reading


def _sentences(text: str, encoding: Encoding, longest: int) -> Iterator[tuple[int, int]]:
    """Token ranges. Fragments join a neighbour; a stretch without punctuation is cut into equal parts."""
    token_ends = [end for _, end in encoding.offsets]
    cuts = [0]
    for match in SENTENCE_END.finditer(text):
        cut = bisect_right(token_ends, match.end())
        if cuts[-1] + SHORTEST_SENTENCE <= cut <= len(token_ends) - SHORTEST_SENTENCE:
            cuts.append(cut)
    for start, end in pairwise([*cuts, len(token_ends)]):
        parts = max(1, -((start - end) // longest))
        yield from pairwise(start + (end - start) * part // parts for part in range(parts + 1))


def length_sorted_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices, longest first, in batches of about `budget` tokens with padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


def equal_length_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of about `budget` tokens, each batch of one length."""
    for length, group in groupby(sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__):
        while batch := list(islice(group, max(1, budget // length))):
            yield batch
