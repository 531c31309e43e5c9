"""What exports call their columns, in the spelling of `normalised`."""

import re


def normalised(column: str) -> str:
    """One spelling for `Review_Text`, `reviewText` and `review text`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[\W_]+", " ", column)
    return " ".join(words.casefold().split())


def _names(names: str) -> tuple[str, ...]:
    return tuple(names.split(", "))


TEXT = _names("text, abstract, abstract note, abstract text, ab")
LIKELY_TEXT = _names(
    "body, content, contents, full text, review, review text, review body, message, comment, comments, "
    "description, summary, document, sentence, passage, paragraph, feedback, response, tweet, post"
)
TITLE = _names("title, article title, document title, title primary, primary title, ti, headline")
ID = _names("id, document id, doc id, docid")
PMID = _names("pmid, pubmed id, pub med id, medline pmid, pm")
DOI = _names("doi, di")
# These serve as the id only where every record has its own.
LIKELY_ID = _names("record id, reference id, uid, uuid, identifier, key, eid, lens id")
AUTHORS = _names("authors, author names, author s, authors primary")
JUDGMENT = _names("question, answer, annotator, aspect, anchor, left, right")

KNOWN = frozenset(TEXT + LIKELY_TEXT + TITLE + ID + PMID + DOI + LIKELY_ID + AUTHORS + JUDGMENT)
