"""What a deep retrain is given: the pool's texts, the judgments, and each document's pseudo-label."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file

from annotator.store.checksums import is_whole, well_formed
from annotator.store.enums import DocumentRole
from annotator.store.files import remove, stored
from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.loading import learner_of, pool_documents
from annotator.study.records.documents import chunks, documents_by_id
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.encoders.assembling import make_training_data
from trainer.encoders.training_data import TrainingData

RESUMABLE_GROWTH = 1.2


def training_data_of(workspace: Workspace, study: Study, version: Version) -> TrainingData:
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
    training_data = make_training_data(
        learners, ~documents.is_check, texts, features, study.backbone, study.seed
    )
    summaries = frozenset(np.flatnonzero(documents.roles[rows] == DocumentRole.SUMMARY).tolist())
    return replace(training_data, summaries=summaries, word_vectors=workspace.settings.word_vectors)


def resumed(training_data: TrainingData, version: Version, checkpoint_folder: Path) -> TrainingData:
    """With the targets of an interrupted run, if little has changed since; else a clean start."""
    inputs = [record.inputs for record in head_records(version).values()]
    setting = [
        len(training_data.texts),
        [[a.key, a.targets is not None] for a in training_data.aspects],
        [[s.wording_id, s.excluded] for s in inputs],
    ]
    about, targets = checkpoint_folder / "lesson.json", checkpoint_folder / "targets.safetensors"
    if (
        is_whole(checkpoint_folder, thorough=True)
        and well_formed(checkpoint_folder)
        and about.exists()
        and targets.exists()
    ):
        earlier = json.loads(about.read_text())
        if (
            earlier["setting"] == setting
            and 1 <= training_data.judgments / earlier["judgments"] < RESUMABLE_GROWTH
        ):
            saved = load_file(targets)
            return replace(
                training_data, aspects=[replace(a, targets=saved.get(a.key)) for a in training_data.aspects]
            )
    remove(checkpoint_folder)
    with stored(checkpoint_folder) as draft:
        draft.mkdir()
        save_file(
            {a.key: a.targets for a in training_data.aspects if a.targets is not None}, draft / targets.name
        )
        (draft / about.name).write_text(
            json.dumps({"setting": setting, "judgments": training_data.judgments})
        )
    return training_data
