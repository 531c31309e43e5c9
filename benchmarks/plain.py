"""The plain export beside the live model, after 1,000 answers and a deep retrain."""

import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
import onnxruntime
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from annotator.settings import Settings
from annotator.study.evaluation.simulation import STUDY, Plan, Run
from annotator.study.evaluation.splits import LabelledSplit
from annotator.study.exchange.exporting import export_plain
from annotator.study.models.vectors import encode
from annotator.study.records.documents import chunks
from annotator.study.records.studies import find_study
from annotator.study.records.versions import make_release
from annotator.study.training.retraining import retrain
from annotator.workspace import Workspace
from benchmarks.corpora import load_split
from benchmarks.suite import prepared_home
from trainer.exploration.overlap import shared_neighbours
from trainer.inference.trunk import Trunk

ANSWERS = 1000


def run_plain(data: Path, corpus: str) -> dict:
    split = load_split(data, corpus)
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(prepared_home(corpus, split), Path(scratch, "home"))
        run = Run(Workspace(Settings(home=home, database_url="")), split, Plan([ANSWERS], deep=False), 0)
        while run.answered < ANSWERS:
            run.answer_round(ANSWERS)
        retrain(run.workspace, run.study, deep=True, publish=True)
        return compare(run.workspace, split, Path(scratch, "export"))


def compare(workspace: Workspace, split: LabelledSplit, folder: Path) -> dict:
    study = find_study(workspace, STUDY)
    release, start = make_release(workspace, study), time.process_time()
    paths = export_plain(workspace, study, release, folder)
    seconds = time.process_time() - start
    forms = {
        "live": (live := encode(workspace, study, release.version, split.unseen)),
        "plain": {path.name: SentenceTransformer(str(path)).encode(split.unseen) for path in paths},
        "int8": {path.name: in_int8(path)(split.unseen) for path in paths},
    }
    with without_bfloat16():
        forms["float32"] = encode(workspace, study, release.version, split.unseen)
    return {"processor seconds": seconds} | {
        form: {
            "MAP": fmean(scores.map for scores in split.retrieval(vectors).values()),
            "AUC": fmean(scores.auc for scores in split.retrieval(vectors).values()),
            "shared neighbours": fmean(shared_neighbours(live[a], vectors[a], len(live[a])) for a in live),
            "lowest cosine": min(float((live[a] * vectors[a]).sum(1).min()) for a in live),
        }
        for form, vectors in forms.items()
    }


def without_bfloat16() -> AbstractContextManager:
    return patch.object(Trunk, "has_bfloat16", False)


def in_int8(folder: Path, batch_size: int = 1) -> Callable[[Sequence[str]], np.ndarray]:
    """A plain export in ONNX Runtime, on as many threads as torch has."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(folder / "onnx/model_int8.onnx", options)
    return partial(_run, session, Tokenizer.from_file(str(folder / "onnx/tokenizer.json")), batch_size)


def _run(
    session: onnxruntime.InferenceSession, tokenizer: Tokenizer, batch_size: int, texts: Sequence[str]
) -> np.ndarray:
    """Sorted by length, as sentence-transformers does it."""
    order, parts = np.argsort([len(tokenizer.encode(text)) for text in texts]), []
    for rows in chunks(order.tolist(), batch_size):
        batch = tokenizer.encode_batch([texts[row] for row in rows])
        inputs = {
            "input_ids": [one.ids for one in batch],
            "attention_mask": [one.attention_mask for one in batch],
        }
        parts += session.run(["sentence_embedding"], inputs)
    return np.concatenate(parts)[order.argsort()]
