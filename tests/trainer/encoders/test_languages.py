"""The texts are model-written."""

import pytest

from annotator.corpus import read_corpus
from annotator.example import EXAMPLE_FILE
from trainer.encoders import DEFAULT_BACKBONE, MULTILINGUAL_BACKBONE
from trainer.encoders.languages import suitable_backbone

ENGLISH = [document.text for document in read_corpus(EXAMPLE_FILE).documents]
FOREIGN = [
    "บัตรของฉันหาย",
    "我的卡丢了",
    "Meine Karte ist gestern verloren gegangen.",
    "J'ai perdu ma carte hier soir.",
]


@pytest.mark.parametrize("text", FOREIGN)
def test_a_corpus_with_a_good_part_in_another_language_gets_the_multilingual_backbone(text):
    assert suitable_backbone(DEFAULT_BACKBONE, [text] * 3) == MULTILINGUAL_BACKBONE
    assert suitable_backbone(DEFAULT_BACKBONE, ENGLISH[:80] + [text] * 20) == MULTILINGUAL_BACKBONE
    assert suitable_backbone("my/own", [text] * 3) == "my/own"


@pytest.mark.parametrize(
    "texts", [ENGLISH, ENGLISH + FOREIGN, ["card lost", "top up", "VPN error 809", "ok", "12"]]
)
def test_english_keeps_the_default(texts):
    assert suitable_backbone(DEFAULT_BACKBONE, texts) == DEFAULT_BACKBONE
