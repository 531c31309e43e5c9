"""The benchmark corpora, their aspects, and their splits."""

from dataclasses import replace
from pathlib import Path

from annotator.corpus import read_corpus
from annotator.study.evaluation.splits import LabelledSplit, labelled_split, split_corpus
from annotator.study.records.studies import NewAspect

DESCRIPTIONS = {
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
CEBAB_WORDINGS = {
    "good": DESCRIPTIONS["cebab"],
    "vague": dict.fromkeys(DESCRIPTIONS["cebab"], "what it was like"),
    "misleading": {
        "food": DESCRIPTIONS["cebab"]["service"],
        "service": DESCRIPTIONS["cebab"]["ambiance"],
        "ambiance": DESCRIPTIONS["cebab"]["food"],
    },
}


def load_split(data: Path, name: str, wording: str = "good") -> LabelledSplit:
    corpus = read_corpus(data / f"{name}.jsonl.gz", text_columns=["text"], id_column="id")
    descriptions = CEBAB_WORDINGS[wording] if name == "cebab" else DESCRIPTIONS[name]
    aspects = [NewAspect(*item) for item in descriptions.items()]
    if name != "cebab":
        return split_corpus(corpus, aspects)
    # The edits are near-copies, so only originals count. The study gets those labelled on every aspect.
    originals = [document for document in corpus.documents if document.fields["labels.is_original"] == "true"]
    whole = labelled_split(replace(corpus, documents=originals), originals, [], aspects)
    complete = [all(labels.values[row] for labels in whole.labels.values()) for row in range(len(originals))]
    seen = [document for document, is_complete in zip(originals, complete, strict=True) if is_complete]
    unseen = [document for document, is_complete in zip(originals, complete, strict=True) if not is_complete]
    return labelled_split(corpus, seen, unseen, aspects)
