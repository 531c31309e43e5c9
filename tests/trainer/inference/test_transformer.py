import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from benchmarks.rig import planted
from trainer.encoders.pretrained import load_backbone, pretrained_trunk
from trainer.heads.views import fit_projection
from trainer.inference.branch import Branch
from trainer.inference.head import Head
from trainer.inference.mixed_precision import encode_texts
from trainer.inference.passages import PASSAGE_TOKENS
from trainer.inference.transformer import TransformerTrunk
from trainer.inference.trunks import load_trunk, save_trunk

TEXTS = [row["text"] for row in planted.rows(30)]
AWKWARD = [
    "",
    "cat",
    " \n ",
    "red dog " * 300,
    " ".join(TEXTS * 12),
    "猫が好きです。犬も好きです。",
    "[SEP] [PAD]",
]


@pytest.fixture(scope="module")
def trunk(backbone):
    trunk = pretrained_trunk(backbone, TEXTS)
    trunk.branch = Branch(trunk.backbone, 1, ["7"], 32, 4).eval()
    torch.nn.init.normal_(trunk.branch.output)
    return trunk


def test_features_of_any_text_are_finite_and_do_not_depend_on_the_batch(trunk):
    together = trunk.features(AWKWARD + TEXTS)
    for row, text in enumerate(AWKWARD + TEXTS[:2]):
        torch.testing.assert_close(
            vars(together.take(torch.tensor([row]))), vars(trunk.features([text])), atol=1e-4, rtol=1e-4
        )


@pytest.mark.parametrize("view", ["whole", "learned", "full"])
def test_a_head_is_read_with_only_the_networks_that_it_uses(backbone, trunk, view):
    joined = TransformerTrunk(trunk.backbone, trunk.terms, trunk.lsa, load_backbone(backbone))
    joined.branch, calls = trunk.branch, set()
    features = joined.features(TEXTS)
    head = Head(fit_projection(features, "7", joined.query("cat")), [], {view: 1.0})
    with (
        joined.second.register_forward_hook(lambda *_: calls.add("full")),
        joined.branch.register_forward_hook(lambda *_: calls.add("learned")),
    ):
        (vectors,) = encode_texts(joined, [head], TEXTS)
    assert calls == {view} - {"whole"}
    torch.testing.assert_close(vectors, head(features), atol=0.03, rtol=0)


def test_the_end_of_a_ten_page_text_counts(trunk):
    text = " ".join(TEXTS * 12)
    features = trunk.features([f"{text} We saw an cat.", f"{text} We saw an dog."])
    assert features.spans[-1, 1] == len(text) + 15
    assert not torch.equal(*features.blocks["whole"])


@given(st.text("abc .!?\n。", max_size=600))
def test_passages_hold_every_token_once_and_fit_the_backbone(trunk, text):
    reading = trunk.backbone.read([text])
    expected = trunk.backbone.tokenizer.encode(text, add_special_tokens=False).ids
    assert [token for passage in reading.passages for token in passage.tokens] == expected
    assert max(len(passage.tokens) for passage in reading.passages) <= PASSAGE_TOKENS


def test_a_saved_trunk_gives_the_same_features_and_holds_no_pickle(trunk, tmp_path):
    save_trunk(trunk, tmp_path)
    torch.testing.assert_close(vars(load_trunk(tmp_path).features(TEXTS)), vars(trunk.features(TEXTS)))
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} <= {
        ".json",
        ".safetensors",
        ".txt",
    }


def test_a_token_of_one_document_gets_no_lsa_vector(backbone):
    trunk = pretrained_trunk(backbone, [*TEXTS, "zz zz zz zz"])
    assert trunk.backbone.tokenizer.token_to_id("z") not in trunk.terms
    assert trunk.backbone.tokenizer.token_to_id("red") in trunk.terms


def test_a_backbones_own_prompt_is_used(backbone, tmp_path):
    SentenceTransformer(backbone, prompts={"query": "cat ", "document": "red dog "}).save(
        str(tmp_path), create_model_card=False
    )
    loaded = load_backbone(str(tmp_path))
    assert [loaded.tokenizer.id_to_token(token) for token in loaded.prefix + loaded.suffix] == [
        "[CLS]",
        "red",
        "dog",
        "[SEP]",
    ]


def test_a_model_of_static_embeddings_can_be_the_backbone(trunk, tmp_path):
    static = StaticEmbedding(trunk.backbone.tokenizer, embedding_dim=16)
    SentenceTransformer(modules=[static]).save(str(tmp_path), create_model_card=False)
    whole = (
        pretrained_trunk(str(tmp_path), TEXTS)
        .features(["red cat", "cat red", "blue dog", ""])
        .blocks["whole"]
    )
    assert whole[0] @ whole[1] > 0.999 > whole[0] @ whole[2]
