from datetime import timedelta

import pytest

from annotator.installation import health
from annotator.installation.jobs import recent_jobs, request_job, run_job
from annotator.store.operations import Project
from annotator.study.records.studies import find_study
from benchmarks.rig import planted
from trainer.errors import ServiceError

STUDY = "/studies/planted"


@pytest.fixture
def projects(workspace, study):
    """What the bridge leaves in the store once it has reached Label Studio."""
    health.report_health(
        workspace, health.LABEL_STUDIO, url="http://localhost:1", invitation="/join?token=t", fenced=False
    )
    blank = {"marker": "", "config": "<View/>"}
    with workspace.write() as session:
        session.add_all(
            Project(study_id=study.id, aspect_id=a.id, remote_id=a.id, **blank) for a in study.aspects
        )


def landing_link(page, label):
    return page.all(f"//label[span='{label}']/input/@value")[0]


def test_every_page_of_a_study_without_a_model_says_so_or_works(study, admin):
    pages = {url: admin.visit(url) for url in admin.visit(STUDY).all("//nav[@aria-label='Study']/a/@href")}
    assert len(pages) == 17
    assert sum("No model yet" in page for page in pages.values()) == 7
    assert "Nobody has answered yet" in pages[f"{STUDY}/annotators"]


def test_the_overview_shows_each_aspects_judgments_curve_and_advice(trained, admin):
    page = admin.visit(STUDY)
    assert f"Live version{trained.live_version} transformer" in page
    for name, card in zip(planted.ASPECTS, page.all("//div[@id='aspects']/article"), strict=True):
        assert card.startswith(f"{name} 120 judgments")
        assert "Skips 0%" in card
    assert all(page.all("//svg[@class='curve']/polygon/@points"))
    assert len(page.all("//svg[@class='curve']")) == 2


def test_the_health_of_each_service_and_of_learning_is_shown(workspace, study, admin, monkeypatch):
    health.report_health(workspace, health.FAST_WORKER)
    health.report_health(workspace, health.LABEL_STUDIO, "The token was refused.")
    health.report_health(workspace, health.learning_part(study.id), "The disk is full.")
    problems = [note.partition(".")[0] for note in admin.visit(STUDY).all("//div[@id='problems']/p")]
    assert problems == [
        "Label Studio: The token was refused",
        "Heavy worker: Not responding",
        "The disk is full",
    ]
    monkeypatch.setattr(health, "SILENCE", timedelta())
    assert "Fast worker down" in admin.visit("/")


def test_a_failed_job_shows_its_error_and_can_be_retried_and_cancelled(workspace, study, admin):
    def fail(*_):
        raise ServiceError("The backbone could not be loaded.")

    run_job(workspace, request_job(workspace, study, "prepare", documents=150).id, fail)
    page = admin.visit(f"{STUDY}/jobs")
    assert "failed The backbone could not be loaded." in page
    page = admin.submit(page.target("Retry"), at=page.url)
    admin.submit(page.target("Cancel"))
    jobs = [(job.state, job.options) for job in recent_jobs(workspace, study)]
    assert jobs == [("cancelled", {"documents": 150}), ("failed", {"documents": 150})]


def test_a_refresh_leaves_messages_for_the_page_that_shows_them(study, admin):
    admin.post(f"{STUDY}/retrain", data={"csrf_token": admin.token, "depth": "fast"})
    assert "is queued" not in admin.get(STUDY, headers={"X-Requested-With": "Refresh"}).text
    assert "A fast refit is queued" in admin.visit(STUDY)


def test_invitations_can_be_copied_and_say_who_can_read_the_texts(projects, admin):
    assert landing_link(admin.visit(STUDY), "Invitation to animal").startswith(
        "http://localhost:1/join?token=t"
    )
    for url in (STUDY, f"{STUDY}/annotators"):
        assert "own Label Studio, where all annotators can read all its tasks" in admin.visit(url)


def test_a_landing_page_shows_own_progress_and_no_texts_or_other_people(
    workspace, study, projects, admin, stranger
):
    planted.answer_questions(workspace, study, 3, "ann@example.org")
    planted.answer_questions(workspace, study, 4, "bob@example.org")
    admin.submit(f"{STUDY}/aspects", {"aspect": "size", "description": "how big", "guidelines": "In metres."})
    invitation = admin.visit(f"{STUDY}/annotators", invite="Ann@Example.org")

    page = stranger.visit(landing_link(invitation, "Their link"))
    assert page.all("//h2") == ["size needs you most", "colour", "animal"]
    assert "You have given 6 judgments" in page
    assert "In metres." in page
    assert page.target("Answer questions") == "http://localhost:1/projects/1/data?labeling=1"
    assert not any(word in page.source for word in ["bob@", "/studies/", *planted.FILLER])
    assert "ann@" not in stranger.visit(landing_link(invitation, "Link for anyone")).source


def test_a_landing_link_cannot_be_altered_and_can_be_withdrawn(study, admin, stranger):
    page = admin.visit(f"{STUDY}/annotators", invite="ann@example.org")
    personal, shared = (landing_link(page, label) for label in ("Their link", "Link for anyone"))
    stranger.visit(f"{personal.rpartition('.')[0]}.{shared.rpartition('.')[2]}", 404)
    stranger.visit(personal)
    admin.submit(page.target("Withdraw all links"))
    assert "withdrawn" in stranger.visit(personal, 404)
    stranger.visit(landing_link(admin.visit(STUDY), "Landing page"))


def test_a_contrary_annotator_tops_the_disagreements_until_excluded(workspace, trained, admin):
    def contrary(*question):
        truth = planted.true_answer(*question)
        return {"left": "right", "right": "left"}.get(truth, truth)

    planted.answer_questions(workspace, find_study(workspace, "planted"), 25, "cy/1", contrary)
    assert admin.visit(f"{STUDY}/disagreements").all("//article//p/a")[0] == "cy/1"
    review = admin.visit(admin.visit(f"{STUDY}/annotators").target("cy/1"))
    assert "50 judgments" in review
    assert len(review.all("//article")) == 20
    assert len(admin.visit(admin.visit(review.target("Next")).target("Next")).all("//article")) == 10
    disputed = admin.visit(review.target("Where the model disagrees"))
    assert disputed.all("//h3[contains(., 'their answer')]")
    assert not disputed.all("//h3[contains(., 'their answer') and contains(., 'model')]")

    assert "Restore" in admin.submit(review.target("Exclude"), {"excluded": "yes"}, at=review.url)
    assert "cy/1" not in admin.visit(f"{STUDY}/disagreements")


def test_judgments_go_in_once_and_come_out_as_a_file(workspace, study, admin):
    rows = "aspect,anchor,left,right,answer,annotator\ncolour,d1,d2,d3,left,ann\n"
    url = f"{STUDY}/judgments"
    assert "j.csv: Row 3" in admin.upload("j.csv", f"{rows}colour,d1,d2,zz,left,ann\n", url)
    assert "Added 1 judgment;" in admin.upload("j.csv", rows, url)
    assert "Added 0 judgments; 1 already known" in admin.upload("j.csv", rows, url)
    assert ",colour,d1,d2,d3,left,ann," in admin.get(f"{url}.csv").text
    assert not [*workspace.settings.home.glob("uploads/*"), *workspace.settings.home.glob(".download-*")]
