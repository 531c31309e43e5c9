import io
import zipfile

import pytest

from annotator.installation.jobs import recent_jobs, run_job
from annotator.study.records.studies import find_study, list_studies
from annotator.study.training.refitting import refit
from benchmarks.rig import planted
from trainer.encoders import ENCODERS

STUDY = "/studies/planted"


def requested(workspace, study):
    return [(job.kind, job.options) for job in reversed(recent_jobs(workspace, study))]


def test_retrain_is_deep_by_default_and_takes_any_encoder(workspace, trained, admin):
    encoders = admin.visit(f"{STUDY}/versions").all("//select[@name='encoder']/option")
    assert encoders == list(ENCODERS)
    url = admin.visit(STUDY).target("Retrain")
    for form in [{}, {"encoder": encoders[0]}, {"depth": "fast"}, {"encoder": encoders[-1], "publish": "on"}]:
        admin.submit(url, form)
    assert "no encoder 'magic'" in admin.submit(url, {"encoder": "magic"})
    named = {"encoder": encoders[-1], "publish": True}
    assert requested(workspace, trained) == [("deep", {}), ("refit", {}), ("deep", named)]


@pytest.mark.parametrize(
    ("button", "cause"), [("Retrain", "learns from judgments"), ("Export", "no model yet")]
)
def test_work_that_cannot_succeed_yet_is_refused_on_the_same_page(workspace, study, admin, button, cause):
    page = admin.submit(admin.visit(STUDY).target(button), at=STUDY)
    assert cause in page
    assert page.path == STUDY
    assert requested(workspace, study) == []


def test_a_release_can_be_downloaded_once_it_is_packed(trained, admin, run_jobs):
    assert "Download release" not in admin.submit(f"{STUDY}/export", at=STUDY)
    assert "not been packed" in admin.visit(f"{STUDY}/releases/1/encoders.zip", 404)
    run_jobs()
    archive = zipfile.ZipFile(io.BytesIO(admin.get(admin.visit(STUDY).target("Download release 1")).data))
    assert {name.partition("/")[0] for name in archive.namelist()} == set(planted.ASPECTS)


def test_a_rollback_sticks_until_it_is_lifted(workspace, trained, admin, run_jobs):
    admin.submit(f"{STUDY}/retrain", {"publish": "on"})
    page = admin.submit(admin.visit(f"{STUDY}/versions").target("Roll back"), at=f"{STUDY}/versions")
    planted.answer_questions(workspace, trained, 2)
    assert "Lift the rollback to train" in admin.submit(f"{STUDY}/retrain")
    run_jobs()
    assert "Lift the rollback to train" in admin.visit(f"{STUDY}/jobs")
    refit(workspace, trained)
    assert find_study(workspace, "planted").live_version == trained.live_version - 1

    assert "Rolled back" not in admin.submit(page.target("Lift the rollback"), at=STUDY)
    assert refit(workspace, trained).number == trained.live_version + 1


def test_versions_are_compared_on_the_same_checks(trained, admin):
    page = admin.visit(admin.visit(f"{STUDY}/versions").target("Compare"))
    for aspect in planted.ASPECTS:
        first, second, judgments, overlap, _ = page.all(f"//tr[normalize-space(th)='{aspect}']/td")
        assert first.rpartition("of")[2] == second.rpartition("of")[2]
        assert int(judgments.split()[0]) <= 60 < int(judgments.split()[-1])
        assert 0 < float(overlap) <= 1
    assert "no longer kept" in admin.visit(page.path, 404, first=99, second=1)


def test_aspects_are_added_reworded_and_paused_and_a_refusal_keeps_the_typing(workspace, study, admin):
    url, typed = (
        f"{STUDY}/aspects",
        {"aspect": "colour", "description": "the shade", "guidelines": "Dark or not."},
    )
    refused = admin.submit(url, typed, 409)
    assert "already an aspect" in refused
    assert refused.all("//textarea")[-2:] == ["the shade", "Dark or not."]
    refused = admin.submit(url, typed | {"reword": "yes", "description": ""}, 400)
    assert refused.all("//textarea")[:2] == ["", "Dark or not."]

    admin.submit(url, typed | {"reword": "yes"})
    admin.submit(url, typed | {"aspect": "size"})
    admin.submit(f"{url}/animal/pause", {"paused": "yes"})
    assert [(a.name, a.description, a.paused) for a in find_study(workspace, "planted").aspects] == [
        ("colour", "the shade", False),
        ("animal", planted.ASPECTS["animal"], True),
        ("size", "the shade", False),
    ]
    assert admin.submit(f"{STUDY}/try", {"description": "the paint"}).all("//mark")


def test_a_removed_document_is_gone_from_every_page(trained, admin):
    review = f"{STUDY}/annotators/review?annotator=ann"
    key = admin.visit(review).all("//a[@class='key']")[0]
    page = admin.visit(f"{STUDY}/document", id=key)
    (text,) = page.all("//article/p")
    assert text in admin.visit(f"{STUDY}/map").source
    admin.submit(page.target("Remove"))
    assert text not in admin.visit(f"{STUDY}/map").source
    assert "This document was removed" in admin.visit(review)
    admin.visit(f"{STUDY}/document", 404, id=key)


def test_settings_change_the_screen_and_archive_the_study(workspace, study, admin):
    admin.submit(f"{STUDY}/settings", {"screen": "same-anchor", "highlight": "on"})
    assert "This study is archived" in admin.submit(f"{STUDY}/archive", {"archived": "yes"}, at=STUDY)
    changed = find_study(workspace, "planted")
    assert (changed.screen, changed.highlight, changed.archived) == ("same-anchor", True, True)


def test_a_study_is_deleted_only_by_typing_its_name(workspace, study, admin):
    assert "Nothing was deleted" in admin.submit(f"{STUDY}/delete", {"confirmation": "plant"})
    assert "No studies yet" in admin.submit(f"{STUDY}/delete", {"confirmation": "planted"})
    assert list_studies(workspace) == []


def test_a_retrain_during_a_retrain_queues_no_second_and_an_ended_job_cannot_be_cancelled(
    workspace, trained, admin
):
    admin.submit(f"{STUDY}/retrain")
    (job,) = recent_jobs(workspace, trained)
    run_job(workspace, job.id, lambda *_: admin.submit(f"{STUDY}/retrain").all("//*[@id='messages']")[0])
    assert [(one.state, one.message) for one in recent_jobs(workspace, trained)] == [
        ("done", "A deep retrain is already running, so no second one was queued.")
    ]
    assert "has already ended (done)" in admin.submit(f"{STUDY}/jobs/{job.id}/cancel")
