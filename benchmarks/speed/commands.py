"""Each command as a process of its own: its seconds, its processor time and its peak memory."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from annotator.corpus import write_rows
from benchmarks.speed.processes import timed_command
from benchmarks.speed.studies import ASPECTS, STUDY, backbone_for, home_of, new_documents, write_corpus
from trainer.supervision.simulated import SimulatedAnnotator


def judgments_for(size: int) -> int:
    return 900 if size <= 2000 else 10_000


def time_commands(data: Path, size: int) -> dict:
    shutil.rmtree(home := home_of(size), ignore_errors=True)
    results, backbone = {}, backbone_for(size)
    with tempfile.TemporaryDirectory() as scratch:

        def timed(label: str, *arguments: object) -> str:
            output, results[label] = timed_command(arguments, Path(scratch), home=home, backbone=backbone)
            return output

        labels, first = write_corpus(data, size, Path(scratch, "corpus.csv")), next(iter(ASPECTS))
        timed("--help", "--help")
        timed("inspect", "inspect", "corpus.csv")
        timed(
            "new", "new", STUDY, "corpus.csv", *(f"--aspect={name}: {text}" for name, text in ASPECTS.items())
        )
        rng, rows = np.random.default_rng(0), []
        for name in ASPECTS:
            count = judgments_for(size) // len(ASPECTS)
            for question in map(
                json.loads,
                timed("questions", "questions", STUDY, "--aspect", name, "--count", count).splitlines(),
            ):
                shown = (int(question[side]) for side in ("anchor", "left", "right"))
                answer = SimulatedAnnotator().answer(labels[name], *shown, rng).name.lower()
                rows.append({"question": question["id"], "answer": answer})
        timed("first question", "questions", STUDY, "--aspect", first, "--count", 1)
        write_rows(Path(scratch, "answers.csv"), ["question", "answer"], rows)
        timed("judgments import", "judgments", "import", STUDY, "answers.csv")
        timed("train, reading the pool", "train", STUDY)
        timed("similar, reading the rest", "similar", STUDY, "--aspect", first, "--id", 0)
        timed("status", "status", STUDY)
        timed("similar", "similar", STUDY, "--aspect", first, "--id", 1)
        timed("similar, by text", "similar", STUDY, "--aspect", first, "--text", "Dark, with a thin head")
        timed("add, all known", "add", STUDY, "corpus.csv")
        write_rows(Path(scratch, "more.csv"), ["id", "text"], new_documents("file", 100))
        timed("add 100", "add", STUDY, "more.csv")
        timed("similar, after adding", "similar", STUDY, "--aspect", first, "--id", 1)
        timed("vectors", "vectors", STUDY, "vectors.parquet")
        timed("rank", "rank", STUDY, "--like", 1, "ranked.csv")
        timed("export", "export", STUDY, "encoders")
        timed("judgments export", "judgments", "export", STUDY, "judgments.csv")
        timed("backup", "backup", STUDY, "backup.zip")
        home = Path(scratch, "other")
        timed("restore", "restore", "backup.zip")
    return results
