"""A .txt file, which is what PubMed, Web of Science and Excel call exports of different formats."""

import re
from pathlib import Path

from annotator.corpus.decoding import read_text
from annotator.corpus.formats import delimited, medline, ris
from annotator.corpus.table import Table

_FIRST_TAG = re.compile(r"^(PMID-|TY {1,2}-) ", re.MULTILINE)


def read(path: Path) -> Table:
    text = read_text(path)
    if tag := _FIRST_TAG.search(text, 0, 10_000):
        return medline.parse(text) if tag[1] == "PMID-" else ris.parse(text)
    return delimited.parse(text)
