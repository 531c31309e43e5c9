"""Sentences, for the baselines that read them one at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trainer.inference.passages import SENTENCE_END


def split_sentences(texts: Sequence[str]) -> tuple[list[str], NDArray[np.int64]]:
    """The S sentences, and (S,) the text of each. Every text has one, if only an empty one."""
    marked = (SENTENCE_END.sub("\\g<0>\0", text) for text in texts)
    found = [list(filter(str.strip, text.split("\0"))) or [""] for text in marked]
    owners = np.repeat(np.arange(len(texts)), list(map(len, found)))
    return [sentence for sentences in found for sentence in sentences], owners
