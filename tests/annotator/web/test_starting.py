import io
import os

import pytest

from annotator.study.records.studies import find_study, list_studies
from benchmarks.rig import planted

TWO_TEXTS = "ref,question,reply\n" + "".join(
    f"00{n},why is thing {n} so very slow,because part {n} is worn out\n" for n in range(4)
)
ASPECTS = {"aspect": ["colour", ""], "description": ["the paint", ""], "guidelines": ["Ignore\r\nshade.", ""]}


def pending(workspace):
    return list(workspace.settings.home.glob("uploads/*/*"))


def test_a_file_becomes_a_study_after_a_preview_that_lists_what_is_left_out(workspace, admin):
    assert "No studies yet" in admin.visit("/")
    page = admin.upload("my notes.csv", "id,title,text\n007,A,one\n1e5,B,two\nNA,C,three\nx,A,one\ny,,\n")
    assert "3 documents in my notes.csv" in page
    assert page.all("//td[@class='key']") == ["007", "1e5", "NA"]
    assert admin.get(page.target("Download all 2 as CSV")).text.splitlines()[1:] == [
        "5,x,duplicate of row 2 (same text)",
        "6,y,no text",
    ]
    assert list_studies(workspace) == []

    started = admin.submit(page.target("Continue"), {"study": "my notes", **ASPECTS})
    assert "Started with 3 documents; 2 left out" in started
    (aspect,) = find_study(workspace, "my notes").aspects
    assert (aspect.name, aspect.wording.guidelines) == ("colour", "Ignore\nshade.")
    assert pending(workspace) == []
    assert "Upload the file again" in admin.visit(page.path, 404)


def test_an_ambiguous_file_names_the_cause_and_its_columns_can_be_joined(admin):
    page = admin.upload("faq.csv", TWO_TEXTS)
    assert "not clear which column holds the text: 'question', 'reply'. Choose with the Text boxes" in page
    assert "Continue" not in page
    chosen = admin.visit(page.path, text=["question", "reply"], id="ref")
    admin.submit(chosen.target("Continue"), {"study": "faq", **ASPECTS})
    assert "thing 2 so very slow because part 2" in admin.visit("/studies/faq/document", id="002")


def test_a_file_whose_rows_do_not_fit_is_kept_until_a_separator_is_chosen(admin):
    page = admin.upload("a.csv", "said, verbatim\nGood, warm, cheap\nBad, cold, dear\nFine, really, fine\n")
    assert "row 2 has 3 cells" in page and "change the Separator list or the Header list" in page
    chosen = admin.visit(page.path, separator="none", header="1", text="verbatim")
    admin.submit(chosen.target("Continue"), {"study": "said", **ASPECTS})
    assert "Bad, cold, dear" in admin.visit("/studies/said/document", id="2")


@pytest.mark.parametrize(("name", "cause"), [("paper.pdf", "not supported"), ("", "Choose a file")])
def test_a_file_that_cannot_be_read_is_refused_and_not_kept(workspace, admin, name, cause):
    assert cause in admin.upload(name, "words", status=400)
    assert pending(workspace) == []


def test_a_folder_is_read_as_its_text_files(admin):
    names = ["notes/a.txt", "notes/2020/b.md", "notes/photo.png"]
    page = admin.submit("/new", {"folder": [(io.BytesIO(name.encode()), name) for name in names]})
    assert "2 documents in notes.zip 1 left out" in page
    assert page.all("//td[@class='key']") == ["2020/b", "a"]


def test_a_refused_study_keeps_all_that_was_typed(workspace, admin):
    form = admin.upload("a.csv", "text\none\ntwo\nthree\n").target("Continue")
    typed = {"aspect": ["colour", "size"], "description": ["the paint", ""], "guidelines": ["", "In metres."]}
    page = admin.submit(form, {"study": "mine", **typed}, 400)
    assert "'size' needs a description" in page
    assert page.all("//form//input[@name='study' or @name='aspect']/@value")[:3] == ["mine", "colour", "size"]
    assert page.all("//textarea")[:4] == ["the paint", "", "", "In metres."]
    assert list_studies(workspace) == []


def test_a_description_is_tried_on_the_file_before_there_is_a_study(admin, corpus_file):
    url = admin.upload("a.csv", corpus_file.read_text()).path + "/try"
    colour, animal = (
        admin.submit(url, {"description": words})
        for words in ("the paint is red green blue", "we saw an cat dog")
    )
    assert len(colour.all("//p[mark]")) == 10
    for word, own, other in [("paint", colour, animal), ("saw", animal, colour)]:
        marks = f"//mark[contains(., '{word}')]"
        assert len(own.all(marks)) > len(other.all(marks))
    assert "Write a description" in admin.submit(url, {"description": " "}, 400)


def test_added_documents_join_a_study_and_known_ones_are_listed(study, admin):
    content = f"id,text\nnew,A new text.\nagain,{planted.rows()[3]['text']}\n"
    page = admin.upload(
        "more.csv", content, admin.visit("/studies/planted/documents").target("Add documents")
    )
    added = admin.submit(page.target("Add the documents"))
    assert "Added 1 document; 1 left out" in added
    assert "already in the study as d3" in added


def test_a_clash_of_ids_adds_nothing_and_keeps_the_upload(study, admin):
    page = admin.upload("more.csv", "id,text\nnew,A new text.\nd1,Another.\n", "/new?study=planted")
    refused = admin.submit(page.target("Add the documents"), status=400)
    assert "the id 'd1'" in refused
    assert "2 documents in more.csv" in refused
    assert "Documents 150" in admin.visit("/studies/planted/documents")


def test_an_abandoned_upload_is_cleared_by_the_next(workspace, admin):
    admin.upload("old.csv", "text\none\n")
    os.utime(pending(workspace)[0].parent, (0, 0))
    admin.upload("new.csv", "text\none\n")
    assert [path.name for path in pending(workspace)] == ["new.csv"]
