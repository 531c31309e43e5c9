"""The benchmark corpora, their aspects, and their splits."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from annotator.corpus import Corpus, SourceDocument, read_corpus
from annotator.study.evaluation.splits import LabelledSplit, labelled_split, seen_and_unseen
from annotator.study.records.studies import NewAspect
from benchmarks.graded import GradedLabels
from trainer.encoders import AND, DEFAULT_BACKBONE

DESCRIPTIONS = {
    "banking": {"intent": "what the customer wants or what went wrong"},
    "pico": {
        "intervention": "the treatment or intervention that the trial tested",
        "outcome": "the outcomes that the trial measured",
    },
    "cebab": {
        "food": "the quality of the food",
        "service": "the service and the staff",
        "ambiance": "the ambiance, atmosphere and decor",
    },
    "hotel_restaurant": {
        "domain": "whether the review is about a hotel or a restaurant",
        "sentiment": "how positive or negative the reviewer's opinion is",
    },
    "cohen": {"review": "the class of drug and the condition that it treats"},
    "beer": {
        "look": "the appearance of the beer: colour, head and lacing",
        "aroma": "the smell and aroma of the beer",
        "palate": "the mouthfeel: body and carbonation",
        "taste": "the taste and flavour of the beer",
    },
}
MEASURES = dict.fromkeys(DESCRIPTIONS, "auc") | {"banking": "map", "pico": "map"}
"""AUC hardly moves where an aspect has many values."""
BACKBONES = {
    "default": DEFAULT_BACKBONE,
    **dict(zip(["e5", "minilm"], DEFAULT_BACKBONE.split(AND), strict=True)),
}


def load_split(data: Path, name: str, documents: int | None = None) -> LabelledSplit:
    """The study gets only its first `documents`, if a number is given."""
    corpus = read_corpus(data / f"{name}.jsonl.gz", text_columns=["text"], id_column="id")
    aspects = [NewAspect(*item) for item in DESCRIPTIONS[name].items()]
    if name == "pico":
        return _graded_split(corpus, aspects, np.load(data / "pico_summary_vectors.npz"), documents)
    seen, unseen = _cebab_parts(corpus, aspects) if name == "cebab" else seen_and_unseen(corpus.documents)
    return labelled_split(corpus, seen[:documents], unseen, aspects)


def _graded_split(
    corpus: Corpus, aspects: list[NewAspect], summaries: NpzFile, documents: int | None
) -> LabelledSplit:
    rows = {key: row for row, key in enumerate(summaries["id"])}
    seen, unseen = seen_and_unseen([document for document in corpus.documents if document.id in rows])
    order = [rows[document.id] for document in [*seen[:documents], *unseen]]
    labels = {a.name: GradedLabels(summaries[a.name][order].astype(np.float32)) for a in aspects}
    return replace(labelled_split(corpus, seen[:documents], unseen, []), aspects=aspects, labels=labels)


def _cebab_parts(
    corpus: Corpus, aspects: list[NewAspect]
) -> tuple[list[SourceDocument], list[SourceDocument]]:
    # The edits are near-copies, so only originals count. The study gets those labelled on every aspect.
    originals = [document for document in corpus.documents if document.fields["labels.is_original"] == "true"]
    whole = labelled_split(replace(corpus, documents=originals), originals, [], aspects)
    complete = [all(labels.values[row] for labels in whole.labels.values()) for row in range(len(originals))]
    seen = [document for document, is_complete in zip(originals, complete, strict=True) if is_complete]
    unseen = [document for document, is_complete in zip(originals, complete, strict=True) if not is_complete]
    return seen, unseen
