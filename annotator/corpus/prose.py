"""Tells running text from names and codes, also in scripts that put no spaces between words."""

import re

PROSE_WORDS = 4
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"  # Thai to Chinese.
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_LONGEST_UNSPACED_NAME = 11


def word_count(text: str) -> int:
    # Words that are written without spaces have about two characters.
    return len(text.split()) + len(_UNSPACED_CHARACTER.findall(text)) // 2


def reads_like_text(name: str) -> bool:
    is_long = len(_UNSPACED_CHARACTER.findall(name)) > _LONGEST_UNSPACED_NAME
    return is_long or len(name.split()) >= PROSE_WORDS or name.endswith(("。", "！"))


def words(text: str) -> list[str]:
    """Without case and punctuation."""
    return _WORD.findall(text.casefold())
