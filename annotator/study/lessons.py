"""What a deep retrain is given: the pool's texts, the judgments, and each document's settled position."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file

from annotator.store.files import remove, stored
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.choosing import learner_of
from annotator.study.documents import chunks, documents_by_id
from annotator.study.models import pool_documents
from annotator.study.versions import head_records
from annotator.workspace import Workspace
from trainer.encoders.lesson import Lesson
from trainer.encoders.lesson_making import make_lesson

RESUMABLE_GROWTH = 1.2


def lesson_of(workspace: Workspace, study: Study, version: Version) -> Lesson:
    """Check documents are left out, so that the checks can judge the result."""
    documents = pool_documents(workspace, study, version.trunk)
    rows = np.flatnonzero(~documents.is_check)
    with workspace.read() as session:
        found = documents_by_id(session, documents.ids[rows].tolist())
        learners = {
            aspect.name: learner_of(workspace, session, study, version, aspect) for aspect in study.aspects
        }
    texts = [found[document_id].text for document_id in documents.ids[rows].tolist()]
    features = map(documents.features, chunks(rows.tolist(), 1024))
    lesson = make_lesson(learners, ~documents.is_check, texts, features, study.backbone, study.seed)
    summaries = frozenset(np.flatnonzero(documents.roles[rows] == "summary").tolist())
    return replace(lesson, summaries=summaries, word_vectors=workspace.settings.word_vectors)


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
    with stored(workshop) as draft:
        draft.mkdir()
        save_file({aspect.key: aspect.targets for aspect in lesson.aspects}, draft / targets.name)
        (draft / about.name).write_text(json.dumps({"setting": setting, "judgments": lesson.judgments}))
    return lesson
