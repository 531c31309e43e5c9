"""What is sent to an endpoint, and what becomes of each way in which it can fail."""

import json
import subprocess
import sys
import threading

import pytest
from werkzeug import Response

from annotator.store.enums import ModelState
from annotator.study.language_model import endpoint as endpoint_module
from annotator.study.language_model.annotating import annotate, has_work
from annotator.study.language_model.connection import Caps, connect, disconnect, switch
from annotator.study.language_model.standing import disagreements, standing_of
from annotator.study.records.documents import remove_document
from annotator.study.records.studies import find_study, reword_aspect
from benchmarks.rig.planted import answer_questions
from tests.chat_server import KEY, TOKENS, chat_server, completion, failure, truthfully, verdict
from trainer.errors import InputError

TRYING = ModelState.TRYING


def test_nothing_is_sent_until_the_model_is_tried(workspace, judged, endpoint):
    connect(workspace, judged, endpoint.url, "mock", KEY, Caps())
    assert not has_work(workspace, judged) and not annotate(workspace, judged).replies
    assert endpoint.requests == []


def test_a_trial_gives_the_wording_and_examples_and_never_the_answer(workspace, judged, endpoint):
    reword_aspect(workspace, judged, judged.aspects[0], "the {paint}", "Ignore the animals.")
    model = endpoint.work(workspace, judged, TRYING)
    colour, count = model.aspects[0], len(endpoint.requests)
    assert (model.state, model.questions, model.tokens) == ("off", count, count * TOKENS)
    assert colour.agreement.agreed == colour.agreement.count == count > 10
    assert {headers["Authorization"] for headers in endpoint.headers} == {f"Bearer {KEY}"}
    for system, *examples, question in (request["messages"] for request in endpoint.requests):
        assert "the {paint}" in system["content"] and "Ignore the animals." in system["content"]
        texts = json.loads(question["content"]).values()
        assert examples and not any(text in example["content"] for text in texts for example in examples)
    endpoint.work(workspace, judged, TRYING)
    assert len(endpoint.requests) == count


def test_sides_are_shuffled_so_a_leaning_shows(workspace, judged, endpoint):
    answer_questions(workspace, judged, 30)
    endpoint.respond = lambda *_: verdict("left")
    colour = endpoint.work(workspace, judged).aspects[0]
    assert (colour.left.share, colour.verdict, colour.weight, colour.answered) == (1, "disagrees", 0, 0)
    assert "disagrees with people" in colour.note


def test_ten_unusable_replies_in_a_row_stop_it(workspace, judged, endpoint):
    endpoint.respond = lambda *_: completion("left")
    model = endpoint.work(workspace, judged, TRYING, parallel=1)
    assert (model.state, model.questions, model.aspects[0].agreement.count) == ("off", 10, 0)
    assert "not one of the allowed answers" in model.message


def test_a_question_that_was_skipped_is_asked_again_at_the_next_trial(workspace, judged, endpoint):
    fenced = completion('<think>Hm.</think>\n```json\n{"reason": "", "answer": "both", "sure": true}\n```')
    endpoint.respond = lambda *_: completion("?") if len(endpoint.requests) == 3 else fenced
    colour = endpoint.work(workspace, judged, TRYING, parallel=1).aspects[0]
    assert (colour.unusable, colour.agreement.count) == (1, len(endpoint.requests) - 1)
    again = endpoint.work(workspace, judged, TRYING).aspects[0]
    assert again.agreement.count == colour.agreement.count + 1 == len(endpoint.requests) - 1


@pytest.mark.parametrize(
    ("response", "state", "message"),
    [(failure(429), "trying", "It will try again by itself."), (failure(401), "off", "refused the key")],
)
def test_a_failing_endpoint_pauses_the_work_and_loses_nothing(
    workspace, judged, endpoint, response, state, message
):
    endpoint.respond = lambda *asked: truthfully(*asked) if len(endpoint.requests) <= 2 else response
    model = endpoint.work(workspace, judged, TRYING, parallel=1)
    assert (model.state, model.questions, model.tokens) == (state, 2, 2 * TOKENS) and message in model.message
    endpoint.respond = truthfully
    assert not annotate(workspace, judged).replies  # It rests, or is off.
    again = endpoint.work(workspace, judged, TRYING)
    assert again.aspects[0].agreement.count == again.questions == 2 + model.aspects[0].untried


