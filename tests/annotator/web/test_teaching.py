"""Corrections, groups and test sets. The first three tests use them as an admin would, in Chromium."""

import csv
import json

import pytest
from playwright.sync_api import expect

from annotator.corpus import read_corpus
from annotator.installation.job_handlers import request_due_jobs
from annotator.study.exchange.backups import back_up, restore
from annotator.study.explore.search import Query, search
from annotator.study.models.vectors import encode
from annotator.study.progress.status import study_status
from annotator.study.records.documents import add_documents
from annotator.study.records.studies import find_study
from annotator.study.records.versions import require_live_version
from annotator.study.training.preparing import catch_up
from annotator.study.training.retraining import retrain
from benchmarks.rig import planted
from tests.running import run

STUDY = "/studies/planted"
TYPED = "The paint is blue blue.\nWe saw an cat cat."
COLOURS = {row["id"]: row["colour"] for row in planted.rows()}

pytestmark = pytest.mark.usefixtures("trained")


def hits(workspace, count=150, name="planted", **query):
    study = find_study(workspace, name)
    found = search(
        workspace, study, require_live_version(workspace, study), Query({"colour": 1}, **query), count
    )
    return [match.document.key for match in found]


def groups(admin):
    return {row["id"]: row for row in csv.DictReader(admin.get(f"{STUDY}/clusters.csv").text.splitlines())}


@pytest.mark.servers
def test_hits_are_corrected_in_search_and_rank_and_nothing_typed_is_lost(workspace, page):
    page.goto(f"{STUDY}/search")
    page.get_by_label("Any text").fill(TYPED)
    page.get_by_role("button", name="Search").click()
    column = page.locator("section", has=page.get_by_role("heading", name="colour", exact=True))
    column.wait_for()
    first, *_, last = column.locator("li a.key").all_inner_texts()
    column.get_by_role("button", name="Alike", exact=True).last.click()
    expect(column.locator("li a.key").first).to_have_text(last)
    column.get_by_role("button", name="Not alike").nth(1).click()
    expect(column.locator(".rejected a.key")).to_have_text(first)
    assert hits(workspace, text=TYPED)[::149] == [last, first]
    column.locator(".rejected").get_by_role("button", name="Not alike").click()
    expect(column.locator("li a.key").nth(1)).to_have_text(first)

    page.goto(f"{STUDY}/rank?like=d0")
    page.get_by_label("animal", exact=False).first.select_option("0")
    page.get_by_role("button", name="Like", exact=True).first.click()
    expect(page.locator(".picked")).to_have_count(2)
    expect(page.locator(".picked").first).to_contain_text("The paint is")
    expect(page.locator("[name='weight.animal']")).to_have_value("0")
    last = page.locator("td a.key").last.inner_text()
    page.get_by_role("button", name="Alike", exact=True).last.click()
    expect(page.locator("td a.key").first).to_have_text(last)


@pytest.mark.servers
def test_groups_are_named_merged_and_kept_and_the_map_shows_the_same(page):
    page.goto(f"{STUDY}/clusters")
    page.get_by_label("How many").fill("5")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("article")).to_have_count(5)
    page.get_by_role("link", name="Map", exact=True).click()
    expect(page.locator("#legend li")).to_have_count(5)

    page.get_by_role("link", name="Clusters").click()
    page.get_by_label("The name of group 2").fill("<warm>")
    for number in (2, 4):
        page.get_by_label(f"Cluster {number}").check()
    page.get_by_role("button", name="Merge the ticked ones").click()
    expect(page.locator("article h2")).to_have_text([f"Group {number}" for number in (1, 2, 3, 5)])
    page.get_by_role("link", name="Show on the map").click()
    expect(page.locator("#legend li")).to_contain_text(["1:", "2: <warm>", "3:", "5:"])
    page.get_by_role("link", name="Clusters").click()
    page.get_by_role("button", name="Undo the merge").click()
    expect(page.locator("article")).to_have_count(5)


@pytest.mark.servers
def test_the_overview_shows_the_gain_a_test_set_and_imported_texts(
    workspace, trained, page, run_jobs, tmp_path
):
    page.goto(f"{STUDY}/test-set")
    page.get_by_role("button", name="Use this column").click()
    page.get_by_text("The test set has 150 rows").wait_for()
    request_due_jobs(workspace, trained)
    run_jobs()
    expect(page.locator("tr", has_text="live")).to_contain_text("%", timeout=30_000)

    page.get_by_role("link", name="Annotators").click()
    (path := tmp_path / "mine.csv").write_text("anchor,positive,negative\nA red one.,Red too.,Blue.\n")
    page.get_by_label("File of judgments").set_input_files(path)
    page.get_by_label("Texts are alike in").select_option("colour")
    page.get_by_role("button", name="Import").click()
    page.get_by_text("Added 1 judgment and 3 new documents").wait_for()

    page.get_by_role("link", name="Overview").click()
    card, gain = page.locator("#aspects article").first, study_status(workspace, trained).aspects[0].gain
    expect(card).to_contain_text(gain.headline)
    expect(card).to_contain_text("Ten nearest neighbours with the same label")
    expect(card.locator("svg polyline")).to_be_visible()
    expect(page.locator("#examples .example")).to_have_count(3)


