import csv
import json
import re

import pytest
import rispy
from click.testing import CliRunner

from annotator.cli import main
from annotator.installation.health import HEAVY_WORKER, report_health
from annotator.study.explore import samples
from annotator.study.records.studies import NewAspect, add_aspect
from annotator.study.training.refitting import refit
from annotator.study.training.retraining import retrain
from benchmarks.rig import planted
from tests.running import run
from trainer.encoders import hinge

STUDY = "/studies/planted"
ROWS = {row["id"]: row for row in planted.rows()}
EXAMPLE = ROWS["d0"]

pytestmark = pytest.mark.usefixtures("trained")


def found(page, heading, column):
    return {ROWS[key][column] for key in page.all(f"//section[h2='{heading}']//a")}


def table(response):
    assert response.status_code == 200
    return list(csv.DictReader(response.text.splitlines()))


def test_search_shows_each_aspects_neighbours_and_a_mix(admin):
    page = admin.visit(f"{STUDY}/search", like="d0", **{"weight.colour": 1, "weight.animal": -1})
    for aspect in planted.ASPECTS:
        assert found(page, aspect, aspect) == {EXAMPLE[aspect]}
    assert found(page, "same colour, different animal", "colour") == {EXAMPLE["colour"]}
    assert EXAMPLE["animal"] not in found(page, "same colour, different animal", "animal")


def test_search_takes_free_text_and_keeps_it_after_an_error(admin):
    text = "The paint is blue blue. We saw an cat cat."
    page = admin.submit(f"{STUDY}/search", {"text": text})
    assert (found(page, "colour", "colour"), found(page, "animal", "animal")) == ({"blue"}, {"cat"})
    page = admin.submit(f"{STUDY}/search", {"text": text, "like": "nothing"}, 404)
    assert "no document with the id 'nothing'" in page
    assert page.all("//textarea") == [text]


def test_a_ranking_is_refined_by_examples_and_downloads_whole_with_its_fields(admin):
    page = admin.visit(f"{STUDY}/rank", like="d0", **{"weight.animal": 0})
    best = page.all("//td//a[@class='key']")[0]
    page = admin.submit(page.path, {"like": ["d0", best], "weight.animal": 0})
    assert page.all("//textarea") == [f"d0 {best}", ""]
    rows = table(admin.get(page.target("Download CSV")))
    assert sorted(row["id"] for row in rows) == sorted(ROWS)
    assert {row["colour"] for row in rows[:30]} == {EXAMPLE["colour"]}
    references = rispy.loads(admin.get(page.target("Download RIS")).text)
    assert [reference["id"] for reference in references] == [row["id"] for row in rows]


def test_no_download_leaves_out_documents_that_are_still_to_be_read(admin, workspace, trained):
    from annotator.study.training.preparing import catch_up

    page = admin.upload("more.csv", "id,text\nnew,A new text.\n", "/new?study=planted")
    admin.submit(page.target("Add the documents"))
    assert "not to be found yet: 1 document." in admin.visit(f"{STUDY}/rank", like="d0")
    for name in ("ranking.csv", "clusters.csv"):
        assert "has not read 1 of the documents" in admin.visit(f"{STUDY}/{name}", 409, like="d0")
    catch_up(workspace, trained)
    assert len(table(admin.get(f"{STUDY}/ranking.csv?like=d0"))) == 151


@pytest.mark.parametrize("sampled", [150, 90])
def test_clusters_find_the_planted_classes_and_label_every_document(admin, monkeypatch, sampled):
    monkeypatch.setattr(samples, "SAMPLE_DOCUMENTS", sampled)
    page = admin.visit(f"{STUDY}/clusters", aspect="colour")
    assert sorted(page.all("//ul[@class='words']/li[1]")) == sorted(planted.CLASSES["colour"])
    assert ("Sizes are estimated from 90" in page) == (sampled == 90)
    rows = table(admin.get(page.target("Download with a group column")))
    assert [row["id"] for row in rows] == list(ROWS)
    assert sum(row["group words"].startswith(row["colour"]) for row in rows) >= 145


def test_the_number_of_clusters_can_be_chosen_within_bounds(admin):
    assert len(admin.visit(f"{STUDY}/clusters", count=5).all("//article")) == 5
    assert "from 2 to 40" in admin.visit(f"{STUDY}/clusters", 400, count=-3)


def test_highlights_and_top_words_follow_the_aspect(admin):
    page = admin.visit(f"{STUDY}/highlights", aspect="animal")
    assert set(page.all("(//ul[@class='words'])[1]/li")[:2]) == {"cat", "dog"}
    assert len(page.all("//mark[contains(., 'We saw')]")) > 2 * len(page.all("//mark[contains(., 'paint')]"))


