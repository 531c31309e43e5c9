"""What a deep retrain is given: the pool's texts, the judgments, and each document's settled position."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from annotator.store.files import remove, whole
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.documents import documents_by_id
from annotator.study.judgments import evidence_of
from annotator.study.models import head_and_pool, pool_documents
from annotator.study.versions import head_records
from annotator.workspace import Workspace
from trainer.encoders.lesson import AspectLesson, Lesson
from trainer.errors import ConflictError
from trainer.heads.highlights import relevant_spans
from trainer.heads.settling import settle

EXCERPT_CHARACTERS = 1000
RESUMABLE_GROWTH = 1.2


def lesson_of(workspace: Workspace, study: Study, version: Version) -> Lesson:
    """Check documents are left out, so that the checks can judge the result."""
    documents = pool_documents(workspace, study, version.trunk)
    rows = np.flatnonzero(~documents.is_check)
    positions = np.cumsum(~documents.is_check) - 1
    aspects, lenses = [], []
    with workspace.read() as session:
        stored = documents_by_id(session, documents.ids[rows].tolist())
        for aspect in study.aspects:
            triplets = evidence_of(session, aspect, documents.rows).training
            head, pool = head_and_pool(workspace, study, version, aspect)
            usable = triplets[np.flatnonzero(~documents.is_check[triplets.documents].any(1))]
            if len(usable):
                targets = settle(head, pool, triplets)[torch.from_numpy(rows)]
                renumbered = replace(usable, documents=positions[usable.documents])
                aspects.append(AspectLesson(str(aspect.id), renumbered, targets, aspect.description))
                lenses.append(head.lens)
    if not aspects:
        raise ConflictError("A deep retrain learns from judgments, and the study has none yet.")
    texts = [stored[document_id].text for document_id in documents.ids[rows].tolist()]
    spans = relevant_spans(lenses, documents.features(rows), EXCERPT_CHARACTERS)
    excerpts = [
        " ".join(text[start:end] for start, end in kept) or text
        for text, kept in zip(texts, spans, strict=True)
    ]
    summaries = frozenset(np.flatnonzero(documents.roles[rows] == "summary").tolist())
    return Lesson(
        texts, excerpts, aspects, study.backbone, study.seed, summaries, workspace.settings.word_vectors
    )


def resumed(lesson: Lesson, version: Version, workshop: Path) -> Lesson:
    """The lesson with the targets of an interrupted run, if little has changed since; else a clean start."""
    stamps = [record.stamp for record in head_records(version).values()]
    setting = [
        len(lesson.texts),
        [a.key for a in lesson.aspects],
        [[s.wording_id, s.excluded] for s in stamps],
    ]
    about, targets = workshop / "lesson.json", workshop / "targets.safetensors"
    if about.exists():
        earlier = json.loads(about.read_text())
        if earlier["setting"] == setting and 1 <= lesson.judgments / earlier["judgments"] < RESUMABLE_GROWTH:
            saved = load_file(targets)
            return replace(lesson, aspects=[replace(a, targets=saved[a.key]) for a in lesson.aspects])
    remove(workshop)
    with whole(workshop) as draft:
        draft.mkdir()
        save_file({aspect.key: aspect.targets for aspect in lesson.aspects}, draft / targets.name)
        (draft / about.name).write_text(json.dumps({"setting": setting, "judgments": lesson.judgments}))
    return lesson
