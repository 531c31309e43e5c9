"""What a study keeps of its removed documents, so that an import does not bring them back unasked."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.corpus import SourceDocument
from annotator.corpus.duplicates import digest, identity_keys, text_key
from annotator.store.enums import DocumentRole
from annotator.store.studies import Document, Study

_UNTITLED = "untitled "


def fingerprints(document: SourceDocument) -> str:
    """One-way hashes, which take the place of its identifiers."""
    return " ".join(map(digest, [*identity_keys(document), _UNTITLED + text_key(document.text)]))


class Removals:
    def __init__(self, session: Session, study: Study) -> None:
        removed = select(Document.key, Document.identifiers).filter_by(
            study_id=study.id, role=DocumentRole.REMOVED
        )
        rows = session.execute(removed).all()
        self.keys = {key for key, _ in rows}
        self._keys_by_fingerprint = {mark: key for key, marks in rows for mark in marks.split()}

    def key_of(self, document: SourceDocument) -> str | None:
        """The id under which it was removed, if it was."""
        return self._find(identity_keys(document)) if self._keys_by_fingerprint else None

    def among(self, texts: Iterable[str]) -> set[str]:
        """Those that are a removed document's text, with or without its title."""
        if not self._keys_by_fingerprint:
            return set()
        return {text for text in texts if self._find([key := text_key(text), _UNTITLED + key])}

    def _find(self, identities: Iterable[str]) -> str | None:
        return next(filter(None, map(self._keys_by_fingerprint.get, map(digest, identities))), None)
