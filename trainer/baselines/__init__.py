"""What a study's model is compared with: the baselines of Jain et al. 2018, and the papers' bare encoders."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from trainer.errors import InputError
from trainer.reporting import Report, silent

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainer.encoders.training_data import TrainingData

Embedder = Callable[[Sequence[str]], "dict[str, NDArray]"]
"""Texts to (N, width) vectors by aspect key. An aspect that it could not learn is left out."""


@dataclass(frozen=True)
class Baseline:
    fit: str
    """A function in this package, from training data, a checkpoint folder and a report to an `Embedder`."""
    learns_from_triplets: bool = False


BASELINES = {
    "tf-idf": Baseline("counts:fit_tf_idf"),
    "rr-tf": Baseline("relevant_sentences:fit"),
    "doc2vec": Baseline("doc2vec:fit"),
    "lda": Baseline("counts:fit_lda"),
    "nvdm": Baseline("nvdm:fit"),
    "abae": Baseline("abae:fit"),
    "bow-triplet": Baseline("bag_of_words:fit", True),
    "nvdm-triplet": Baseline("nvdm:fit_to_triplets", True),
    "dssm": Baseline("dssm:fit", True),
    "gated-cnn": Baseline("bare_trunks:fit_gated_cnn", True),
    "ordered": Baseline("bare_trunks:fit_ordered", True),
    "ordered-orthogonal": Baseline("bare_trunks:fit_ordered_orthogonal", True),
}
QUICK_BASELINES = ("tf-idf", "lda", "bow-triplet")


def check_baseline(name: str) -> Baseline:
    if name not in BASELINES:
        raise InputError(f"There is no baseline {name!r}. Choose from {', '.join(BASELINES)}.")
    return BASELINES[name]


def fit_baseline(name: str, training_data: "TrainingData", report: Report = silent) -> Embedder:
    """Its vectors are of unit length, or zero. Its libraries are imported only now."""
    from sklearn.preprocessing import normalize

    with tempfile.TemporaryDirectory() as checkpoint_folder:
        embed = resolve_name(f"{__name__}.{check_baseline(name).fit}")(
            training_data, Path(checkpoint_folder), report
        )
    return lambda texts: {key: normalize(vectors, copy=False) for key, vectors in embed(texts).items()}


def for_every_aspect(training_data: "TrainingData", embed: Callable[[Sequence[str]], "NDArray"]) -> Embedder:
    """For a model that knows nothing of aspects."""
    return lambda texts: dict.fromkeys((aspect.key for aspect in training_data.aspects), embed(texts))
