"""Judgments that come as texts: triplets and pairs that were made for another model."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from annotator.corpus.likeness import Likeness
from annotator.store.enums import DocumentRole, Purpose, ScreenKind, Source
from annotator.store.studies import Aspect, Study
from annotator.study.records.claims import Claim, as_claims, held_out_claims, judged_claims
from annotator.study.records.documents import join_pool, note_corpus_change
from annotator.study.records.pairs import PAIR_ANSWERS
from annotator.study.records.recording import Reply, record
from annotator.study.records.screens import Draft, Stream, write_screens
from annotator.study.records.texts import add_texts, known_texts


@dataclass(frozen=True)
class ImportedTexts:
    added: int
    documents: int
    held_out: int
    """Rows that the aspect's test set has, and that must therefore not be learned from."""
    trivial: int
    """Rows that have the same text twice."""


def import_likenesses(
    session: Session, study: Study, aspect: Aspect, rows: Sequence[Likeness], annotator: str
) -> ImportedTexts:
    """What the ledger already says, from anyone, is not added again. So a study's own export adds nothing."""
    texts = [text for row in rows for text in row.texts]
    ids = known_texts(session, study, texts)
    new_ids = add_texts(session, study, (t for t in texts if t not in ids), DocumentRole.POOL, "text:")
    claims = as_claims(rows, ids | new_ids)
    judged, held_out = judged_claims(session, aspect), held_out_claims(session, aspect)
    allowed = [claim for claim in claims if claim not in held_out]
    new = [_question(claim) for claim in dict.fromkeys(allowed) if claim not in judged]
    drafts = [draft for draft, _ in new]
    screens = write_screens(session, study, Stream(ScreenKind.TRIPLET, (aspect,)), drafts)
    replies = [Reply(s.questions[0], annotator, answer) for s, (_, answer) in zip(screens, new, strict=True)]
    join_pool(session, study, {document for draft in drafts for document in draft.documents})
    if new_ids:
        note_corpus_change(session, study)
    return ImportedTexts(
        record(session, replies, Source.FILE),
        len(set(new_ids.values())),
        len(claims) - len(allowed),
        len(rows) - len(claims),
    )


def _question(claim: Claim) -> tuple[Draft, str]:
    anchor, positive, negative = claim
    if not (positive and negative):
        other = positive or negative
        return Draft((anchor, other, other), Purpose.IMPORTED), PAIR_ANSWERS[bool(positive)]
    # With the nearer always on the left, the likelihood would take the answers for a side bias.
    if hash(claim) % 2:
        return Draft((anchor, positive, negative), Purpose.FORCED), "left"
    return Draft((anchor, negative, positive), Purpose.FORCED), "right"
