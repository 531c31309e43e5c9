"""The papers' supervision, encoders and measures, as a user reaches them."""

import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from sqlalchemy import select

from annotator.cli import main
from annotator.corpus import write_rows
from annotator.installation.job_handlers import perform
from annotator.installation.jobs import request_job, run_job
from annotator.store.studies import Document
from annotator.study.evaluation import compared_models, evaluation_sets, scoring
from annotator.study.records.judgments import usable_judgments
from benchmarks.rig import planted
from trainer.encoders import hinge, word_training
from trainer.inference.joining import JOINED

LABELS = ("--labels", "colour", "--labels", "animal")


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(hinge, "FEWEST_STEPS", 12)
    for module in (evaluation_sets, scoring):
        monkeypatch.setattr(module, "FOLDS", 2)


def run(*arguments, code=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout if code == 0 else result.output


def ask(*arguments):
    return json.loads(run(*arguments, "--json"))


def test_derived_triplets_are_added_once_and_keep_off_the_check_documents(workspace, study):
    added = [
        ask("derive", "planted", "--aspect", "colour", "--labels", "colour", "--count", count)["derived"][0]
        for count in (50, 50, 70)
    ]
    assert [(result["added"], result["total"]) for result in added] == [(50, 50), (0, 50), (20, 70)]
    with workspace.read() as session:
        pool = session.scalars(select(Document).filter_by(role="pool")).all()
        triplets = usable_judgments(
            session, study.aspects[0], {d.id: row for row, d in enumerate(pool)}
        ).training
    truths = [planted.true_answer("colour", *(pool[row].text for row in rows)) for rows in triplets.documents]
    assert truths == [["left", "right"][answer] for answer in triplets.answers]
    assert len(triplets) == 70
    assert triplets.forced.all()
    assert 20 < triplets.answers.sum() < 50


def test_derived_triplets_never_become_judgments(study, tmp_path):
    run("derive", "planted", *LABELS, "--count", 20)
    assert "Wrote 0 " in run("judgments", "export", "planted", tmp_path / "people.csv")
    run("judgments", "export", "planted", tmp_path / "all.csv", "--derived")
    assert ask("judgments", "import", "planted", tmp_path / "all.csv")["derived"] == 40
    assert [(a["judgments"], a["derived"]) for a in ask("status", "planted")["aspects"]] == [(0, 20)] * 2

    # A person's answer on the same documents is a judgment, of a question of its own.
    first = next(csv.DictReader((tmp_path / "all.csv").open(encoding="utf-8-sig")))
    own = {name: first[name] for name in ("aspect", "anchor", "left", "right", "answer")}
    write_rows(tmp_path / "own.csv", list(own), [own])
    run("judgments", "import", "planted", tmp_path / "own.csv")
    run("judgments", "export", "planted", tmp_path / "people.jsonl")
    assert json.loads((tmp_path / "people.jsonl").read_text())["purpose"] == "imported"

    run("export", "planted", tmp_path / "export")
    assert "1 judgments and 20 derived triplets" in (tmp_path / "export/colour/README.md").read_text()
    latest = ask("versions", "planted")["versions"][0]
    assert (latest["judgments"], latest["derived"]) == (1, 40)


def test_summaries_are_learned_from_but_never_shown(workspace, tmp_path):
    rows = [row | {"review": row["colour"] + row["animal"]} for row in planted.rows()]
    write_rows(tmp_path / "trials.csv", list(rows[0]), rows)
    aspects = [word for item in planted.ASPECTS.items() for word in ("--aspect", ": ".join(item))]
    run("new", "s", tmp_path / "trials.csv", *aspects)
    derive = (
        "derive",
        "s",
        "--summaries",
        "colour",
        "--summaries",
        "animal",
        "--group",
        "review",
        "--count",
        120,
    )
    assert [result["added"] for result in ask(*derive)["derived"] + ask(*derive)["derived"]] == [
        120,
        120,
        0,
        0,
    ]
    run("train", "s", "--encoder", "gated-cnn", "--publish")

    keys = {row["id"] for row in rows}
    assert ask("status", "s")["documents"] == 150
    assert {
        m["id"] for m in ask("similar", "s", "--aspect", "colour", "--text", "red", "--count", 999)
    } == keys
    questions = map(json.loads, run("questions", "s", "--aspect", "colour", "--count", 30).splitlines())
    assert {question[side] for question in questions for side in ("anchor", "left", "right")} <= keys
    latest = ask("versions", "s")["versions"][0]
    assert (latest["encoder"], latest["judgments"], latest["derived"]) == ("gated-cnn", 0, 240)
    shown = run("evaluate", "s", *LABELS, "--baseline", "none", "--highlight", "d0")
    assert "Near neighbours among 15 unseen documents" in shown
    assert "precision at 10" in shown
    marked = shown.split("d0, animal: ")[1]
    assert "[" in marked
    assert re.sub(r"[\[\]\s]", "", marked) == rows[0]["text"].replace(" ", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--labels", "colour=shade"], "no column 'shade'"),
        (["--labels", "size"], "no aspect 'size'"),
        (["--labels", "colour", "--labels", "animal=id"], "'id' cannot be used"),
        (["--aspect", "colour", *LABELS], "given two columns"),
        (["--summaries", "colour", "--group", "review"], "no column 'review'"),
    ],
)
def test_a_bad_column_gets_a_message_and_derives_nothing(study, arguments, cause):
    assert cause in run("derive", "planted", *arguments, code=1)
    assert [aspect["derived"] for aspect in ask("status", "planted")["aspects"]] == [0, 0]


