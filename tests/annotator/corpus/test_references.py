from pathlib import Path

import pytest

from annotator.corpus import read_corpus, write_ris

REAL_FILES = Path(__file__).parents[3].parent / "shared/data/files"
REAL_COUNTS = {
    "endnote.ris": (10, 8),
    "scopus.ris": (10, 10),
    "embase.ris": (10, 8),
    "zotero.ris": (10, 8),
    "pubmed.nbib": (50, 46),
    "scopus_bom.csv": (10, 10),
    "embase_excel_semicolon.csv": (10, 8),
    "pubmed_no_abstracts.csv": (10, 0),
    "refworks.tsv": (50, 49),
    "lens.xlsx": (100, 98),
}
needs_real_files = pytest.mark.skipif(not REAL_FILES.is_dir(), reason="the real exports are not present")

RIS = """Provider: a library

1.
TY  - JOUR
T1  - Salt and sleep
AU  - Ek, A.
AU  - Bo, B.
N2  - We asked
forty adults.
KW  - salt
sleep
DO  - https://doi.org/10.1000/ABC
LK  - elsewhere
ER  -
Link to the full text

2.
TY  - BOOK
TI  - No end line
"""
MEDLINE = """
PMID- 123
TI  - Salt and
      sleep
LID - e12 [pii]
LID - 10.1000/abc [doi]
AB  - We asked
      forty adults.
FAU - Ek, Ann
GR  - A grant
DP  - 2020 Mar

Page 2
PMID- 124
BTI - No end line
"""


def essentials(corpus):
    return [
        (document.id, document.full_text.split(), set(document.identifiers)) for document in corpus.documents
    ]


@pytest.mark.parametrize(
    ("name", "content"), [("a.ris", RIS), ("a.txt", RIS), ("a.nbib", MEDLINE), ("a.txt", MEDLINE)]
)
def test_tagged_records_are_read_past_stray_and_wrapped_lines(file, name, content):
    corpus = read_corpus(file(name, content))
    assert [(document.title, document.text) for document in corpus.documents] == [
        ("Salt and sleep", "We asked forty adults."),
        ("", "No end line"),
    ]
    assert corpus.documents[0].identifiers[0] == "doi:10.1000/abc"
    assert corpus.title_only == 1


def test_written_ris_keeps_the_fields_of_a_ris_file(file, tmp_path):
    before = read_corpus(file("a.ris", RIS)).documents
    write_ris(tmp_path / "b.ris", before)
    after = read_corpus(tmp_path / "b.ris").documents
    assert before[0].fields["keywords"] == "salt\nsleep"
    assert [document.fields | {"reference_id": document.id} for document in before] == [
        document.fields for document in after
    ]


def test_written_ris_maps_medline_tags_and_notes_the_rest(file, tmp_path):
    write_ris(tmp_path / "b.ris", read_corpus(file("a.nbib", MEDLINE)).documents)
    lines = set((tmp_path / "b.ris").read_text().splitlines())
    assert {"AU  - Ek, Ann", "PY  - 2020", "DO  - 10.1000/abc", "N1  - medline.GR: A grant"} <= lines
    assert read_corpus(tmp_path / "b.ris").documents[0].identifiers == ("doi:10.1000/abc", "pmid:123")


def test_a_text_that_looks_like_ris_stays_one_record(file, tmp_path):
    corpus = read_corpus(file("a.csv", 'Title,text,Authors,ER\nT,"a\nER  - \nTY  - JOUR",Ek A.; Bo B.,x\n'))
    write_ris(tmp_path / "b.ris", corpus.documents)
    [document] = read_corpus(tmp_path / "b.ris").documents
    assert document.text == "a ER - TY - JOUR"
    assert (document.fields["authors"], document.fields["notes"]) == ("Ek A.\nBo B.", "ER: x")


@needs_real_files
@pytest.mark.parametrize("name", REAL_COUNTS)
def test_real_exports_give_their_record_and_abstract_counts(name):
    corpus = read_corpus(REAL_FILES / name)
    assert (len(corpus.documents), len(corpus.documents) - corpus.title_only) == REAL_COUNTS[name]
    assert corpus.skipped == []


@needs_real_files
@pytest.mark.parametrize("name", REAL_COUNTS)
def test_real_exports_survive_being_written_as_ris(name, tmp_path):
    corpus = read_corpus(REAL_FILES / name)
    write_ris(tmp_path / "a.ris", corpus.documents)
    assert essentials(read_corpus(tmp_path / "a.ris")) == essentials(corpus)