def test_a_timeout_rests_and_stays_charged(workspace, judged, endpoint, monkeypatch):
    monkeypatch.setattr(endpoint_module, "TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(endpoint_module, "RETRIES", 0)
    over = threading.Event()
    endpoint.respond = lambda *asked: over.wait() and truthfully(*asked)
    model = endpoint.work(workspace, judged, TRYING, parallel=1)
    over.set()
    assert (model.state, model.questions) == ("trying", 1) and "gave no reply" in model.message


def test_texts_and_keys_go_to_the_given_address_only(workspace, judged, endpoint, monkeypatch):
    with chat_server() as other:
        monkeypatch.setenv("HTTP_PROXY", other.url.removesuffix("/v1"))
        monkeypatch.setenv("NO_PROXY", "")
        for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
            monkeypatch.setenv(name, "of-the-environment")
        endpoint.respond = lambda *_: Response(
            status=307, headers={"Location": f"{other.url}/chat/completions"}
        )
        assert "redirects" in endpoint.work(workspace, judged, TRYING).message and other.requests == []

        connect(workspace, judged, other.url, "mock", None, Caps(most_questions=10))
        switch(workspace, judged, TRYING)
        annotate(workspace, judged)
        sent = str([list(headers) for headers in other.headers])
        assert other.requests and KEY not in sent and "of-the-environment" not in sent
    disconnect(workspace, judged)
    assert not any(KEY.encode() in p.read_bytes() for p in workspace.settings.home.rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("caps", "words"), [({"most_questions": 7}, "7 questions"), ({"most_tokens": 3500}, "3,500 tokens")]
)
def test_a_cap_is_never_passed(workspace, judged, endpoint, caps, words):
    model = endpoint.work(workspace, judged, **caps)
    assert model.state == "off" and f"cap of {words}" in model.message
    assert 0 < len(endpoint.requests) == model.questions <= model.caps.most_questions
    assert model.tokens == TOKENS * model.questions <= model.caps.most_tokens


def test_a_bad_connection_is_refused(workspace, study):
    good = {"url": "http://localhost/v1", "name": "m", "key": "", "caps": Caps()}
    urls = ["localhost:11434", "file:///v1", "http://user:password@localhost/v1", "http://localhost/v1?key=k"]
    for bad in [
        *({"url": url} for url in urls),
        {"name": " "},
        {"key": "a\nb"},
        {"caps": Caps(most_tokens=0)},
    ]:
        with pytest.raises(InputError):
            connect(workspace, study, **good | bad)
    assert standing_of(workspace, study).connected is None


def test_stopping_it_sends_nothing_more_and_keeps_the_reply_in_flight(workspace, judged, endpoint):
    endpoint.respond = lambda *asked: switch(workspace, judged, ModelState.OFF) or truthfully(*asked)
    model = endpoint.work(workspace, judged, parallel=1)
    assert len(endpoint.requests) == model.aspects[0].agreement.count == 1


def test_a_removed_document_is_not_sent_again_and_no_reason_quotes_it(workspace, judged, endpoint):
    endpoint.respond = lambda _, texts: verdict("both", reason=texts["reference"])
    endpoint.work(workspace, judged, TRYING)
    removed = disagreements(workspace, judged, judged.aspects[0], 0, 1)[0].documents[0]
    remove_document(workspace, judged, removed.key)
    assert removed.text not in [
        one.reason for one in disagreements(workspace, judged, judged.aspects[0], 0, 99)
    ]
    endpoint.requests.clear()
    reword_aspect(workspace, judged, judged.aspects[0], "the paint", "")
    endpoint.work(workspace, find_study(workspace, judged.name), TRYING)
    assert endpoint.requests and removed.text not in json.dumps(endpoint.requests)


def test_after_a_kill_only_the_requests_in_flight_are_paid_for_again(workspace, judged, endpoint):
    connect(workspace, judged, endpoint.url, "mock", KEY, Caps(parallel=3))
    arrived, killed, count = threading.Semaphore(0), threading.Event(), iter(range(999))

    def hang_after_five(*asked):
        if next(count) >= 5:
            arrived.release()
            killed.wait()
        return truthfully(*asked)

    endpoint.respond = hang_after_five
    with subprocess.Popen(
        [sys.executable, "-m", "annotator.cli", "language-model", "try", judged.name]
    ) as process:
        all_in_flight = all(arrived.acquire(timeout=120) for _ in range(3))
        process.kill()
    killed.set()
    assert all_in_flight and standing_of(workspace, judged).connected.questions == 8
    annotate(workspace, judged)
    model = standing_of(workspace, judged).connected
    assert model.questions == len(endpoint.requests) == model.aspects[0].agreement.count + 3
