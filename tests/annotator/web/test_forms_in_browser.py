"""What only a browser shows: drafts, double clicks and narrow screens."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect

from annotator.installation.jobs import request_job
from annotator.study.records.studies import list_studies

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


def test_a_form_that_is_sent_twice_at_once_leads_to_the_study_both_times(admin, corpus_file, served):
    url = served + admin.upload("planted.csv", corpus_file.read_text()).target("Continue")
    form = {"csrf_token": admin.token, "study": "mine", "aspect": "a", "description": "b", "guidelines": ""}
    cookies = {"aspectwise": admin.get_cookie("aspectwise").value}
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda _: requests.post(url, form, cookies=cookies), range(2)))
    assert [reply.url for reply in replies] == [f"{served}/studies/mine"] * 2


def test_no_page_scrolls_sideways_on_a_phone(workspace, trained, page):
    request_job(workspace, trained, "deep")
    page.set_viewport_size({"width": 390, "height": 800})
    for path in [
        "",
        "/versions",
        "/versions/compare?first=1&second=2",
        "/jobs",
        "/clusters",
        "/rank?like=d0",
    ]:
        page.goto(STUDY + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
