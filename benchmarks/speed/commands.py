"""Each command as a process of its own: its seconds and its peak memory."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import PIPE

import numpy as np

from annotator.corpus import write_rows
from benchmarks.rig.servers import environment
from benchmarks.speed.memory import Peak
from benchmarks.speed.studies import ASPECTS, STUDY, backbone_for, home_of, write_corpus
from trainer.supervision.simulated import SimulatedAnnotator


def judgments_for(size: int) -> int:
    return 900 if size <= 2000 else 10_000


def time_commands(data: Path, size: int) -> dict:
    shutil.rmtree(home := home_of(size), ignore_errors=True)
    results, backbone = {}, backbone_for(size)
    with tempfile.TemporaryDirectory() as scratch:

        def timed(label: str, *arguments: object) -> str:
            command = list(map(str, [Path(sys.executable).with_name("aspectwise"), *arguments]))
            settings, start = environment({"home": home, "backbone": backbone}), time.perf_counter()
            process = subprocess.Popen(
                command, env=settings, cwd=scratch, stdout=PIPE, stderr=PIPE, text=True
            )
            peak, (output, errors) = Peak(process.pid), process.communicate()
            assert process.returncode == 0, errors
            results[label] = {"seconds": time.perf_counter() - start, "MB": peak.megabytes}
            print(label, results[label], flush=True)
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
        timed("vectors", "vectors", STUDY, "vectors.parquet")
        timed("rank", "rank", STUDY, "--like", 1, "ranked.csv")
        timed("export", "export", STUDY, "encoders")
        timed("judgments export", "judgments", "export", STUDY, "judgments.csv")
        timed("backup", "backup", STUDY, "backup.zip")
        home = Path(scratch, "other")
        timed("restore", "restore", "backup.zip")
    return results
