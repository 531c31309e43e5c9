"""What answering costs in words read, and in people's time."""

from sqlalchemy.orm import Session

from annotator.store.ledger import Screen
from annotator.store.studies import Document

WORDS_A_MINUTE = 240
SECONDS_TO_DECIDE = 3
LONGEST_ANSWER_SECONDS = 600
"""A screen that was open for longer than this was left alone, not read."""


def words_read(session: Session, screen: Screen, last_anchor: int | None, skim: bool = False) -> int:
    """An anchor that the last screen had too is not read again. `skim` reads titles and highlights only."""
    highlights = screen.shown["highlights"] if skim else None
    words = 0
    for position, document_id in enumerate(screen.shown["documents"]):
        document = session.get_one(Document, document_id)
        if position == 0 and document_id == last_anchor:
            continue
        if highlights and highlights[position]:
            spans = [(max(start, len(document.title)), end) for start, end in highlights[position]]
            words += len(document.title.split()) + sum(len(document.text[a:b].split()) for a, b in spans)
        else:
            words += document.words
    return words


def estimated_seconds(words: float, questions: float) -> float:
    return 60 * words / WORDS_A_MINUTE + SECONDS_TO_DECIDE * questions
