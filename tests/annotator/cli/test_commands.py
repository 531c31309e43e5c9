import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.rig import planted
from tests.running import run
from trainer.evaluation.retrieval import retrieval_auc


def test_a_csv_becomes_an_encoder_with_no_server(workspace, corpus_file, tmp_path):
    texts = {row["id"]: row["text"] for row in planted.rows()}
    assert json.loads(run("inspect", corpus_file, "--json"))["documents"] == 150
    run("new", "s", corpus_file, "--aspect", "colour: the paint is a colour")
    for _ in range(2):
        questions = map(json.loads, run("questions", "s", "--aspect", "colour", "--count", 60).splitlines())
        with (tmp_path / "answers.jsonl").open("w") as file:
            for question in questions:
                answer = planted.true_answer(
                    "colour", *(texts[question[side]] for side in ("anchor", "left", "right"))
                )
                print(
                    json.dumps({"question": question["id"], "answer": answer, "annotator": "ann"}), file=file
                )
        assert "Added 60" in run("judgments", "import", "s", tmp_path / "answers.jsonl")
    assert json.loads(run("train", "s", "--json"))["live"]
    assert json.loads(run("status", "s", "--json"))["aspects"][0]["judgments"] == 120
    assert "120" in run("status")

    run("encode", "s", planted.write_corpus(tmp_path / "new.csv", seed=5), tmp_path / "out.npz")
    assert (
        retrieval_auc(
            np.load(tmp_path / "out.npz")["colour"], [row["colour"] for row in planted.rows(seed=5)]
        )
        > 0.95
    )


def test_encode_gives_a_row_for_every_row(trained, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,The paint is red.\n2,\n3,The paint is red.\n")
    run("encode", "planted", tmp_path / "in.csv", tmp_path / "out.npz")
    vectors = np.load(tmp_path / "out.npz")
    assert sorted(vectors) == ["animal", "colour"]
    np.testing.assert_allclose(np.linalg.norm(vectors["colour"], axis=1), [1, 1, 1], atol=1e-5)
    np.testing.assert_array_equal(vectors["colour"][0], vectors["colour"][2])


def test_similar_finds_the_same_class_by_id_and_by_text(trained):
    first = planted.rows()[0]
    by_id = json.loads(run("similar", "planted", "--aspect", "colour", "--id", "d0", "--json"))
    assert "d0" not in [match["id"] for match in by_id]
    assert all(first["colour"] in match["text"] for match in by_id)
    by_text = json.loads(
        run("similar", "planted", "--aspect", "animal", "--text", "We saw an dog dog.", "--json")
    )
    assert all("dog" in match["text"] for match in by_text)


def test_rank_can_want_one_aspect_alike_and_another_different(trained, tmp_path):
    first = planted.rows()[0]
    run("rank", "planted", "--like", "d0", "--weights", "colour=1,animal=-1", tmp_path / "ranked.csv")
    ranked = list(csv.DictReader((tmp_path / "ranked.csv").open()))
    assert len(ranked) == 150
    assert all(row["colour"] == first["colour"] and row["animal"] != first["animal"] for row in ranked[:10])


def test_evaluate_shows_what_the_answers_bought(trained):
    scores = json.loads(run("evaluate", "planted", "--json"))["scores"]
    folded = {score["model"]: score["cross_validated"] for score in scores if score["aspect"] == "colour"}
    assert folded["version 2"]["agreed"] > folded["untrained backbone"]["agreed"]
    assert folded["version 2"]["agreed"] > 0.85 * folded["version 2"]["count"]


def test_an_export_loads_without_aspectwise_and_gives_the_same_vectors(trained, tmp_path):
    run("train", "planted", "--deep", "--publish")
    run(
        "encode",
        "planted",
        planted.write_corpus(tmp_path / "new.csv", count=40, seed=5),
        tmp_path / "ours.npz",
    )
    run("export", "planted", tmp_path / "export")
    script = """
import csv, sys, numpy
sys.modules["annotator"] = sys.modules["trainer"] = None
from sentence_transformers import SentenceTransformer
model = SentenceTransformer("export/colour", trust_remote_code=True)
numpy.save("theirs.npy", model.encode([row["text"] for row in csv.DictReader(open("new.csv"))], batch_size=7))
print(model.get_embedding_dimension())
"""
    width = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    ours = np.load(tmp_path / "ours.npz")["colour"]
    np.testing.assert_allclose(np.load(tmp_path / "theirs.npy"), ours, atol=1e-4)
    assert int(width) == ours.shape[1]
    assert "already exists" in run("export", "planted", tmp_path / "export", code=1)


def test_simulate_gives_a_rising_curve_and_a_plot(workspace, corpus_file, tmp_path):
    aspect = "colour: the paint is a colour"
    output = run(
        "simulate", corpus_file, "--aspect", aspect, "--answers", 80, "--json", "--plot", tmp_path / "c.png"
    )
    curve = json.loads(output)["curve"]
    assert [point["answers"] for point in curve] == [0, 30, 80]
    assert curve[-1]["mean"] > max(0.9, curve[0]["mean"])
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert "No studies" in run("status")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status", "nope"], "no study named 'nope'"),
        (["questions", "planted", "--aspect", "size"], "no aspect 'size'"),
        (["new", "planted", "{file}", "--aspect", "a: b"], "already a study"),
        (["new", "../up", "{file}", "--aspect", "a: b"], "cannot name"),
        (["new", "s", "{file}", "--aspect", "no description"], "NAME: description"),
        (["new", "s", "{file}", "--aspect", "a: b", "--aspect", "A: c"], "already an aspect"),
        (["new", "s", "{file}", "--aspect", "a: b", "--backbone", "/no/such/folder"], "neither"),
        (["train", "planted", "--deep"], "none yet"),
        (["similar", "planted", "--aspect", "colour", "--id", "x"], "no document with the id 'x'"),
    ],
)
def test_a_mistake_gets_a_message_and_makes_no_study(study, corpus_file, arguments, cause):
    assert cause in run(*(argument.format(file=corpus_file) for argument in arguments), code=1)
    assert len(json.loads(run("status", "--json"))["studies"]) == 1


def test_status_and_help_do_not_load_torch(study):
    script = """
import sys
from annotator.cli import main
main(["status"], standalone_mode=False)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
