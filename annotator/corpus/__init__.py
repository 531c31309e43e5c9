"""Reading and writing users' files. A format's libraries load only when that format is used."""

from annotator.corpus.documents import Corpus, Skipped, SourceDocument
from annotator.corpus.formats import SUFFIXES, first_rows, read_table
from annotator.corpus.reading import corpus_of, read_corpus, read_texts
from annotator.corpus.ris_writing import write_ris
from annotator.corpus.table import Row, Table
from annotator.corpus.writing import write_rows

__all__ = [
    "SUFFIXES",
    "Corpus",
    "Row",
    "Skipped",
    "SourceDocument",
    "Table",
    "corpus_of",
    "first_rows",
    "read_corpus",
    "read_table",
    "read_texts",
    "write_ris",
    "write_rows",
]