@pytest.mark.parametrize("name", ["gated-cnn", "ordered"])
def test_a_papers_encoder_serves_the_whole_loop(workspace, trained, name, tmp_path, monkeypatch):
    run("train", "planted", "--encoder", name, "--publish")
    planted.answer_questions(workspace, trained, 10)
    # A worker's retrain keeps to the kind, and needs no new word vectors as it continues from its parent.
    monkeypatch.delattr(word_training, "word_vectors")
    run_job(
        workspace,
        request_job(workspace, trained, "deep", publish=True).id,
        lambda *job: perform(workspace, *job),
    )
    deep = [version for version in ask("versions", "planted")["versions"] if version["kind"] == "deep"]
    assert [version["encoder"] for version in deep] == [name, name]

    matches = ask(
        "similar", "planted", "--aspect", "animal", "--text", "We saw an dog dog. The paint is red red."
    )
    assert all("dog" in match["text"] for match in matches)
    run(
        "encode",
        "planted",
        planted.write_corpus(tmp_path / "new.csv", count=9, seed=5),
        tmp_path / "ours.npz",
        "--join",
    )
    run("export", "planted", tmp_path / "export", "--join")
    ours = np.load(tmp_path / "ours.npz")
    assert sorted(ours) == sorted(path.name for path in (tmp_path / "export").iterdir())
    assert ours[JOINED].shape == (9, ours["colour"].shape[1] + ours["animal"].shape[1])

    from sentence_transformers import SentenceTransformer

    for folder in ours:
        model = SentenceTransformer(str(tmp_path / "export" / folder), trust_remote_code=True)
        theirs = model.encode([row["text"] for row in planted.rows(9, seed=5)], batch_size=4)
        np.testing.assert_allclose(theirs, ours[folder], atol=1e-4)


def test_simulate_retrains_with_a_papers_encoder(workspace, corpus_file, monkeypatch):
    monkeypatch.setattr("annotator.study.training.schedule.FIRST_DEEP_JUDGMENTS", 35)
    trained_kinds, start = [], word_training.WordEncoder._start
    monkeypatch.setattr(
        word_training.WordEncoder,
        "_start",
        lambda self, *rest: trained_kinds.append(self.kind) or start(self, *rest),
    )
    aspect = "animal: we saw an animal"
    curve = ask("simulate", corpus_file, "--aspect", aspect, "--answers", 50, "--encoder", "ordered")["curve"]
    assert [kind.name for kind in trained_kinds] == ["ordered"]
    assert curve[-1]["mean"] > 0.9


def test_evaluate_gives_baselines_cross_auc_and_gates(trained):
    result = ask("evaluate", "planted", *LABELS, "--join", "--baseline", "tf-idf", "--highlight", "d0")
    scores = {(score["aspect"], score["model"]): score for score in result["scores"]}
    ours, baseline = scores["colour", "version 2"], scores["colour", "tf-idf"]
    assert ours["documents"] == 15
    assert ours["auc"]["colour"] > max(0.9, baseline["auc"]["colour"], ours["auc"]["animal"])
    assert ours["cross_validated"]["count"] == baseline["cross_validated"]["count"] > 0
    assert min(scores[JOINED, "version 2"]["auc"].values()) > 0.7
    assert "paint" in result["top_words"]["colour"]
    text, words = planted.rows()[0]["text"], result["highlights"][0]["words"]
    assert all(text[word["start"] :].startswith(word["text"]) for word in words)


def test_no_baseline_is_scored_on_what_it_learned_from(workspace, trained, monkeypatch):
    run("derive", "planted", *LABELS, "--count", 30)
    given = []

    def note_training_data(name, training_data):
        given.append(training_data)
        return lambda texts: {aspect.key: np.ones((len(texts), 1)) for aspect in training_data.aspects}

    monkeypatch.setattr(compared_models, "fit_baseline", note_training_data)
    scores = ask("evaluate", "planted", "--baseline", "dssm")["scores"]
    everything, *folds = (len(hinge.decisive(training_data.aspects[0].triplets)) for training_data in given)
    assert sum(everything - fold for fold in folds) == everything
    assert scores[2]["cross_validated"]["count"] == everything - 30
    with workspace.read() as session:
        checks = set(session.scalars(select(Document.text).filter_by(role="check")))
    assert not any(checks & set(training_data.texts) for training_data in given)


def test_the_command_starts_without_the_baselines_libraries():
    script = "import sys, annotator.cli; assert not {'gensim', 'sklearn', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
