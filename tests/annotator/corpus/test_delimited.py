import gzip

import pytest

from annotator.corpus import read_corpus, read_table
from trainer.errors import InputError

PLAIN = 'id,text\n007,"Café, warm; ""nice"""\n1e5,"Two\nlines"\nNA,Last one\n'
CELLS = [["007", 'Café, warm; "nice"'], ["1e5", "Two\nlines"], ["NA", "Last one"]]
SEMICOLONS = 'id;text\n007;"Café, warm; ""nice"""\n1e5;"Two\nlines"\nNA;Last one\n'
SPELLINGS = {
    "plain": PLAIN,
    "utf-8 mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "semicolons": SEMICOLONS,
    "tabs": 'id\ttext\n007\tCafé, warm; "nice"\n1e5\t"Two\nlines"\nNA\tLast one',
    "separator hint": "sep=;\n" + SEMICOLONS,
    "title": "My export\n\n" + PLAIN,
    "title as wide as the table": "Reviews, March\n" + PLAIN,
    "title that is a column name": "Comments\n" + PLAIN,
    "blank rows": PLAIN.replace("NA,", "\n,\n  \nNA,"),
    "repeated header": PLAIN.replace("NA,", "\ufeffid,text\nNA,"),
    "space after commas": 'id, text\n007, "Café, warm; ""nice"""\n1e5, "Two\nlines"\nNA, Last one\n',
    "empty last column": 'id,text,\n007,"Café, warm; ""nice""",\n1e5,"Two\nlines",\nNA,Last one,\n',
}


def cells(path):
    return [list(row.cells.values()) for row in read_table(path).rows]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_how_a_table_was_saved_changes_nothing(file, spelling):
    path = file("a.csv", SPELLINGS[spelling])
    assert read_table(path).columns == ("id", "text")
    assert cells(path) == CELLS


def test_a_gzipped_file_reads_the_same(file):
    assert cells(file("a.CSV.gz", gzip.compress(PLAIN.encode()))) == CELLS


def test_rows_are_numbered_by_the_line_they_start_on(file):
    assert [row.number for row in read_table(file("a.csv", "Title\n\n" + PLAIN)).rows] == [4, 5, 7]


@pytest.mark.parametrize("header", ["text", "utterance"])
def test_a_single_column_keeps_its_commas_and_quotations(file, header):
    texts = ["Hello, world", "Good, thanks", '"Great", he said', "One; two, three, four"]
    assert cells(file("a.csv", "\n".join([header, *texts]))) == [[text] for text in texts]


def test_an_unquoted_tsv_cell_may_start_with_a_quotation(file):
    assert cells(file("a.tsv", 'id\ttext\n1\t"Nudge" revisited\n2\tb\n'))[0] == ["1", '"Nudge" revisited']


def test_a_title_above_unfamiliar_names_is_passed_over(file):
    table = read_table(file("a.csv", "Export of May\nref;words;stars\n1;Good, really;5\n2;Bad;1\n"))
    assert table.columns == ("ref", "words", "stars")


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("title", ["Comments", "Feedback;;", "Summary\n\nMade in May"])
@pytest.mark.parametrize(
    ("header", "key"),
    [("Nr;Lokal;Bewertung", "1"), ("Ref;Branch;What the guest said", "R001"), ("Wer; Wo; Was", "Eva")],
)
def test_a_title_that_could_name_a_column_is_not_the_header(file, name, title, header, key):
    texts = [
        "The soup was cold, and we waited long.",
        "Friendly staff and we will be back.",
        "The room was much too loud for us.",
    ]
    corpus = read_corpus(file(name, "\n".join([title, header, *(f"{key};north;{text}" for text in texts)])))
    assert [document.text for document in corpus.documents] == texts


def test_a_header_that_names_only_its_text_column_stays_the_header(file):
    assert read_table(file("a.csv", "text,,\ngood,a,b\nbad,c,d\nfine,e,f\n")).columns[0] == "text"


