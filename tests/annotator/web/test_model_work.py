"""Long texts are read apart, within bounds, and only while someone waits for them."""

import os
import threading
from contextlib import ExitStack

import numpy as np
import pytest

from annotator.installation.access import issue_token
from annotator.installation.model_process import Abandoned, ModelProcess
from annotator.study.exchange.served_models import embed
from annotator.study.records.versions import make_release
from annotator.web import model_work
from annotator.web.api import embeddings
from benchmarks.rig import planted
from trainer.errors import ServiceError

TEXTS = [row["text"] for row in planted.rows(200, seed=4)]
MODEL, SEARCH = "planted/colour@1", "/api/v1/studies/planted/search"


@pytest.fixture
def post(workspace, trained, app):
    make_release(workspace, trained)
    headers = {"Authorization": f"Bearer {issue_token(workspace, None)}"}

    def send(body, url="/v1/embeddings", **options):
        return app.test_client().post(url, json={"model": MODEL} | body, headers=headers, **options)

    return send


def test_long_requests_get_the_same_results_from_the_model_process(workspace, post, monkeypatch):
    monkeypatch.setattr(model_work, "TURN_CHARACTERS", 5000)
    texts = [*TEXTS, TEXTS[0], "word " * 2000]
    found = [item["embedding"] for item in post({"input": texts}).json["data"]]
    np.testing.assert_allclose(found, embed(workspace, MODEL, texts), atol=1e-5)

    query = {"weights": {"colour": 1}, "text": "The paint is blue blue. " * 400}
    assert all("blue" in match["text"] for match in post(query, SEARCH).json["matches"])
    assert post(query | {"weights": {"size": 1}}, SEARCH).status_code == 404


def test_work_beyond_the_bounds_is_refused_and_short_requests_still_pass(app, post):
    def under_way(stack, count, size):
        for _ in range(count):
            with app.test_request_context(method="POST", data=b"x" * size):
                stack.enter_context(model_work.admitted())

    with ExitStack() as stack:
        under_way(stack, 2, 10**6)
        refused = post({"input": TEXTS})
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
        assert refused.json["error"]["code"] == "rate_limit_exceeded"
        assert post({"weights": {"colour": 1}, "text": "a " * 5000}, SEARCH).status_code == 429
        assert post({"input": "a"}).status_code == 200
        under_way(stack, model_work.MOST_REQUESTS - 2, 10)
        assert post({"input": "a"}).status_code == 429
        assert app.test_client().get("/health").status_code == 200
    assert post({"input": "a"}).status_code == 200


def test_no_further_part_is_read_once_the_client_has_left(post, monkeypatch):
    read = []
    monkeypatch.setattr(model_work, "TURN_CHARACTERS", 100)
    monkeypatch.setattr(model_work._process, "run", lambda _, work, *arguments: work(*arguments))
    monkeypatch.setattr(embeddings, "embed", lambda *arguments: read.append(1) or embed(*arguments))
    post({"input": TEXTS}, environ_overrides={"waitress.client_disconnected": lambda: len(read) >= 2})
    assert len(read) == 2


def test_a_request_that_waits_for_its_turn_gives_up_its_place_when_its_client_leaves(app):
    finish, looks = threading.Event(), iter([False, False, True])
    model_work._short_turns.submit(finish.wait)
    try:
        with (
            app.test_request_context(environ_overrides={"waitress.client_disconnected": looks.__next__}),
            pytest.raises(Abandoned),
        ):
            model_work.in_turn(0, pytest.fail)
    finally:
        finish.set()


def test_the_process_is_killed_when_its_work_is_abandoned_and_replaced_when_it_dies(workspace):
    process, pids = ModelProcess(), []

    def is_abandoned():
        pids.append(process._started[0].pid)
        return True

    with pytest.raises(Abandoned):
        process.run(is_abandoned, id, workspace)  # It is still starting.
    with pytest.raises(ProcessLookupError):
        os.kill(pids[0], 0)
    with pytest.raises(ServiceError, match="died"):
        process.run(lambda: process._started[0].kill(), id, workspace)
    assert process.run(lambda: False, getattr, workspace, "settings").home == workspace.settings.home
    process._kill()
