from pathlib import Path

import pytest

from annotator.corpus import read_corpus, write_ris
from annotator.corpus.formats.latex import as_text
from trainer.errors import InputError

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
TY_LATER = """DB  - Demo
TI  - Salt and sleep
AB  - We asked forty adults.
TY  - JOUR
AU  - Ek, Ann
DO  - 10.1000/abc
ER  -

DB  - Demo
TI  - No end line
"""
ERIC = """OWN - ERIC
TI  - Salt and sleep
AU  - Ek, Ann
AB  - We asked
forty adults.
AID - 10.1000/abc [doi]

OWN - ERIC
TI  - No end line
"""
WEB_OF_SCIENCE = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Ek, Ann
   Bo, B
TI Salt and
   sleep
AB We asked
   forty adults.
DI 10.1000/abc
ER

EF
FN Clarivate Analytics Web of Science
VR 1.0
PT J
TI No end line
"""
ENDNOTE = """%0 Journal Article
%A Ek, Ann
%T Salt and sleep
%X We asked
forty adults.
%R 10.1000/abc

%0 Book
%T No end line
"""
BIBTEX = r"""% Saved in May
@string{topic = "Salt and sleep"}
@Article{ek,
  Title = topic,
  author = {Ek, Ann and {Bo and Sons}},
  abstract = "We {asked}
    \emph{forty} adults.",
  doi = {10.1000/abc},
}
@comment{A note}
@book{ek, title = {No end line}, note = {a}, note = {b}}
"""
EXPORTS = {".ris": RIS, ".nbib": MEDLINE, ".ciw": WEB_OF_SCIENCE, ".enw": ENDNOTE, ".bib": BIBTEX}
EXPORTS |= {"-ty-later.ris": TY_LATER, "-eric.nbib": ERIC}


def essentials(corpus):
    return [
        (document.id, document.full_text.split(), set(document.identifiers)) for document in corpus.documents
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("renamed", ["", ".txt", ".ris", ".nbib"])
@pytest.mark.parametrize("name", EXPORTS)
def test_references_are_read_by_their_content_past_stray_and_wrapped_lines(file, name, renamed, newline):
    corpus = read_corpus(file(f"a{name}{renamed}", EXPORTS[name].replace("\n", newline)))
    assert [(document.title, document.text) for document in corpus.documents] == [
        ("Salt and sleep", "We asked forty adults."),
        ("", "No end line"),
    ]
    assert corpus.documents[0].identifiers[0] == "doi:10.1000/abc"
    assert corpus.title_only == 1


@pytest.mark.parametrize("name", EXPORTS)
def test_references_of_every_format_survive_being_written_as_ris(file, tmp_path, name):
    corpus = read_corpus(file(f"a{name}", EXPORTS[name]))
    write_ris(tmp_path / "b.ris", corpus.documents)
    assert essentials(read_corpus(tmp_path / "b.ris")) == essentials(corpus)
    assert "AU  - Ek, A" in (tmp_path / "b.ris").read_text()


@pytest.mark.parametrize(
    ("dash", "wrapped"),
    [
        *(
            ("  - ", line)
            for line in ["HR - adjusted", "AD - a dementia", "ER - positive", "TY - thanks", " T1 - early"]
        ),
        *((" - ", line) for line in ["HR - adjusted", "ER - positive"]),
    ],
)
def test_a_wrapped_line_that_looks_like_a_tag_stays_in_the_abstract(file, dash, wrapped):
    content = f"TY{dash}JOUR\nTI{dash}Salt\nAB{dash}We saw\n{wrapped}\nIt works.\nPY{dash}2020\nER{dash}\n"
    [document] = read_corpus(file("a.ris", content)).documents
    assert (document.text, document.fields["year"]) == (f"We saw {wrapped.strip()} It works.", "2020")


def test_an_abstract_that_was_typed_in_with_other_spacing_is_not_taken_for_the_title(file):
    [document] = read_corpus(file("a.ris", "TY  - JOUR\nTI  - Salt\nAB - It works.\nER  -\n")).documents
    assert (document.title, document.text) == ("Salt", "It works.")


def test_ris_files_that_were_joined_without_a_line_end_keep_their_records(file):
    content = "".join(f"TY  - BOOK\nTI  - {title}\nER  - " for title in "ab")
    assert [d.text for d in read_corpus(file("a.ris", content)).documents] == ["a", "b"]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"M{\"u}ller, Fran\c{c}ois, na\"{\i}ve, {\ss}, \v s", "Müller, François, naïve, ß, š"),
        (r"{DNA} in \textit{E. coli}, {\em in vivo}", "DNA in E. coli, in vivo"),
        (r"50% of R&D, 30\% \& more", "50% of R&D, 30% & more"),
        (r"from $5 to $10, or $5-$10", "from $5 to $10, or $5-$10"),
        (r"$\alpha = 0.05$, $p<.01$, {\textless}5, 1--9", "α = 0.05, p<.01, <5, 1–9"),
        (r"Fig.~2 has ~5 mg", "Fig. 2 has ~5 mg"),
        (r"\unknown{kept} in C:\Users, \frac{a}{b} \frac \LaTeX \input \today",) * 2,
    ],
)
def test_latex_becomes_text_and_loses_no_words(latex, text):
    assert as_text(latex) == text


def test_a_bibtex_entry_keeps_its_links_and_corporate_authors(file):
    content = r"@misc{a, title={A}, url={http://x.org/~a--b\_c}, author={Ek, A. and {Bo and Sons}}}"
    [document] = read_corpus(file("a.bib", content)).documents
    assert (document.fields["urls"], document.fields["authors"]) == (
        "http://x.org/~a--b_c",
        "Ek, A.\nBo and Sons",
    )


@pytest.mark.parametrize("name", ["a.txt", "a.nbib"])
@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (
            "1. J Demo. 2020 Jan;1:1-9.\n\nSalt.\n\nWe asked.\n\nDOI: 10.1/x\nPMID: 10 [Indexed]\n",
            "PubMed.*nbib",
        ),
        ("1: Ek A. Salt and sleep. J Demo. 2020\nJan;1:1-9. PMID: 10.\n", "PubMed.*nbib"),
        ("Scopus\nEXPORT DATE: 1 May 2024\n\nEk A.\nSalt and sleep\n", "Scopus.*RIS"),
        ("Database: Demo\n\n<1>\nTitle\n  Salt and sleep\n", "Ovid.*RIS"),
        ("RT Journal Article\nT1 Salt and sleep\n", "RefWorks.*RIS"),
    ],
    ids=lambda value: value[:9],
)
def test_an_export_for_reading_is_named_with_what_to_export_instead(file, name, content, advice):
    with pytest.raises(InputError, match=advice):
        read_corpus(file(name, content))


@pytest.mark.parametrize(
    "columns",
    [
        ["abstract", "keywords"],
        ["keywords", "authors", "abstract"],
        ["title", "abstract"],
        ["keywords"],
        ["title"],
    ],
)
def test_the_choice_of_text_columns_does_not_change_the_written_ris(file, tmp_path, columns):
    for name, chosen in ("usual.ris", []), ("chosen.ris", columns):
        write_ris(tmp_path / name, read_corpus(file("a.ris", RIS), chosen).documents)
    usual, chosen = (
        sorted((tmp_path / name).read_text().splitlines()) for name in ("usual.ris", "chosen.ris")
    )
    assert chosen == usual


def test_joined_columns_that_have_no_tags_are_written_as_the_abstract(file, tmp_path):
    path = file("a.csv", "title,pros,cons,keywords\nT,Cheap,Slow,van\n")
    write_ris(tmp_path / "b.ris", read_corpus(path, ["pros", "cons", "keywords"]).documents)
    assert {"AB  - Cheap Slow", "KW  - van"} <= set((tmp_path / "b.ris").read_text().splitlines())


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