@pytest.mark.parametrize("header", ["", "text\n", "Reviews of May\nText\n", "utterance\n"])
@pytest.mark.parametrize(
    "texts",
    [
        ["Great", "The soup was cold and we waited a long time", "Very friendly staff, we will come back"],
        [
            "Well, the soup was cold today",
            "Sadly, nobody came to our table",
            "Again, a very loud dining room",
        ],
        ["Title, abstract and keywords were read", "We read them all in full, twice", "Then we wrote it up"],
        [
            "屏幕一直黑屏，但是风扇还在转动，没有任何显示内容",
            "打印机经常卡纸,换了新的纸张以后问题还是存在",
            "路由器每隔十分钟就断网一次，重启以后恢复正常",
        ],
    ],
    ids=["short first", "commas", "familiar word", "chinese"],
)
def test_a_txt_file_holds_a_text_on_each_line(file, header, texts):
    corpus = read_corpus(file("a.txt", header + "\n\n".join(texts)))
    assert [document.text for document in corpus.documents] == texts


def test_lines_keep_their_quotation_marks(file):
    texts = ['"Never again"', 'A 12" pizza', "'=x", "#N/A"]
    assert [d.text for d in read_corpus(file("a.txt", "\n".join(texts))).documents] == texts


@pytest.mark.parametrize(
    "content",
    ["said\tstars\nGood\t5\nBad\t1\n", "said,stars\nGood,5\nBad,1", '{"said": "Good"}\n{"said": "Bad"}'],
)
def test_a_txt_file_may_hold_a_table(file, content):
    assert [d.text for d in read_corpus(file("a.txt", content), ["said"]).documents] == ["Good", "Bad"]


@pytest.mark.parametrize(
    ("content", "choice", "texts"),
    [
        ("id,text\nA note on it\nsaid\nGood, really\n", {"header_row": 3}, ["Good, really"]),
        ('An "odd\ntext\nGood\n', {"header_row": 2}, ["Good"]),
        ("Good\nBad\n", {"header_row": 0}, ["Good", "Bad"]),
        (
            "1;It was good, I say\n2;It was bad, I say\n",
            {"header_row": 0},
            ["It was good, I say", "It was bad, I say"],
        ),
        ("id,text\n1,Good\n", {"separator": "none"}, ["1,Good"]),
        ("What did you like most?\nThe soup\n", {"header_row": 1}, ["The soup"]),
        (
            "a|b,c,d\n1|It was good,warm,and cheap too\n",
            {"separator": "pipe"},
            ["It was good,warm,and cheap too"],
        ),
    ],
)
def test_the_header_row_and_the_separator_can_be_chosen(file, content, choice, texts):
    assert [d.text for d in read_corpus(file("a.csv", content), **choice).documents] == texts


@pytest.mark.parametrize(
    ("name", "choice", "message"),
    [
        ("a.csv", {"header_row": 2}, "row 2 is empty"),
        ("a.csv", {"header_row": -1}, "must be between"),
        ("a.csv", {"separator": "x"}, "one of tab, comma"),
        ("a.jsonl", {"header_row": 1}, "no header row or separator"),
    ],
)
def test_a_choice_that_does_not_fit_the_file_is_refused(file, name, choice, message):
    with pytest.raises(InputError, match=message):
        read_corpus(file(name, "text\n\na\n"), **choice)


def test_a_value_that_is_also_a_column_name_does_not_become_the_header(file):
    table = read_table(file("a.csv", "kind,utterance\ntext,hi there\ntext,bye now\nreview,Is it open?\n"))
    assert (table.columns, len(table.rows)) == (("kind", "utterance"), 3)


def test_unnamed_and_repeated_columns_keep_their_cells(file):
    [row] = read_table(file("a.csv", ",text,tag,tag\n0,a,b,c\n")).rows
    assert row.cells == {"column 1": "0", "text": "a", "tag": "b", "tag (column 4)": "c"}


def test_a_very_long_cell_is_read_whole(file):
    assert cells(file("a.csv", f'id,text\n1,"{"word " * 150_000}"\n')) == [["1", "word " * 150_000]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,a\n2,"open\n3,c\n', "a.csv: row 3 has an unclosed"),
        ('id,text\n1,"open\n2,"b"\n', "row 2 has an unclosed"),
        ('text\nfine\n"open\nmore\n', "row 3 has an unclosed"),
        ("id,text\n1,a, b\n2,c, d\n3,e, f\n", "row 2 has 3 cells, but the header has 2"),
        ("id,text\n1,Café\n".encode("cp1252"), "line 2 is not UTF-8"),
        ("\n\n", "no records"),
    ],
)
def test_a_bad_file_is_refused_with_the_row_and_the_cause(file, content, message):
    with pytest.raises(InputError, match=message):
        read_table(file("a.csv", content))
