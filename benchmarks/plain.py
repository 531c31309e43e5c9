"""The plain export beside the live model, and bfloat16 beside float32, on CEBaB."""

import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from sentence_transformers import SentenceTransformer

from annotator.settings import Settings
from annotator.study.evaluation.simulation import Plan, Run, prepare_simulation
from annotator.study.exchange.exporting import export_plain
from annotator.study.models.vectors import encode
from annotator.study.records.versions import make_release
from annotator.workspace import Workspace
from benchmarks.corpora import load_split
from trainer.export.plain import Plain
from trainer.inference.trunk import Trunk

BUDGETS = (200, 1000)
"""The first comes before any deep retrain."""


def run_plain(data: Path) -> dict:
    split, results = load_split(data, "cebab"), {}
    with tempfile.TemporaryDirectory() as scratch:
        prepare_simulation(split, home := Path(scratch, "home"), None)
        run = Run(Workspace(Settings(home=home, auto_deep_minutes=float("inf"))), split, Plan(BUDGETS), 0)
        for budget in BUDGETS:
            while run.answered < budget:
                run.answer_round(budget)
            results[f"{budget} answers"] = compare(run, Path(scratch, str(budget)))
    return results


def compare(run: Run, folder: Path) -> dict:
    workspace, study, split = run.workspace, run.study, run.split
    release, start = make_release(workspace, study), time.process_time()
    paths = export_plain(workspace, study, release, folder)
    seconds = time.process_time() - start
    plain = {path.name: SentenceTransformer(str(path)).encode(split.unseen) for path in paths}
    live = encode(workspace, study, release.version, split.unseen)
    with patch.object(Trunk, "accelerated", lambda _: nullcontext()):
        in_float32 = encode(workspace, study, release.version, split.unseen)
    return {
        **{
            name: fmean(scores.auc for scores in split.retrieval(found).values())
            for name, found in [("live", live), ("float32", in_float32), ("plain", plain)]
        },
        "lowest cosine of the two precisions": min(
            float((live[a] * in_float32[a]).sum(1).min()) for a in live
        ),
        "shared neighbours": fmean(
            Plain.load(workspace.files(study).plain(release.number)).neighbours.values()
        ),
        "processor seconds": seconds,
    }
