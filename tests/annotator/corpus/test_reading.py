import pytest

from annotator.corpus import Skipped, read_corpus, read_texts
from trainer.errors import InputError

REPEATS = """id,title,abstract,DOI,PubMed ID
a,T,Same words,10.1000/X,
b,T,Same   words,,
c,t.,Other words,https://doi.org/10.1000/x,55
d,V,More words,,55
e,,,,
f,Only a title,[No abstract available],,
"""


def test_duplicates_and_empty_rows_are_listed(file):
    corpus = read_corpus(file("a.csv", REPEATS))
    assert [(document.id, document.full_text) for document in corpus.documents] == [
        ("a", "T\nSame words"),
        ("f", "Only a title"),
    ]
    assert corpus.skipped == [
        Skipped(3, "b", "duplicate of row 2 (same text)"),
        Skipped(4, "c", "duplicate of row 2 (same DOI)"),
        Skipped(5, "d", "duplicate of row 2 (same PMID)"),
        Skipped(6, "e", "no text"),
    ]
    assert corpus.title_only == 1


ABSTRACT = "We asked forty adults to walk every day, and measured how long they slept at night."
OTHER = "Schools cut the salt in their meals for a year, and blood pressure fell by a little."


def papers(file, *records):
    rows = "".join(f'{title},"{abstract}",10.1000/one\n' for title, abstract in records)
    return read_corpus(file("a.csv", "title,abstract,doi\n" + rows))


@pytest.mark.parametrize(
    "first",
    [("Walking and sleep", ""), ("WALKING AND SLEEP: a trial", ""), ("Walking and sleep", ABSTRACT[:30])],
)
def test_of_two_copies_of_a_paper_the_fuller_is_kept(file, first):
    corpus = papers(file, first, ("Walking and sleep", ABSTRACT), first)
    assert [document.text for document in corpus.documents] == [ABSTRACT]
    assert [(skipped.row, skipped.reason) for skipped in corpus.skipped] == [
        (2, "duplicate of row 3 (same DOI), which has more text"),
        (4, "duplicate of row 3 (same text)"),
    ]


@pytest.mark.parametrize(
    ("second", "kept"),
    [
        (("Salt at school", OTHER), 2),
        (("Walking and falls", OTHER), 2),
        (("Adults slept", ""), 2),
        (("Gehen und Schlaf", ABSTRACT + " (c) 2020"), 1),
    ],
)
def test_a_shared_doi_makes_a_duplicate_only_if_the_titles_or_abstracts_agree(file, second, kept):
    assert len(papers(file, ("Walking and sleep", ABSTRACT), second).documents) == kept


def test_a_copy_is_found_among_the_many_abstracts_of_a_supplement(file):
    records = [(f"Poster {n}", f"Result {n}") for n in range(3000)]
    corpus = papers(file, *records, ("poster 2999.", ""))
    assert (len(corpus.documents), [skipped.row for skipped in corpus.skipped]) == (3000, [3002])


def test_read_texts_gives_an_entry_for_every_record(file):
    assert [document.id for document in read_texts(file("a.csv", REPEATS))] == list("abcdef")
    assert [document.text for document in read_texts(file("b.csv", 'text\na\n""\na\n'))] == ["a", "", "a"]


def test_without_an_id_column_ids_are_ordinals_of_all_records(file):
    corpus = read_corpus(file("a.csv", "user_id,text\n9,a\n9,\n\n8,b\n"))
    assert (corpus.id_column, [document.id for document in corpus.documents]) == (None, ["1", "3"])


def test_a_repeated_pmid_is_a_duplicate_even_when_it_is_the_id(file):
    corpus = read_corpus(file("a.csv", "PMID,Title\n5,One\n5,One.\n"))
    assert corpus.skipped == [Skipped(3, "5", "duplicate of row 2 (same PMID)")]


def test_given_text_columns_are_joined_and_stay_among_the_fields(file):
    path = file("a.csv", "Ref,Pros,Cons,Stars\nx,Cheap,Slow,3\n")
    [document] = read_corpus(path, ["pros", "CONS"], id_column="ref").documents
    assert (document.id, document.text, *document.fields.values()) == (
        "x",
        "Cheap\nSlow",
        "x",
        "Cheap",
        "Slow",
        "3",
    )


def test_a_title_that_starts_the_text_is_not_repeated(file):
    [document] = read_corpus(file("a.csv", "title,text\nSalt,Salt is old\n")).documents
    assert document.full_text == "Salt is old"


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("n,said,stars\n1,The soup was far too cold,2\n", "said"),
        ("n,said,city\n1,汤太凉了而且服务很慢,北京\n", "said"),
        ("review,reviewText\ngood,The soup was very warm\n", "reviewText"),
        ("Title,Authors,Abstract Note\nA title of some length,Ek A and Bo B,Short\n", "Abstract Note"),
    ],
)
def test_the_text_column_is_guessed_by_name_or_content(file, content, column):
    assert read_corpus(file("a.csv", content)).text_columns == (column,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pros,cons\nIt is very cheap,It is very slow\n", "'pros', 'cons'. Choose with --text-column"),
        ("The soup was cold today\nThe bread was stale too\n", "reads like a text"),
        ("汤太凉了，而且上菜的速度非常慢\n面包也不新鲜了\n", "say so with --header-row 0"),
        ("1,The soup was cold today\n2,The bread was stale too\n3,We liked it a lot\n", "reads like a text"),
        ("id,text\n1,a\n2,b\n1,c\n", "rows 2 and 4 have the same id '1'"),
        ("id,text\n1,a\n,b\n", "row 3 has no id"),
        ("id,text\n", "a header but no records"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(file, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(file("a.csv", content))


def test_an_empty_text_column_is_reported_rather_than_replaced_by_a_label(file):
    corpus = read_corpus(file("a.csv", "id,text,label\n1,,good\n"))
    assert (corpus.documents, corpus.skipped) == ([], [Skipped(2, "1", "no text")])


def test_a_guessed_id_and_title_can_be_switched_off(file):
    path = file("a.csv", "id,title,text\n7,Dr,One visit\n7,Dr,Another visit")
    documents = read_corpus(path, id_column="-", title_column="-").documents
    assert [(d.id, d.full_text) for d in documents] == [("1", "One visit"), ("2", "Another visit")]
