"""How often what a screen shows of an abstract holds the phrases that people marked in it (EBM-NLP)."""

import gzip
import json
import random
import tempfile
from pathlib import Path
from statistics import fmean

from annotator.corpus import read_corpus, write_rows
from annotator.settings import Settings
from annotator.store.enums import Purpose
from annotator.study.questions.highlights import highlighted
from annotator.study.records.documents import find_documents
from annotator.study.records.excerpts import excerpt_of
from annotator.study.records.screens import Draft
from annotator.study.records.studies import NewAspect, create_study, find_study
from annotator.study.training.preparing import catch_up
from annotator.workspace import Workspace
from trainer.selection.sentences import opening_sentences

ASPECTS = {
    "population": "the patients or participants in the trial",
    "intervention": "the treatment or intervention that the trial tested",
    "outcome": "the outcomes that the trial measured",
}
TUNED_ON, REPORTED = 200, 300
"""The rule was chosen on the first abstracts of the shuffled corpus, and is measured on the next."""


def run_excerpts(data):
    with gzip.open(data / "pico.jsonl.gz", "rt") as lines:
        rows = [row for row in map(json.loads, lines) if row["labels"]["source"] == "ebm_nlp"]
    random.Random(0).shuffle(rows)
    rows = rows[TUNED_ON : TUNED_ON + REPORTED]
    with tempfile.TemporaryDirectory() as folder:
        workspace, file = Workspace(Settings(home=Path(folder), database_url="")), Path(folder) / "pico.jsonl"
        write_rows(file, ["id", "text"], ({"id": row["id"], "text": row["text"]} for row in rows))
        aspects = [NewAspect(*item) for item in ASPECTS.items()]
        catch_up(workspace, create_study(workspace, "pico", read_corpus(file), aspects, seed=0)[0])
        study = find_study(workspace, "pico")
        with workspace.read() as session:
            documents = find_documents(session, study, [row["id"] for row in rows])

        def picked(shown):
            drafts = highlighted(workspace, study, shown, [Draft((d.id,), Purpose.RANDOM) for d in documents])
            return [draft.highlights[0] for draft in drafts]

        together, opening = picked(study.aspects), [opening_sentences(d.text, 0) for d in documents]
        ways = {
            "one aspect a screen": {aspect.name: picked([aspect]) for aspect in study.aspects},
            "all three aspects": dict.fromkeys(ASPECTS, together),
            "the first three sentences": dict.fromkeys(ASPECTS, opening),
        }
    return {way: _score(rows, documents, highlights) for way, highlights in ways.items()}


def _score(rows, documents, highlights):
    held, phrases, words = {}, [], 0
    for aspect, spans in highlights.items():
        found = []
        for row, document, excerpt in zip(rows, documents, map(excerpt_of, documents, spans), strict=True):
            shown = (" ".join(text.strip() for text, _ in excerpt.sentences) or document.text).lower()
            marked = [phrase.strip(" .") for phrase in row["summaries"][aspect].lower().split("; ")]
            found.append([phrase in shown for phrase in marked if phrase])
            words += excerpt.words
        held[aspect] = fmean(map(any, found))
        phrases += [fmean(one) for one in found if one]
    shares = {
        "holds a marked phrase": fmean(held.values()),
        **held,
        "of the marked phrases": fmean(phrases),
        "of the words": words / len(highlights) / sum(document.words for document in documents),
    }
    return {name: round(share, 3) for name, share in shares.items()}
