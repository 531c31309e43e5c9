"""Finds the records that are copies of one document."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b

from annotator.corpus.documents import SourceDocument
from annotator.corpus.prose import words

_SHARED_IN_ABSTRACTS, _SHARED_IN_TITLES = 0.8, 0.9
_COMPARED_PER_DOI = 5
"""A supplement's DOI can be on thousands of abstracts. Past these few, only equal titles are matched."""
_FULLER, _FULLER_BY = 1.25, 20


@dataclass(slots=True)
class Original:
    """The copy of a document that is kept."""

    document: SourceDocument


class Duplicates:
    """A text or a PMID names one document. A DOI does so only where the titles or abstracts agree."""

    def __init__(self) -> None:
        self._by_key: dict[str, Original] = {}
        self._by_doi: dict[str, list[Original]] = {}

    def add(self, document: SourceDocument) -> tuple[Original, str]:
        """Its original, and what the two share: "text", "DOI", "PMID", or "" if it is the first."""
        keys = identity_keys(document)
        original, shared = self._find(document, keys) or (Original(document), "")
        for key in keys:
            self._by_key.setdefault(key, original)
        for doi in _dois(document):
            if len(holders := self._by_doi.setdefault(doi, [])) < _COMPARED_PER_DOI:
                holders.append(original)
        return original, shared

    def find(self, document: SourceDocument) -> SourceDocument | None:
        found = self._find(document, identity_keys(document))
        return found[0].document if found else None

    def _find(self, document: SourceDocument, keys: list[str]) -> tuple[Original, str] | None:
        for key in keys:
            if key in self._by_key:
                kind = key.partition(":")[0]
                return self._by_key[key], kind if kind == "text" else kind.upper()
        for doi in _dois(document):
            for holder in self._by_doi.get(doi, ()):
                if _agree(holder.document, document):
                    return holder, "DOI"
        return None


def identity_keys(document: SourceDocument) -> list[str]:
    """Documents that share one of these are the same. The first is that of the text."""
    keys = [text_key(document.full_text)]
    for identifier in document.identifiers:
        is_doi = identifier.startswith("doi:")
        keys.append(f"{identifier} {digest(''.join(words(_title(document))))}" if is_doi else identifier)
    return keys


def text_key(text: str) -> str:
    return f"text:{digest(' '.join(text.split()))}"


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def is_fuller(copy: SourceDocument, other: SourceDocument) -> bool:
    """It has an abstract where the other has none, or one that was cut short."""
    gains_abstract = bool(copy.title) and not other.title and len(copy.full_text) > len(other.full_text)
    return gains_abstract or len(copy.full_text) > _FULLER * len(other.full_text) + _FULLER_BY


def _dois(document: SourceDocument) -> Iterator[str]:
    return (identifier for identifier in document.identifiers if identifier.startswith("doi:"))


def _title(document: SourceDocument) -> str:
    """A record without an abstract has its title as its text."""
    return document.title or document.text


def _agree(one: SourceDocument, other: SourceDocument) -> bool:
    if one.title and other.title:
        return _shared_words(one.text, other.text) >= _SHARED_IN_ABSTRACTS
    pairs = {(_title(one), _title(other)), (one.text, other.text)}
    # Among the many words of an abstract, those of any title on its topic would be found.
    comparable = (pair for pair in pairs if max(map(len, pair)) <= 3 * min(map(len, pair)))
    return any(_shared_words(*pair) >= _SHARED_IN_TITLES for pair in comparable)


def _shared_words(one: str, other: str) -> float:
    """As a share of the shorter, which may lack a subtitle or a copyright line."""
    first, second = set(words(one)), set(words(other))
    return len(first & second) / max(1, min(len(first), len(second)))
