"""What answering costs in words read, and in people's time."""

from sqlalchemy.orm import Session

from annotator.store.ledger import Screen
from annotator.store.studies import Document
from annotator.study.records.excerpts import excerpt_of

WORDS_A_MINUTE = 240
WORDS_A_SENTENCE = 20
SECONDS_TO_DECIDE = 3
LONGEST_ANSWER_SECONDS = 600
"""A screen that was open for longer than this was left alone, not read."""


def words_read(session: Session, screen: Screen, last_anchor: int | None, skim: bool = False) -> int:
    """An anchor that the last screen had too is not read again. `skim` reads excerpts only."""
    highlights = screen.shown["highlights"] if skim else None
    words = 0
    for position, document_id in enumerate(screen.shown["documents"]):
        document = session.get_one(Document, document_id)
        if position == 0 and document_id == last_anchor:
            continue
        words += excerpt_of(document, highlights[position]).words if highlights else document.words
    return words


def excerpt_words(words: float, aspects: int) -> float:
    """About what is shown of a text this long: its title, and two sentences or one for each aspect."""
    return min(words, WORDS_A_SENTENCE * (1 + max(2, aspects)))


def estimated_seconds(words: float, questions: float) -> float:
    return 60 * words / WORDS_A_MINUTE + SECONDS_TO_DECIDE * questions
