import json
from itertools import pairwise

import pytest
from sqlalchemy import select

from annotator.corpus import write_rows
from annotator.store.studies import Document
from annotator.study.exchange.judgment_import import Imported, import_judgments
from annotator.study.models.vectors import encode
from annotator.study.progress.status import study_status
from annotator.study.records.documents import remove_document
from annotator.study.records.holdouts import hold_out_file
from annotator.study.records.studies import find_study
from annotator.study.training.preparing import catch_up
from benchmarks.rig import planted
from tests.running import run
from trainer.errors import InputError

TEXTS = [row["text"] for row in planted.rows()]


def written(path, rows):
    write_rows(path, list(rows[0]), rows)
    return path


def pairs(count, column="label", values=(0, 1), seed=5):
    rows = planted.rows(count + 1, seed)
    return [
        {"sentence1": a["text"], "sentence2": b["text"], column: values[a["colour"] == b["colour"]]}
        for a, b in pairwise(rows)
    ]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_exported_triplets_add_nothing_to_their_own_study_and_teach_another(
    workspace, trained, tmp_path, suffix
):
    run("judgments", "export", "planted", path := tmp_path / f"t.{suffix}", "--triplets", "colour")
    own = import_judgments(workspace, trained, path, "colour")
    assert own == Imported(0, own.already_known, 0)

    run("new", "other", planted.write_corpus(tmp_path / "few.csv", count=20), "--aspect", "hue: the paint")
    other = json.loads(run("judgments", "import", "other", path, "--json"))
    assert other["added"] + other["already_known"] == own.already_known
    assert study_status(workspace, find_study(workspace, "other")).documents == 20 + other["documents"] > 40
    assert "Added 0 judgments" in run("judgments", "import", "other", path)


def test_pairs_are_learned_from(workspace, study, tmp_path):
    found = import_judgments(workspace, study, written(tmp_path / "p.jsonl", pairs(150)), "animal")
    assert (found.added, found.documents) == (150, 151)
    version = catch_up(workspace, study := find_study(workspace, "planted"))
    # The pairs go by colour, against the aspect's description.
    assert (
        planted.unseen_auc(lambda texts: encode(workspace, study, version, texts)["animal"], "colour") > 0.9
    )
    assert study_status(workspace, study).aspects[1].warning == ""


@pytest.mark.parametrize(
    ("column", "values"), [("label", (False, True)), ("score", (0.1, 0.9)), ("score", (1, 4.5))]
)
def test_labels_and_scores_mean_the_same(workspace, study, tmp_path, column, values):
    import_judgments(workspace, study, written(tmp_path / "a.csv", pairs(12)), "colour")
    again = import_judgments(
        workspace, study, written(tmp_path / "b.jsonl", pairs(12, column, values)), "colour"
    )
    assert again == Imported(0, 12, 0)


def test_known_texts_are_matched_whatever_their_spacing_and_unclear_rows_are_counted(
    workspace, study, tmp_path
):
    rows = [(TEXTS[0].replace(" ", "  "), TEXTS[1], 1), (TEXTS[2], TEXTS[3], 0.5), (TEXTS[4], TEXTS[4], 1)]
    path = written(
        tmp_path / "p.csv", [dict(zip(["sentence1", "sentence2", "score"], r, strict=True)) for r in rows]
    )
    assert import_judgments(workspace, study, path, "colour") == Imported(1, 0, 2)


@pytest.mark.parametrize(
    ("content", "aspect", "cause"),
    [
        ("anchor,positive,negative\na,b,c\n", "", "which aspect"),
        ("anchor,positive,negative\na,b,c\nd,,f\n", "colour", "Row 3 has no text under 'positive'"),
        ("sentence1,sentence2,label\na,b,1\nc,d,maybe\n", "colour", "Row 3 has 'maybe'"),
        ("sentence1,sentence2,label\na,b,0\nc,d,2\n", "colour", "inference data set"),
        ("sentence1,sentence2\na,b\n", "colour", "no column 'label'"),
    ],
)
def test_a_bad_file_names_its_fault_and_imports_nothing(workspace, study, tmp_path, content, aspect, cause):
    (path := tmp_path / "bad.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        import_judgments(workspace, study, path, aspect)
    status = study_status(workspace, study)
    assert (status.documents, status.judgments) == (150, 0)


def test_a_test_set_is_never_learned_from_and_scores_every_version(workspace, trained, tmp_path):
    path = written(tmp_path / "test.jsonl", pairs(40))
    scores = json.loads(run("test-set", "planted", path, "--aspect", "colour", "--json"))
    assert list(map(int, scores["versions"])) == list(range(1, trained.live_version + 1))
    assert scores["versions"][str(trained.live_version)]["value"] > max(0.95, scores["untrained"]["value"])
    assert study_status(workspace, trained).documents == 150
    assert import_judgments(workspace, trained, path, "colour") == Imported(0, 0, 0, held_out=40)

    run("export", "planted", tmp_path / "out")
    line = run("status", "planted").partition("colour, test set: ")[2].splitlines()[0]
    assert "(AUC)" in line
    assert line in (tmp_path / "out/colour/README.md").read_text()
    run("backup", "planted", tmp_path / "b.zip")
    run("restore", tmp_path / "b.zip", "--name", "copy")
    assert line in run("status", "copy")


def test_rows_that_were_learned_cannot_test_and_a_test_column_cannot_teach(trained, tmp_path):
    run("judgments", "export", "planted", path := tmp_path / "t.jsonl", "--triplets", "colour")
    assert "has not learned from, and this has 0" in run(
        "test-set", "planted", path, "--aspect", "colour", code=1
    )
    assert "untrained" in run("test-set", "planted", "--aspect", "colour", "--column", "colour")
    assert "is the test set" in run("derive", "planted", "--labels", "colour", code=1)
    run("test-set", "planted", "--aspect", "colour", "--remove")
    run("derive", "planted", "--labels", "colour", "--count", 5)
    assert "cannot test it" in run("test-set", "planted", "--aspect", "colour", "--column", "colour", code=1)


def test_labelled_texts_and_triplets_are_test_sets_too(trained, tmp_path):
    labelled = planted.write_corpus(tmp_path / "unseen.csv", count=60, seed=7)
    by_colour = {c: [r["text"] for r in planted.rows(60, 7) if r["colour"] == c] for c in ("red", "blue")}
    rows = zip(by_colour["red"], by_colour["red"][1:], by_colour["blue"], strict=False)
    triplets = written(tmp_path / "t.csv", [{"anchor": a, "positive": p, "negative": n} for a, p, n in rows])
    for arguments in [(labelled, "--column", "colour"), (triplets,)]:
        scores = json.loads(run("test-set", "planted", *arguments, "--aspect", "colour", "--json"))
        assert scores["versions"][str(trained.live_version)]["value"] > 0.9


def test_a_test_text_can_join_the_documents_later_and_is_then_erased_with_them(workspace, study, tmp_path):
    path = planted.write_corpus(tmp_path / "unseen.csv", count=20, seed=7, prefix="u")
    hold_out_file(workspace, study, study.aspects[0], path, "colour")
    assert "Added 20 documents" in run("add", "planted", path)
    remove_document(workspace, study, "u0")
    with workspace.read() as session:
        assert planted.rows(1, 7)[0]["text"] not in session.scalars(select(Document.text)).all()
