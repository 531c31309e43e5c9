import gzip

import pytest

from annotator.corpus import read_table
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
