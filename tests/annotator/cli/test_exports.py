import json
import shlex
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow.parquet
import pytest

from annotator.corpus import read_corpus
from annotator.study.records.documents import add_documents
from annotator.study.records.studies import find_study
from benchmarks.plain import in_int8
from benchmarks.rig import planted
from tests.running import DOCS, code_blocks, run
from trainer.inference.words import hash_words

TEXTS = [row["text"] for row in planted.rows(60, seed=1)]
SECRET, PERSON = "zqxorder48213", "marguerite.vanterpool@example.com"


def run_without(modules, script, folder):
    blocking = f"import sys; sys.modules.update(dict.fromkeys({modules!r}))\n"
    subprocess.run([sys.executable, "-c", blocking + script], cwd=folder, check=True)


def leaks(folder, workspace):
    traces = [
        SECRET,
        PERSON,
        "vanterpool",
        planted.rows()[0]["text"],
        str(workspace.settings.home.parents[1]),
        sys.prefix,
    ]
    traces = [trace.encode() for trace in traces] + [hash_words([SECRET]).numpy().tobytes()]
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return [(path.name, trace) for path in files for trace in traces if trace in path.read_bytes()]


def is_readable_by_all(folder):
    return all(path.stat().st_mode & 0o004 for path in folder.rglob("*"))


@pytest.fixture
def with_secrets(workspace, trained, tmp_path):
    (tmp_path / "more.csv").write_text(
        f"id,text\nx1,The paint is red. We saw an cat. {(SECRET + ' ') * 30}\n"
    )
    add_documents(workspace, trained, read_corpus(tmp_path / "more.csv"))
    planted.answer_questions(workspace, find_study(workspace, "planted"), 30, PERSON)


@pytest.mark.parametrize("encoder", ["transformer", "gated-cnn"])
def test_an_exact_export_holds_no_text_name_or_rare_word(workspace, with_secrets, tmp_path, encoder):
    run("train", "planted", "--encoder", encoder, "--publish")
    run("export", "planted", tmp_path / "out")
    assert leaks(tmp_path / "out", workspace) == []
    assert is_readable_by_all(tmp_path / "out")


def test_the_card_says_what_the_encoder_is_and_its_example_runs(trained, tmp_path, monkeypatch, capsys):
    run("export", "planted", tmp_path)
    card = (tmp_path / "colour/README.md").read_text()
    checks = json.loads(run("status", "planted", "--json"))["aspects"][0]["checks"]
    for fact in [
        "planted/colour@1",
        planted.ASPECTS["colour"],
        " judgments",
        f"of {checks['count']} checks",
        "Apache-2.0",
    ]:
        assert fact in card
    monkeypatch.chdir(tmp_path)
    exec(code_blocks(tmp_path / "colour/README.md")[0])
    assert "tensor([[1.0000" in capsys.readouterr().out


def test_a_plain_export_needs_no_custom_code_and_its_onnx_needs_no_torch(
    workspace, with_secrets, tmp_path, monkeypatch
):
    from sentence_transformers import SentenceTransformer

    run("train", "planted", "--deep", "--publish")
    run("export", "planted", tmp_path / "out", "--plain")
    folder = tmp_path / "out/colour"
    assert not list(folder.rglob("*.py"))
    assert leaks(folder, workspace) == []
    assert "nearest neighbours" in (folder / "README.md").read_text()
    model = SentenceTransformer(str(folder))
    assert (
        planted.unseen_auc(model.encode, "colour") > 0.9 > 0.75 > planted.unseen_auc(model.encode, "animal")
    )

    texts = [*TEXTS, "", "word " * 2000]
    in_torch, in_onnx = code_blocks(folder / "README.md")
    in_onnx = (
        in_onnx.replace('["A first text.", "A second text."]', repr(texts)) + "numpy.save('v.npy', vectors)"
    )
    run_without(["torch", "transformers", "trainer"], in_onnx, folder.parent)
    np.testing.assert_allclose(np.load(folder.parent / "v.npy"), model.encode(texts), atol=1e-4)
    monkeypatch.chdir(folder.parent)
    exec(in_torch)
    assert (in_int8(folder)(TEXTS) * model.encode(TEXTS)).sum(1).mean() > 0.98
    assert is_readable_by_all(folder)
    other = tmp_path / "out/animal"  # It shares the first aspect's graph.
    assert (in_int8(other)(TEXTS) * SentenceTransformer(str(other)).encode(TEXTS)).sum(1).mean() > 0.98


def test_vectors_come_with_ids_and_name_their_release(trained, corpus_file, tmp_path):
    for name in ("all.parquet", "all.npz"):
        run("vectors", "planted", tmp_path / name)
    run("encode", "planted", corpus_file, tmp_path / "file.parquet")
    arrays, ids = np.load(tmp_path / "all.npz"), [row["id"] for row in planted.rows()]
    assert arrays["document_id"].tolist() == ids
    assert json.loads(zipfile.ZipFile(tmp_path / "all.npz").comment) == {"study": "planted", "release": 1}
    for name in ("all.parquet", "file.parquet"):
        table = pyarrow.parquet.read_table(tmp_path / name)
        assert json.loads(table.schema.metadata[b"aspectwise"])["release"] == 1
        assert table["document_id"].to_pylist() == ids
        np.testing.assert_allclose(table["colour"].to_pylist(), arrays["colour"], atol=0.01)
    assert ".npz or .parquet" in run("vectors", "planted", tmp_path / "all.txt", code=1)


def test_the_sentence_transformers_trainer_reads_the_triplets(trained, backbone, tmp_path):
    from datasets import Dataset
    from sentence_transformers import (
        SentenceTransformer,
        SentenceTransformerTrainer,
        SentenceTransformerTrainingArguments,
    )
    from sentence_transformers.sentence_transformer.losses import TripletLoss

    run("judgments", "export", "planted", tmp_path / "triplets.jsonl", "--triplets", "colour")
    triplets = Dataset.from_json(str(tmp_path / "triplets.jsonl"), cache_dir=str(tmp_path))
    assert triplets.column_names == ["anchor", "positive", "negative"]
    assert {planted.true_answer("colour", *row.values()) for row in triplets} == {"left"}
    model = SentenceTransformer(backbone, device="cpu")
    options = SentenceTransformerTrainingArguments(str(tmp_path), max_steps=2, use_cpu=True, report_to=[])
    assert (
        SentenceTransformerTrainer(model, options, triplets, loss=TripletLoss(model)).train().global_step == 2
    )


def test_the_vector_store_page_runs_as_written(workspace, corpus_file, tmp_path, monkeypatch, capsys):
    aspects = ["--aspect", "problem: the paint is a colour", "--aspect", "product: we saw an animal"]
    run("new", "example", corpus_file, *aspects)
    monkeypatch.chdir(tmp_path)
    page = DOCS / "vector-store.md"
    for line in code_blocks(page, "sh")[0].splitlines():
        if line.startswith("aspectwise"):
            run(*shlex.split(line)[1:])
    exec("\n".join(code_blocks(page)), {})
    assert capsys.readouterr().out.count(" d") == 6
