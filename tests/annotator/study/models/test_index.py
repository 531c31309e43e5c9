"""A corpus that is larger than its pool."""

from functools import partial

import numpy as np
import pytest

from annotator.corpus import read_corpus
from annotator.installation import job_handlers
from annotator.installation.jobs import jobs_to_send, recent_jobs, run_job
from annotator.study.explore.search import Query, search
from annotator.study.explore.teaching import correct
from annotator.study.models import caching, index
from annotator.study.models.vectors import encode
from annotator.study.records import documents
from annotator.study.records.documents import add_documents, remove_document
from annotator.study.records.studies import NewAspect, create_study, find_study
from annotator.study.records.versions import require_live_version
from benchmarks.rig import planted


@pytest.fixture
def large(workspace, corpus_file, monkeypatch):
    monkeypatch.setattr(documents, "POOL_SIZE", 50)
    monkeypatch.setattr(caching, "SHARD_DOCUMENTS", 16)
    monkeypatch.setattr(index, "BLOCK_IDS", 64)
    monkeypatch.setattr(job_handlers, "INDEX_SECONDS", 0)
    study, _ = create_study(
        workspace, "large", read_corpus(corpus_file), [NewAspect("colour", "the paint")], seed=0
    )
    planted.answer_questions(workspace, study, 60)
    for _ in range(16):
        job_handlers.request_due_jobs(workspace, study)
        for job in jobs_to_send(workspace):
            run_job(workspace, job.id, partial(job_handlers.perform, workspace))
    return find_study(workspace, "large")


def test_indexing_goes_on_in_short_jobs_and_then_stops(workspace, large):
    jobs = recent_jobs(workspace, large, 50, "index")
    assert [job.state for job in jobs] == ["done"] * 11
    assert jobs[0].message == "All documents can be searched."


def test_search_scores_are_the_cosines_of_the_vectors_and_follow_a_removal(workspace, large):
    version, rows = require_live_version(workspace, large), planted.rows()
    vectors = encode(workspace, large, version, [row["text"] for row in rows])["colour"]
    matches = search(workspace, large, version, Query({"colour": 1}, ["d0"]), 149)
    expected = [vectors[int(match.document.key[1:])] @ vectors[0] for match in matches]
    np.testing.assert_allclose([match.score for match in matches], expected, atol=0.01)

    remove_document(workspace, large, matches[0].document.key)
    again = search(workspace, find_study(workspace, "large"), version, Query({"colour": 1}, ["d0"]), 5)
    assert [match.document.key for match in again] == [match.document.key for match in matches[1:6]]
    assert len(list(workspace.files(large).root.glob("caches/*/views/*.safetensors"))) == 3


def test_corrections_keep_the_index_and_an_exchange_of_documents_does_not(workspace, large, tmp_path):
    version = require_live_version(workspace, large)

    def current():
        return index.index_of(workspace, find_study(workspace, "large"), version.trunk)

    before = current()
    for key in ("d1", "d2", "d3"):
        correct(workspace, large, version, large.aspects[0], Query({}, text=f"Like {key}"), key, True, "ann")
    assert current() is before
    remove_document(workspace, large, "d1")
    more = planted.write_corpus(tmp_path / "a.csv", count=1, seed=7, prefix="new")
    add_documents(workspace, large, read_corpus(more))
    assert (len(current().ids), current().unread) == (len(before.ids) - 1, 1)


@pytest.mark.parametrize("query", [Query({"colour": 1}, ["d0"]), Query({"colour": -1}, ["d0", "d1"], ["d2"])])
def test_a_shortlist_finds_the_same_matches_as_scoring_every_document(workspace, large, monkeypatch, query):
    def matches():
        found = search(workspace, large, require_live_version(workspace, large), query, 4)
        return {match.document.key: match.score for match in found}

    exact = matches()
    monkeypatch.setattr("annotator.study.explore.search.SHORTLIST", 0)
    assert matches() == pytest.approx(exact, abs=1e-5)
