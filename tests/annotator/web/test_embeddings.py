import numpy as np
import openai
import pytest

from annotator.installation.access import issue_token
from annotator.study.models.vectors import encode
from annotator.study.records.versions import make_release
from annotator.study.training.retraining import retrain
from benchmarks.rig import planted

TEXTS = [row["text"] for row in planted.rows(30, seed=4)] + ["Short.", "word " * 900]
MODEL = "planted/colour@1"


@pytest.fixture
def client(workspace, trained, served):
    make_release(workspace, trained)
    return openai.OpenAI(
        base_url=f"{served}/v1", api_key=issue_token(workspace, None, "embeddings"), max_retries=0
    )


def vectors(client, texts, **options):
    reply = client.embeddings.create(model=MODEL, input=texts, **options)
    assert reply.model == MODEL
    return np.array([item.embedding for item in reply.data])


def test_base64_and_floats_give_the_releases_vectors(workspace, trained, client):
    expected = encode(workspace, trained, make_release(workspace, trained).version, TEXTS)["colour"]
    np.testing.assert_allclose(vectors(client, TEXTS), expected, atol=1e-6)
    np.testing.assert_allclose(vectors(client, TEXTS, encoding_format="float"), expected, atol=1e-6)


def test_a_name_gives_the_same_vectors_in_any_batch_and_after_more_learning(workspace, trained, client):
    before = vectors(client, TEXTS)
    planted.answer_questions(workspace, trained, 20)
    retrain(workspace, trained, deep=True, publish=True)
    make_release(workspace, trained)
    np.testing.assert_allclose([vectors(client, text)[0] for text in TEXTS], before, atol=1e-5)
    names = {model.id for model in client.models.list()}
    assert names == {f"planted/{aspect}@{number}" for aspect in planted.ASPECTS for number in (1, 2)}


def test_the_latest_release_is_named_in_the_reply(workspace, trained, client):
    latest = "planted/colour@latest"
    assert client.models.retrieve(latest).id == client.models.retrieve(MODEL).id == MODEL
    planted.answer_questions(workspace, trained, 2)
    retrain(workspace, trained)
    make_release(workspace, trained)
    reply = client.embeddings.create(model=latest, input="a", extra_body={"encoding_format": None})
    assert reply.model == client.models.retrieve(latest).id == "planted/colour@2"
    assert len(reply.data[0].embedding) == 384
    with pytest.raises(openai.NotFoundError, match="no release 3"):
        client.models.retrieve("planted/colour@3")


@pytest.mark.parametrize(
    ("request_", "error", "cause"),
    [
        ({"model": "planted/colour"}, openai.NotFoundError, "study/aspect@1"),
        ({"model": "planted/colour@9"}, openai.NotFoundError, "no release 9"),
        ({"model": "planted/size@1"}, openai.NotFoundError, "no aspect 'size'"),
        ({"input": []}, openai.BadRequestError, "at least 1 item"),
        ({"input": ""}, openai.BadRequestError, "at least 1 character"),
        ({"input": [[1, 2]]}, openai.BadRequestError, "valid string"),
        ({"input": ["a"] * 2049}, openai.BadRequestError, "at most 2048"),
        ({"dimensions": 3}, openai.BadRequestError, "cannot be cut"),
    ],
)
def test_a_mistake_raises_the_clients_own_error(client, request_, error, cause):
    with pytest.raises(error, match=cause) as raised:
        client.embeddings.create(**{"model": MODEL, "input": "a"} | request_)
    assert raised.value.type == "invalid_request_error"


def test_a_wrong_token_and_an_annotators_token_are_told_apart(workspace, client):
    with pytest.raises(openai.AuthenticationError) as raised:
        vectors(client.with_options(api_key="aw_wrong"), "a")
    assert raised.value.code == "invalid_api_key"
    with pytest.raises(openai.PermissionDeniedError):
        vectors(client.with_options(api_key=issue_token(workspace, "ann")), "a")
