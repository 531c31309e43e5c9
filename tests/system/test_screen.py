"""What annotators see and do, in a real browser on a real Label Studio."""

import re

import pytest
from playwright.sync_api import expect

from annotator.labelstudio import invitations, queue
from annotator.labelstudio.links import annotator_links
from annotator.labelstudio.tasks import labeling_config
from annotator.study.records.gold import mark_gold
from annotator.study.records.studies import (
    NewAspect,
    add_aspect,
    archive_study,
    pause_aspect,
    reword_aspect,
    set_screen,
)

pytestmark = pytest.mark.servers
expect.set_options(timeout=30_000)
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}


@pytest.fixture(autouse=True)
def short_queues(monkeypatch):
    """Every change retires the whole queue, a request for each task."""
    monkeypatch.setattr(queue, "LEAST_OPEN", 3)
    monkeypatch.setattr(queue, "OPEN_PER_ANNOTATOR", 1)


@pytest.fixture
def desk(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        yield context


@pytest.fixture
def phone(browser):
    with browser.new_context(**PHONE) as context:
        yield context


def shown_task(page):
    """Once the editor has settled on one."""
    settled = "(e => e && !e.isLoading && !e.isSubmitting && e.task?.id)(window.dataManager?.lsf?.lsf)"
    return page.wait_for_function(settled).json_value()


def move_on(page, *keys, act=None):
    """Press the keys, and wait for another task."""
    before = shown_task(page)
    for key in keys:
        page.keyboard.press(key)
    if act:
        act()
    page.wait_for_function(f"window.dataManager.lsf.lsf.task?.id !== {before}")
    shown_task(page)


def fits(page, locator):
    box = locator.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= page.viewport_size["width"]


def test_an_open_tab_carries_on_through_every_change_at_one_keystroke_an_answer(scene, desk):
    page, workspace = scene.open_tab(desk), scene.workspace
    rows, screen = page.locator(".aw-row:visible"), page.locator(".aw-screen")

    def change(how, *arguments, keys):
        how(workspace, scene.study, *arguments)
        scene.turn()
        move_on(page, *keys)

    change(set_screen, "all-aspects", True, keys="1")
    expect(rows).to_have_count(2)
    change(set_screen, "all-aspects", False, keys="2e")
    change(add_aspect, NewAspect("size", "how big it is"), keys="4q")
    expect(rows).to_have_count(3)
    move_on(page, "<")
    page.keyboard.press("1")
    expect(page.get_by_text("Press Enter or Update")).to_be_visible()
    move_on(page, "w", "Enter")
    change(pause_aspect, scene.study.aspects[0], True, keys="1qa")
    expect(rows.locator("h4")).to_have_text([re.compile("^animal"), re.compile("^size")])
    change(reword_aspect, scene.study.aspects[1], "the species", "Ignore <b>its</b> age.", keys="1q")
    page.get_by_text("Guidelines").click()
    expect(screen.get_by_text("Ignore <b>its</b> age.")).to_be_visible()
    change(set_screen, "same-anchor", False, keys="1q")
    expect(rows).to_have_count(1)

    change(archive_study, True, keys="3")
    expect(screen).to_contain_text("This study has been archived")
    expect(page.get_by_role("button", name="skip-task")).to_be_hidden()
    archive_study(workspace, scene.study, False)
    scene.turn()
    expect(rows).to_have_count(1)
    assert scene.ledger() == ["left", "both", "neither", "left", "both", *["left"] * 7, "neither"]

    invitations.set_access(workspace, scene.study, scene.ann.email, False)
    shown_task(page)
    page.keyboard.press("1")
    expect(page.get_by_text("This account is in no study now")).to_be_visible()


def test_an_empty_queue_and_a_lost_connection_say_so_and_resume_by_themselves(scene, desk):
    page = scene.open_tab(desk)
    held = shown_task(page)
    for task in scene.tasks():
        if task["id"] != held:
            scene.owner.delete(f"/api/tasks/{task['id']}/")
    page.keyboard.press("4")
    expect(page.get_by_text("Waiting for new questions")).to_be_visible()
    scene.turn()
    expect(page.get_by_text("Waiting for new questions")).to_be_hidden()
    shown_task(page)
    desk.set_offline(True)
    page.keyboard.press("2")
    expect(page.get_by_text("Label Studio does not answer")).to_be_visible()
    with page.expect_response(re.compile("/annotations")):
        desk.set_offline(False)
    scene.turn()
    assert scene.ledger() == ["right", "both"]


def test_going_back_changes_a_skip_and_no_button_leads_out(scene, desk):
    page = scene.open_tab(desk)
    shown_task(page)
    for _ in range(3):
        page.keyboard.press("Enter")
    expect(page.get_by_text("Choose an answer")).to_have_count(1)
    move_on(page, "Control+Space")
    scene.turn()
    move_on(page, "<")
    move_on(page, "4")
    move_on(page, "Control+Space")
    move_on(page, "<")
    with page.expect_response(re.compile("/api/tasks/")):
        page.get_by_text("Cancel skip").click()
    expect(page.get_by_role("button", name="skip-task")).to_be_enabled()
    move_on(page, "2")
    scene.turn()
    assert scene.ledger() == ["skip", "right", "both"]
    assert page.locator("a:visible").all_inner_texts() == ["Log out"]
    assert page.locator(".lsf-menu-header button:visible").all_inner_texts() == ["Instructions"]
    for closed in (f"/projects/{scene.project}/settings/", "/organization/", "/projects/"):
        page.goto(str(scene.ann.http.base_url.join(closed)), wait_until="commit")
        assert page.url.endswith("/data?labeling=1")


def test_a_newcomer_signs_up_practises_answers_and_resets_their_password_on_a_phone(scene, phone, tmp_path):
    task = scene.task()
    scene.ann.annotate(task, answer="left")
    mark_gold(scene.workspace, scene.study, task["data"]["screen"], "left", "Both are <red>.")
    scene.turn()
    assert not scene.task()["data"]["feedback_html"]
    page, email = phone.new_page(), f"phone{scene.project}@example.com"
    page.goto(annotator_links(scene.workspace, scene.study)[0].invitation)
    page.get_by_label("Email").fill(email)
    page.get_by_label("password").fill("correct-horse-9")
    assert all(fits(page, part) for part in page.locator("input:visible, button").all())
    page.screenshot(path=tmp_path / "sign-up.png")
    page.get_by_role("button").tap()

    shown_task(page)
    page.locator(".aw-row label", has_text="Neither").tap()
    expect(page.locator(".aw-verdict:visible")).to_have_text("Not quite: the answer is Left. Both are <red>.")
    page.screenshot(path=tmp_path / "practice.png")
    parts = page.locator(".aw-card, .aw-row label, .lsf-controls button:visible").all()
    assert all(fits(page, part) for part in parts)
    assert min(card.bounding_box()["width"] for card in page.locator(".aw-card").all()) > 350
    move_on(page, act=page.locator("button[name=submit]").tap)
    move_on(page, act=page.locator(".aw-row label", has_text="Right").tap)
    scene.turn()
    assert scene.ledger() == ["left", "right"]

    phone.clear_cookies()
    page.goto(link := invitations.password_link(scene.workspace, scene.study, email))
    for field in page.locator("input[type=password]").all():
        field.fill("another-horse-7")
    page.get_by_role("button").tap()
    shown_task(page)
    page.goto(link)
    expect(page.get_by_text("This link does not work")).to_be_visible()


def test_without_a_fence_a_tab_carries_on_too_and_a_skip_can_be_answered(their_scene, desk, tmp_path):
    scene, page = their_scene, their_scene.open_tab(desk)
    set_screen(scene.workspace, scene.study, "all-aspects", True)
    scene.turn()
    shown_task(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    move_on(page, "Control+Space")
    scene.turn()
    expect(page.locator(".aw-row:visible")).to_have_count(2)
    move_on(page, act=page.locator(".lsf-current-task__history-controls button").first.click)
    page.keyboard.press("4")
    with page.expect_response(re.compile("/api/annotations/")):
        page.keyboard.press("Enter")
    archive_study(scene.workspace, scene.study, True)
    scene.turn()
    assert scene.ledger() == ["skip", "right"]
    page.set_viewport_size(PHONE["viewport"])
    page.reload()
    expect(page.get_by_text("This study has been archived")).to_be_visible()
    archive_study(scene.workspace, scene.study, False)
    scene.turn()
    page.get_by_text("Look again").click()
    expect(page.locator(".aw-row:visible")).to_have_count(2)
    page.screenshot(path=tmp_path / "phone.png")
    assert all(fits(page, part) for part in page.locator(".aw-card, .lsf-controls button:visible").all())


def test_a_tab_that_loaded_a_config_with_swapped_sides_still_shows_each_on_its_own(their_scene, desk):
    swapped = labeling_config().replace("$left", "$@").replace("$right", "$left").replace("$@", "$right")
    their_scene.ann.call("PATCH", f"/api/projects/{their_scene.project}/", json={"label_config": swapped})
    page = their_scene.open_tab(desk)
    assert page.locator(".aw-left").bounding_box()["x"] < page.locator(".aw-right").bounding_box()["x"]
