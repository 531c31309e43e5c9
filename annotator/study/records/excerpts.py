"""What an annotator is shown of a long text at first: its title, and the sentences that were picked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from annotator.store.studies import Document

Highlight = Sequence[int]
"""A sentence's start and end, in characters, and the row of the aspect that it was picked for, if any."""
ENDINGS = ".!?…؟।。！？\"'”’)\n"
"""A very long sentence is read in parts, and a part that ends otherwise is shown as cut."""
LONGEST_SHARE = 0.7
"""An excerpt with more of the text than this would save less than its click costs."""


@dataclass(frozen=True)
class Excerpt:
    title: str
    sentences: list[tuple[str, list[int]]]
    """In reading order, each with its aspects' rows. Empty where the whole text is shown."""
    whole: list[tuple[str, int | None]]
    """The text after the title, in pieces, each with the row in whose colour it is marked."""

    @property
    def words(self) -> int:
        """Before any click."""
        shown = [text for text, _ in self.sentences] or ["".join(text for text, _ in self.whole)]
        return sum(len(text.split()) for text in [self.title, *shown])


def excerpt_of(document: Document, highlights: Sequence[Highlight]) -> Excerpt:
    text = document.text
    at = opening = len(text) - len(text[len(document.title) :].lstrip())
    rows: dict[tuple[int, int], list[int]] = defaultdict(list)
    for start, end, *row in highlights:
        rows[start, end] += row
    sentences: list[tuple[str, list[int]]] = []
    whole: list[tuple[str, int | None]] = []
    for (start, end), picked_for in sorted(rows.items()):
        if end > at:
            sentence = text[max(start, at) : end]
            is_cut = end < len(text) and sentence[-1] not in ENDINGS and text[end] != "\n"
            sentences.append((f"{sentence}…" if is_cut else sentence, picked_for))
            whole += [(text[at : max(start, at)], None), (sentence, min(picked_for, default=None))]
            at = end
    is_short = sum(len(sentence) for sentence, _ in sentences) <= LONGEST_SHARE * (len(text) - opening)
    return Excerpt(document.title, sentences if is_short else [], [*whole, (text[at:], None)])
