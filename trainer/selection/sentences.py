"""The few sentences of a long text that an annotator is shown for each aspect."""

from collections.abc import Sequence
from itertools import pairwise

from trainer.inference.passages import SENTENCE_END

LONGEST_OPENING = 400
"""Characters of one sentence, for a text without punctuation."""


def pick_sentences(
    spans: Sequence[Sequence[int]], relevance: Sequence[Sequence[float]], title_length: int
) -> list[list[int]]:
    """Each as its start, its end and its aspect's row. `relevance` has a row of scores for each aspect.

    A lone aspect gets two sentences. Several get one each, as they also inform each other. A text without a
    title also keeps its first sentence, which mostly does a title's work. Where that one is among the best
    for an aspect, it gets the row, and the sentence that is shown besides gets none.
    """
    first, count = sum(start < title_length for start, _ in spans), 2 if len(relevance) == 1 else 1
    picked = [] if title_length else [list(spans[0])]
    for row, scores in enumerate(relevance):
        ranked = sorted(range(first, len(spans)), key=scores.__getitem__, reverse=True)
        picked += [[*spans[index], row] for index in ranked[:count]]
        if 0 in ranked[:count]:
            picked += [list(spans[index]) for index in ranked[count : count + 1]]
    return picked


def opening_sentences(text: str, title_length: int) -> list[list[int]]:
    """As many as `pick_sentences` shows, for when no model has read the text."""
    ends = [match.end() for match in SENTENCE_END.finditer(text, title_length)]
    spans = [
        (start, end) for start, end in pairwise([title_length, *ends, len(text)]) if text[start:end].strip()
    ]
    return [[start, min(end, start + LONGEST_OPENING)] for start, end in spans[: 2 if title_length else 3]]
