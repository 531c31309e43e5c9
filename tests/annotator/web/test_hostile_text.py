"""Whatever users write stays text."""

import csv
import io

import pytest

from annotator.study.records.studies import find_study
from annotator.study.training.preparing import catch_up
from benchmarks.rig import planted

MARKUP = "\"'></textarea></title><img src=x onerror=f()>{{7*7}}"
STUDY = "/studies/odd one"


def hostile_file():
    file = io.StringIO()
    rows = [
        [f"={n}/{MARKUP}", MARKUP, f"=1+1 {MARKUP} {row['text']}", f"{n % 2}{MARKUP}"]
        for n, row in enumerate(planted.rows(24))
    ]
    csv.writer(file).writerows([["id", "title", "text", MARKUP], *rows, [MARKUP, "", "", ""]])
    return file.getvalue()


def assert_inert(page):
    assert not page.all("//img | //@onerror | //@style | //style | //script[not(@src)]"), page.url
    assert all(url.startswith("/static/") for url in page.all("//@src | //link/@href")), page.url


def test_markup_stays_text_on_every_page_and_formulas_in_every_download(workspace, admin):
    preview = admin.upload("a.csv", hostile_file())
    wording = {"aspect": "colour", "description": MARKUP, "guidelines": MARKUP}
    refused = admin.submit(preview.target("Continue"), {"study": MARKUP, "backbone": "", **wording}, 400)
    tried = admin.submit(f"{preview.path}/try", {"description": MARKUP})
    admin.submit(preview.target("Continue"), {"study": "odd one", **wording})
    study = find_study(workspace, "odd one")
    planted.answer_questions(workspace, study, 12, f"={MARKUP}", lambda *_: "left")
    catch_up(workspace, study)

    key = f"=3/{MARKUP}"
    overview, gold = admin.visit(STUDY), f"{STUDY}/gold"
    question = admin.visit(gold).all("//input[@name='question']/@value")[0]
    admin.submit(gold, {"question": question, "answer": "both", "reason": MARKUP})
    marked = admin.visit(gold)
    assert f"practice Both. {MARKUP}" in marked
    admin.submit(marked.target("Unmark"), {"question": question})
    assert "No gold questions yet" in admin.visit(gold)
    showing = [
        marked,
        preview,
        refused,
        tried,
        admin.visit(overview.all("//input[@readonly]/@value")[0]),
        admin.visit(f"{STUDY}/document", id=key),
        admin.visit(f"{STUDY}/document", 404, id=f"no {MARKUP}"),
        admin.visit(f"{STUDY}/search", like=key),
        admin.visit(f"{STUDY}/rank", like=key),
        admin.visit(f"{STUDY}/map", column=MARKUP),
        admin.visit(f"{STUDY}/annotators/review", annotator=f"={MARKUP}"),
        admin.submit(f"{STUDY}/search", {"text": MARKUP}),
        admin.submit(f"{STUDY}/aspects", wording | {"aspect": MARKUP}, 400),
    ]
    for page in showing:
        assert "<img src=x onerror=f()>{{7*7}}" in page, page.url
    for page in showing + [admin.visit(url) for url in overview.all("//nav/a/@href")]:
        assert_inert(page)

    for name in ("ranking.csv", "clusters.csv", "judgments.csv"):
        response = admin.get(f"{STUDY}/{name}", query_string={"like": key})
        cells = [cell for row in csv.reader(io.StringIO(response.text)) for cell in row]
        assert any(cell.startswith("'=") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    "name", ["../../outside.csv", "<img src=x>.csv", "文献" * 200 + ".csv", "..\\.a\0.csv"]
)
def test_a_file_name_is_never_a_path_or_markup(workspace, admin, name):
    page = admin.upload(name, "text\none\ntwo\n")
    assert "2 documents in" in page
    assert_inert(page)
    (stored,) = workspace.settings.home.parent.rglob("*.csv")
    assert stored.parent.parent == workspace.settings.home / "uploads"


def test_a_name_in_any_script_reaches_a_download_header_encoded(admin):
    form = admin.upload("a.csv", "text\none\ntwo\nthree\n").target("Continue")
    admin.submit(form, {"study": "研究 1", "aspect": "色", "description": "色", "guidelines": ""})
    header = admin.get("/studies/研究 1/judgments.csv").headers["Content-Disposition"]
    assert header.isascii()
    assert "%E7%A0%94%E7%A9%B6%201-judgments.csv" in header
