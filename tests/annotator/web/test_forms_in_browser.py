"""What only a browser shows: drafts, double clicks and narrow screens."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect

from annotator.installation.jobs import request_job
from annotator.study.questions.serving import next_question, submit_answer
from annotator.study.questions.vetting import vet_annotators
from annotator.study.records.annotators import annotator_named
from annotator.study.records.studies import list_studies
from annotator.study.records.versions import make_release

pytestmark = pytest.mark.servers
STUDY = "/studies/planted"


def test_saving_one_aspect_keeps_what_was_typed_into_the_others(study, page):
    page.goto(f"{STUDY}/aspects")
    for number, typed in enumerate(["the shade", "the beast", "how big"]):
        page.get_by_label("Description").nth(number).fill(typed)
    page.get_by_role("button", name="Save the wording").first.click()
    page.get_by_text("Saved the wording of colour").wait_for()
    for number, typed in enumerate(["the shade", "the beast", "how big"]):
        expect(page.get_by_label("Description").nth(number)).to_have_value(typed)


def test_a_new_study_survives_a_step_back_and_a_double_click(workspace, admin, page, corpus_file):
    page.goto(admin.upload("planted.csv", corpus_file.read_text()).target("Continue"))
    page.get_by_label("Study name").fill("mine")
    page.get_by_role("button", name="Add another aspect").click()
    for number, name in enumerate(["colour", "animal"]):
        page.get_by_label("Aspect name").nth(number).fill(name)
        page.get_by_label("Description").nth(number).fill(f"the {name}")
    page.get_by_role("link", name="Back to the columns").click()
    page.get_by_role("link", name="Continue").click()
    expect(page.get_by_label("Description").last).to_have_value("the animal")

    page.get_by_role("button", name="Start the study").dblclick(delay=20)
    page.get_by_role("heading", name="mine").wait_for()
    assert [[a.name for a in study.aspects] for study in list_studies(workspace)] == [["colour", "animal"]]


def test_the_preview_follows_the_chosen_header_row_and_separator(admin, page):
    content = "id,text\nNr;Said\n" + "".join(f"{n};It was good, I said {n} times\n" for n in range(4))
    page.goto(admin.upload("a.csv", content).path)
    expect(page.get_by_label("Header")).to_contain_text("Guess: row 1")
    page.get_by_label("Header").select_option(label="Row 2: Nr;Said")
    expect(page.get_by_label("Separator")).to_contain_text("Guess: semicolon")
    expect(page.get_by_role("checkbox", name="Said")).to_be_checked()
    expect(page.locator(".excerpt").first).to_have_text("It was good, I said 0 times")
    page.get_by_label("Separator").select_option("none")
    expect(page.locator(".excerpt").first).to_have_text("0;It was good, I said 0 times")


def test_a_form_that_is_sent_twice_at_once_leads_to_the_study_both_times(admin, corpus_file, served):
    url = served + admin.upload("planted.csv", corpus_file.read_text()).target("Continue")
    form = {"csrf_token": admin.token, "study": "mine", "aspect": "a", "description": "b", "guidelines": ""}
    cookies = {"aspectwise": admin.get_cookie("aspectwise").value}
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda _: requests.post(url, form, cookies=cookies), range(2)))
    assert [reply.url for reply in replies] == [f"{served}/studies/mine"] * 2


@pytest.fixture
def guesser(workspace, trained):
    """Someone with a long name, who has been named and excluded for answering too quickly."""
    with workspace.write() as session:
        person = annotator_named(session, "alexandra.konstantinopoulou@research.university.example")
    for _ in range(32):
        question = next_question(workspace, trained, trained.aspects[0], person)
        submit_answer(workspace, trained, question.id, person, "tie", 0.5)
    vet_annotators(workspace, trained)
    return person.name


def test_an_annotators_warning_stays_when_they_are_restored_and_excluded_again(guesser, page):
    page.goto(f"{STUDY}/annotators")
    row = page.get_by_role("row").filter(has_text=guesser)
    for button, then in [("Restore", "Exclude"), ("Exclude", "Restore")]:
        row.get_by_role("button", name=button).click()
        expect(row.get_by_role("button", name=then)).to_be_visible()
        expect(row).to_contain_text("too quickly")
    for path in ["", f"/annotators/review?annotator={guesser}"]:
        page.goto(STUDY + path)
        expect(page.get_by_text("too quickly")).to_be_visible()


def test_no_page_scrolls_sideways_on_a_phone(workspace, trained, guesser, page):
    request_job(workspace, trained, "deep")
    make_release(workspace, trained)
    page.set_viewport_size({"width": 360, "height": 800})
    widths = {}
    for path in [
        *("", "/annotators", f"/annotators/review?annotator={guesser}", "/versions"),
        *("/versions/compare?first=1&second=2", "/jobs", "/clusters", "/rank?like=d0", "/documents"),
    ]:
        page.goto(STUDY + path)
        widths[path] = page.evaluate("document.documentElement.scrollWidth")
    assert widths == dict.fromkeys(widths, 360)
