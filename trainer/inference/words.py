"""Texts cut into words, and a vocabulary that holds the words' hashes in place of the words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain

import torch
from torch import Tensor

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese go character by character.
WORD = re.compile(rf"[^\W{_UNSPACED}]+(?:['-][^\W{_UNSPACED}]+)*|\S")
UNKNOWN = 0


def split_words(text: str) -> list[str]:
    """In lower case. Each punctuation mark is a word."""
    return list(map(str.lower, WORD.findall(text)))


def hash_words(words: Iterable[str]) -> Tensor:
    digests = (blake2b(word.encode(errors="replace"), digest_size=8).digest() for word in words)
    return torch.tensor([int.from_bytes(digest, "big", signed=True) for digest in digests], dtype=torch.long)


@dataclass(frozen=True)
class Vocabulary:
    hashes: Tensor
    """(V,) rising. A word's id is its place here, counted from 1."""
    longest: int
    """Texts are cut off after this many words."""

    def __len__(self) -> int:
        return len(self.hashes) + 1

    def find(self, hashes: Tensor) -> Tensor:
        places = torch.searchsorted(self.hashes, hashes).clamp_max(len(self.hashes) - 1)
        return torch.where(self.hashes[places] == hashes, places + 1, UNKNOWN)

    def ids(self, texts: Sequence[str]) -> list[Tensor]:
        """Each text's word ids. An empty text reads as one unknown word."""
        rows = [split_words(text)[: self.longest] or [""] for text in texts]
        distinct = list(set(chain.from_iterable(rows)))
        known = dict(zip(distinct, self.find(hash_words(distinct)).tolist(), strict=True))
        return [torch.tensor(list(map(known.__getitem__, row))) for row in rows]
