"""The default backbones read English only. Other texts get one that reads them."""

from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from trainer.encoders import DEFAULT_BACKBONE, MULTILINGUAL_BACKBONE

SAMPLE_TEXTS, CHARACTERS_READ = 200, 300
SURE = 0.9
MOST_FOREIGN_SHARE = 0.05
"""A few stray texts are not worth a backbone that is weaker on English."""


def suitable_backbone(backbone: str, texts: Sequence[str]) -> str:
    """The multilingual one in place of the default, where that cannot read the texts. Any other stays."""
    if backbone != DEFAULT_BACKBONE:
        return backbone
    sample = [text[:CHARACTERS_READ] for text in texts[:: -(-len(texts) // SAMPLE_TEXTS)]]
    is_foreign = sum(map(_is_foreign, sample)) > MOST_FOREIGN_SHARE * len(sample)
    return MULTILINGUAL_BACKBONE if is_foreign else backbone


def _is_foreign(text: str) -> bool:
    """A short text may have no sure language, but another script is proof enough."""
    letters = list(filter(str.isalpha, text))
    if sum(letter > "\u024f" for letter in letters) > len(letters) / 2:
        return True
    language, chance = _identifier().classify(text)
    return language != "en" and chance > SURE


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