def test_corrections_through_the_api_survive_retrains_and_files_but_leave_releases(
    workspace, trained, app, tmp_path
):
    client, api = app.test_client(), "/api/v1/studies/planted"
    headers = {"Authorization": f"Bearer {run('token', '--admin').strip()}"}
    run("release", "planted")
    before = hits(workspace, text=TYPED)

    def put(key, alike):
        body = {"text": TYPED, "id": key, "alike": alike}
        return client.put(f"{api}/aspects/colour/corrections", json=body, headers=headers).status_code

    def found(**options):
        body = {"weights": {"colour": 1}, "text": TYPED, "count": 1} | options
        return [
            (m["id"], m["alike"])
            for m in client.post(f"{api}/search", json=body, headers=headers).json["matches"]
        ]

    assert [put(before[-1], True), put(before[0], True), put(before[0], False), put("x", True)] == [
        204
    ] * 3 + [404]
    assert (found(), found(release=1)) == ([(before[-1], True)], [(before[0], None)])
    retrain(workspace, find_study(workspace, "planted"), deep=True, publish=True)
    assert hits(workspace, text=TYPED)[::149] == [before[-1], before[0]]
    assert study_status(workspace, trained).documents == 150

    run("judgments", "export", "planted", path := tmp_path / "all.csv")
    run(
        "new",
        "other",
        planted.write_corpus(tmp_path / "c.csv"),
        "--aspect",
        "colour: a",
        "--aspect",
        "animal: b",
    )
    run("judgments", "import", "other", path)
    assert (
        json.loads(run("similar", "other", "--aspect", "colour", "--text", TYPED, "--json"))[0]["id"]
        == before[-1]
    )


def test_unliking_a_near_miss_keeps_the_relevant_documents_on_top(workspace):
    study, rows = find_study(workspace, "planted"), {row["id"]: row for row in planted.rows()}
    liked = [key for key, row in rows.items() if (row["colour"], row["animal"]) == ("red", "cat")][:3]
    miss = next(key for key, row in rows.items() if (row["colour"], row["animal"]) == ("red", "dog"))
    query = Query({"colour": 1}, liked, [miss])
    found = search(workspace, study, require_live_version(workspace, study), query, 17)
    assert {COLOURS[match.document.key] for match in found} == {"red"}


def test_kept_groups_outlast_learning_take_new_documents_and_teach_by_a_merge(
    workspace, trained, admin, tmp_path
):
    page = admin.visit(f"{STUDY}/clusters", count=3)
    numbers = dict(zip(page.all("//ul[@class='words']/li[1]"), "123", strict=True))
    form = {f"name.{numbers['blue']}": "cold", "merge": "yes", "ticked": [numbers["red"], numbers["green"]]}

    def likeness():
        study = find_study(workspace, "planted")
        texts = [next(row["text"] for row in planted.rows() if row["colour"] == c) for c in ("red", "green")]
        red, green = encode(workspace, study, catch_up(workspace, study), texts)["colour"]
        return red @ green

    apart = likeness()
    admin.submit(page.all("//form[.//article]/@action")[0], form)
    kept = {key: row["group"] for key, row in groups(admin).items()}
    assert len(set(kept.values())) == 2
    assert likeness() > apart + 0.02

    add_documents(
        workspace,
        trained,
        read_corpus(planted.write_corpus(tmp_path / "n.csv", count=30, seed=9, prefix="n")),
    )
    catch_up(workspace, find_study(workspace, "planted"))
    later = groups(admin)
    assert {key: later[key]["group"] for key in kept} == kept
    assert all(
        (row["group name"] == "cold") == (row["colour"] == "blue")
        for key, row in later.items()
        if key not in kept
    )


def test_a_restored_study_reads_its_documents_to_compare_another_trunk(
    workspace, trained, admin, run_jobs, tmp_path
):
    tuned = retrain(workspace, trained, deep=True, publish=True).version
    back_up(workspace, trained, tmp_path / "b.zip")
    catch_up(workspace, restore(workspace, tmp_path / "b.zip", "copy"))
    url, pair = "/studies/copy/versions/compare", {"first": 1, "second": tuned}
    admin.submit(admin.visit(url, 409, **pair).target("Read the documents with version 1"))
    run_jobs()
    assert "Version 1 agrees with checks" in admin.visit(url, **pair)


def test_an_archived_study_gives_no_advice_and_no_invitations(admin):
    page = admin.submit(f"{STUDY}/archive", {"archived": "yes"}, at=STUDY)
    assert "not asking" in page
    assert "/annotate/" not in page.source
