import json

import pytest
from sqlalchemy import select, update

from annotator.corpus import read_corpus, write_rows
from annotator.store.enums import DocumentRole
from annotator.store.studies import Document
from annotator.study.exchange.deriving import derive_from_summaries
from annotator.study.exchange.judgment_import import import_judgments
from annotator.study.records.documents import add_documents, count_documents, remove_document
from annotator.study.records.studies import NewAspect, create_study
from benchmarks.rig import planted
from tests.running import run


def test_a_documents_summaries_go_with_it_unless_another_has_the_same(workspace, tmp_path):
    rows = [
        {"id": f"d{n}", "text": f"Trial {n}.", "who": f" patient {n} ", "what": f"drug {n // 2}"}
        for n in range(8)
    ]
    write_rows(tmp_path / "trials.csv", list(rows[0]), rows)
    corpus = read_corpus(tmp_path / "trials.csv", text_columns=["text"])
    study, _ = create_study(workspace, "trials", corpus, [NewAspect("who", "a"), NewAspect("what", "b")])
    derive_from_summaries(workspace, study, {"who": "who", "what": "what"}, 200)

    def summaries():
        with workspace.read() as session:
            return set(session.scalars(select(Document.text).filter_by(role=DocumentRole.SUMMARY)))

    before = summaries()
    remove_document(workspace, study, "d0")
    assert before - summaries() == {"patient 0"}
    remove_document(workspace, study, "d1")
    assert before - summaries() == {"patient 0", "patient 1", "drug 0"}
    with workspace.read() as session:
        assert set(session.scalars(select(Document.text).filter_by(role=DocumentRole.REMOVED))) == {""}


def added(workspace, study, path, rows, **columns):
    write_rows(path, list(rows[0]), rows)
    addition = add_documents(workspace, study, read_corpus(path, **columns))
    return addition.added, [skipped.reason for skipped in addition.skipped]


@pytest.mark.parametrize("id_column", ["id", "-"])
def test_the_source_file_does_not_bring_a_removed_document_back(workspace, study, corpus_file, id_column):
    remove_document(workspace, study, "d3")
    addition = json.loads(run("add", "planted", corpus_file, "--id-column", id_column, "--json"))
    assert addition["added"] == 0
    assert addition["skipped"][3]["reason"] == "was removed from the study, where it was d3"

    assert "Added 1 documents" in run(
        "add", "planted", corpus_file, "--id-column", id_column, "--with-removed"
    )
    assert "Added 0 documents" in run("add", "planted", corpus_file, "--with-removed")
    with workspace.read() as session:
        assert count_documents(session, study) == len(planted.rows())


def test_a_document_that_an_earlier_release_removed_is_known_by_its_id(workspace, study, tmp_path):
    remove_document(workspace, study, "d0")
    with workspace.write() as session:
        session.execute(update(Document).values(identifiers=""))
    rows = [{"id": "d0", "text": planted.rows()[0]["text"]}, {"id": "new", "text": "A new text."}]
    reason = "has the id of a document that was removed from the study"
    assert added(workspace, study, tmp_path / "a.csv", rows) == (1, [reason])


def test_papers_are_known_by_doi_and_title_before_and_after_their_removal(workspace, study, tmp_path):
    def add(key, title, abstract):
        row = {"id": key, "title": title, "abstract": abstract, "doi": "10.1000/supplement"}
        return added(workspace, study, tmp_path / "a.csv", [row])

    assert add("a", "Walking and sleep", "") == add("b", "Salt at school", "Pressure fell.") == (1, [])
    assert add("c", "Walking and Sleep.", "Sleep improved.") == (
        0,
        ["already in the study as a, with less text"],
    )
    remove_document(workspace, study, "b")
    assert add("d", "SALT AT SCHOOL", "It fell.") == (0, ["was removed from the study, where it was b"])
    with workspace.read() as session:
        assert "supplement" not in session.scalar(select(Document.identifiers).filter_by(key="b"))


def test_a_file_of_triplets_does_not_bring_a_removed_document_back(workspace, study, tmp_path):
    texts = [row["text"] for row in planted.rows()]
    rows = [dict(zip(["anchor", "positive", "negative"], texts[n : n + 3], strict=True)) for n in range(2)]
    write_rows(tmp_path / "t.jsonl", list(rows[0]), rows)
    remove_document(workspace, study, "d0")
    assert str(import_judgments(workspace, study, tmp_path / "t.jsonl", "colour")) == (
        "Added 1 judgment; 0 already known. Rows passed over: 1 with a removed document."
    )
