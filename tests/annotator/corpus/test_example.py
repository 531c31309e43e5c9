from collections import Counter

from annotator.corpus import read_corpus
from annotator.example import EXAMPLE_ASPECTS, EXAMPLE_FILE


def test_the_example_has_distinct_texts_and_independent_aspects():
    documents = read_corpus(EXAMPLE_FILE).documents
    labels = Counter(tuple(document.fields[aspect] for aspect in EXAMPLE_ASPECTS) for document in documents)
    assert len(labels) == 5 * 4 * 3
    assert set(labels.values()) == {4}
    assert all(15 <= len(document.text.split()) <= 60 for document in documents)
