"""Jain et al. 2018, §4.1: triplets from PICO summaries, scored on Cohen's reviews, whose labels none sees."""

import random
from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

from annotator.corpus import read_corpus
from annotator.store.studies import Study
from annotator.study.exchange.deriving import derive_from_summaries
from annotator.study.models.vectors import with_joined
from annotator.study.records.documents import add_documents
from annotator.study.records.studies import NewAspect, add_aspect
from annotator.workspace import Workspace
from benchmarks.corpora import load_split
from benchmarks.paper_suite.task import Task
from trainer.evaluation.retrieval import cross_auc

ASPECTS = {
    "population": "the patients in the trial and their condition",
    "intervention": "the drug or treatment that was given",
    "outcome": "the outcomes that were measured",
}
ABSTRACTS = 400


def cohen_task(data: Path) -> Task:
    split, pico = load_split(data, "cohen"), read_corpus(data / "pico.jsonl.gz", ["text"], "id")
    held_out = {document.id for document in read_corpus(data / "cohen.jsonl.gz", ["text"], "id").documents}
    foreign = [document for document in pico.documents if document.id.removeprefix("pmid-") not in held_out]

    def add_pico(workspace: Workspace, study: Study) -> None:
        complete = [document for document in foreign if document.fields["summaries.population"]]
        add_documents(workspace, study, replace(pico, documents=random.Random(0).sample(complete, ABSTRACTS)))
        for item in ASPECTS.items():
            add_aspect(workspace, study, NewAspect(*item))

    def teach(workspace: Workspace, study: Study, count: int) -> None:
        derive_from_summaries(workspace, study, {name: f"summaries.{name}" for name in ASPECTS}, count)

    def score(vectors: dict[str, NDArray]) -> dict:
        return {"auc": cross_auc(with_joined(vectors), {"review": split.unseen_classes("review")})}

    def unlabelled() -> list[str]:
        return [document.full_text for document in [*foreign, *split.corpus.documents]]

    return Task(
        "cohen", split, list(ASPECTS), (0, 2 * ABSTRACTS), teach, split.unseen, score, unlabelled, add_pico
    )
