"""Triplets without annotators: from labels (Jain et al. 2018, §3.2) and from aspect summaries (§3.1).

Both yield (anchor, nearer, farther) without repeats, in an order such that any first few are a fair sample.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import TypeVar

from trainer.errors import InputError

BLOCK_PAIRS = 8
"""Triplets are drawn within blocks of this many pairs, so that a training step encodes few documents."""
FRUITLESS_ROUNDS = 20

Item = TypeVar("Item", bound=Hashable)


def label_triplets(classes: Sequence[str | None], seed: int) -> Iterator[tuple[int, int, int]]:
    """The nearer document is of the anchor's class and the farther is not."""
    rng, members = (
        Random(seed),
        _grouped((row, label) for row, label in enumerate(classes) if label is not None),
    )
    if len(members) < 2 or max(map(len, members)) < 2:
        raise InputError("Triplets need two classes, and two documents in one of them.")
    if len(members) > 2 * BLOCK_PAIRS:
        return _without_repeats(lambda: _ring_triplets(members, rng))
    shuffled = (rng.sample(rows, len(rows)) for rows in members)
    pairs = [rows[start : start + 2] for rows in shuffled for start in range(0, len(rows), 2)]
    # Dealing the pairs out gives each block the corpus's mix of classes.
    count = -(-len(pairs) // BLOCK_PAIRS)
    dealt = (
        _grouped((row, classes[row]) for pair in pairs[at::count] for row in pair) for at in range(count)
    )
    blocks = [block for block in dealt if len(block) > 1 and max(map(len, block)) > 1]

    def draw(block: list[list[int]]) -> tuple[int, int, int]:
        own = rng.choice([rows for rows in block if len(rows) > 1])
        anchor, nearer = rng.sample(own, 2)
        return anchor, nearer, rng.choice([row for rows in block if rows is not own for row in rows])

    return _without_repeats(lambda: map(draw, rng.sample(blocks, len(blocks))))


def _ring_triplets(members: list[list[int]], rng: Random) -> list[tuple[int, int, int]]:
    """Each document with the next in a ring through its class, so that one round ties each class together.

    Among many classes a block has only one pair of each, and would never tell that two pairs are alike.
    """
    triplets = []
    for own, rows in enumerate(members):
        ring = rng.sample(rows, len(rows))
        for anchor, nearer in pairwise([*ring, ring[0]] if len(ring) > 1 else []):
            other = members[(own + rng.randrange(1, len(members))) % len(members)]
            triplets.append((anchor, nearer, rng.choice(other)))
    return rng.sample(triplets, len(triplets))


def summary_triplets(
    summaries: Mapping[str, Sequence[str]], aspect: str, groups: Sequence[str], seed: int
) -> Iterator[tuple[int, str, str]]:
    """§3.1: (s₁'s text, s₁′'s summary of the aspect, [s₂'s summary of it | s₁′'s summaries of the others]).

    `summaries` holds, by aspect, one for each document; it and a group are empty where there is none. s₁′ is
    another document of s₁'s group, or s₁ itself if it is alone, and s₂ is of another group.

    Each is followed by the same with s₂'s summary alone, which is not in the paper. Otherwise the farther
    text is always the one that touches on other aspects, and a model can get by without reading the anchor.
    """
    rng, own = Random(seed), summaries[aspect]
    members = _grouped((row, groups[row] or row) for row in range(len(own)) if own[row])
    if len(members) < 2 or len(set(own) - {""}) < 2:
        raise InputError("Triplets need different summaries, of documents in at least two groups.")
    anchors = [(row, group) for group, rows in enumerate(members) for row in rows]

    def one_round() -> Iterator[tuple[int, str, str]]:
        for anchor, group in rng.sample(anchors, len(anchors)):
            peer = rng.choice([row for row in members[group] if row != anchor] or [anchor])
            stranger = rng.choice(members[(group + rng.randrange(1, len(members))) % len(members)])
            rest = (summaries[other][peer] for other in summaries if other != aspect)
            if own[stranger] not in (own[peer], own[anchor]):
                yield anchor, own[peer], "\n".join(filter(None, [own[stranger], *rest]))
                yield anchor, own[peer], own[stranger]

    return _without_repeats(one_round)


def _grouped(labelled: Iterable[tuple[int, Hashable]]) -> list[list[int]]:
    members = defaultdict(list)
    for row, label in labelled:
        members[label].append(row)
    return list(members.values())


def _without_repeats(one_round: Callable[[], Iterable[Item]]) -> Iterator[Item]:
    seen: set[Item] = set()
    fruitless = 0
    while fruitless < FRUITLESS_ROUNDS:
        fruitless += 1
        for item in one_round():
            if item not in seen:
                seen.add(item)
                fruitless = 0
                yield item