def test_an_encoder_that_gates_words_highlights_them(workspace, trained, admin, monkeypatch):
    monkeypatch.setattr(hinge, "FEWEST_STEPS", 12)
    retrain(workspace, trained, encoder_name="gated-cnn", publish=True)
    page = admin.visit(f"{STUDY}/highlights", aspect="animal")
    assert "The words that weigh most" in page
    assert len(page.all("//p[mark]")) == 20
    assert "cat" in page.all("//ul[@class='words']/li")
    assert "No more documents" in admin.visit(f"{STUDY}/highlights", aspect="animal", start=5000)
    admin.submit(f"{STUDY}/aspects", {"aspect": "size", "description": "how big", "guidelines": ""})
    refit(workspace, trained)
    assert "no gate for this aspect" in admin.visit(f"{STUDY}/highlights", aspect="size")


def test_the_map_puts_alike_documents_together_and_is_coloured_by_any_column(admin):
    page = admin.visit(f"{STUDY}/map", aspect="colour", column="colour")
    assert page.all("//ul[@id='legend']/li") == ["blue", "green", "red"]
    places = [complex(*map(float, path[1:-2].split())) for path in page.all("//path/@d")]
    dots = list(zip(places, page.all("//path/@class"), strict=True))
    nearest = [sorted(dots, key=lambda other: abs(other[0] - place))[1][1] for place in places]
    assert sum(near == colour for near, (_, colour) in zip(nearest, dots, strict=True)) >= 145
    assert "no column 'size'" in admin.visit(f"{STUDY}/map", 404, column="size")


def test_the_cross_aspect_matrix_is_strongest_on_its_diagonal(admin):
    page = admin.visit(f"{STUDY}/cross-aspect")
    own_colour, other_animal, other_colour, own_animal = map(float, page.all("(//table)[3]//td"))
    assert min(own_colour, own_animal) > 0.95
    assert max(other_colour, other_animal) < 0.8
    assert page.all("(//table)[2]//td")[::3] == ["1.00", "1.00"]


def test_an_aspect_that_the_live_version_lacks_is_explained(admin):
    admin.submit(f"{STUDY}/aspects", {"aspect": "size", "description": "how big", "guidelines": ""})
    assert "is older than the aspect 'size'" in admin.visit(f"{STUDY}/map", 409, aspect="size")
    assert "Download CSV" in admin.visit(f"{STUDY}/rank", like="d0")


def test_documents_are_found_by_words_or_id_and_stay_ticked(admin):
    page = admin.visit(f"{STUDY}/documents", words="RED dog")
    assert {(ROWS[k]["colour"], ROWS[k]["animal"]) for k in page.all("//a[@class='key']")} == {("red", "dog")}
    page = admin.visit(f"{STUDY}/documents", words="d7", like="d9")
    assert page.all("//a[@class='key']") == ["d7"]
    assert page.all("//input[@checked]/@value") == ["d9"]
    assert "No document has" in admin.visit(f"{STUDY}/documents", words="%", start=10**30)


def test_the_page_and_the_command_show_the_same_highlights_and_top_words(admin):
    page = admin.visit(f"{STUDY}/highlights", aspect="animal")
    key = re.search(r"id=(\w+)", page.all("(//p[mark])[1]/a/@href")[0])[1]
    shown = json.loads(run("evaluate", "planted", "--baseline", "none", "--highlight", key, "--json"))
    assert page.all("(//ul[@class='words'])[2]/li") == shown["top_words"]["animal"]
    (pieces,) = (one["pieces"] for one in shown["highlights"] if one["aspect"] == "animal")
    assert page.all("(//p[mark])[1]/mark") == [text for text, is_marked in pieces if is_marked]


def test_the_versions_page_counts_derived_triplets_apart_as_the_command_does(workspace, trained, admin):
    run("derive", "planted", "--labels", "colour", "--count", 30)
    refit(workspace, trained)
    latest, earlier, *_ = json.loads(run("versions", "planted", "--json"))["versions"]
    assert (latest["derived"], earlier["derived"], latest["judgments"]) == (30, 0, earlier["judgments"])
    assert f"{latest['judgments']} and 30 derived" in admin.visit(f"{STUDY}/versions")


def test_pages_say_which_aspects_have_learned_nothing_yet(admin, workspace, trained):
    assert "Nothing has been learned" not in admin.visit(f"{STUDY}/search")
    add_aspect(workspace, trained, NewAspect("filler", "the other words"))
    refit(workspace, trained)
    for page in ("search", "clusters"):
        assert "Nothing has been learned yet about filler." in admin.visit(f"{STUDY}/{page}")


def test_pages_and_health_name_the_device(admin, workspace):
    report_health(workspace, HEAVY_WORKER, device="CPU. The GPU cannot be used: its driver is old")
    assert "The GPU cannot be used" in admin.visit(STUDY)
    assert "Device: CPU. The GPU" in CliRunner().invoke(main, ["health"]).output
