"""Each step of a notebook study: its median processor time, and the process's peak memory after it."""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

from annotator.corpus import read_texts
from benchmarks.speed.memory import Peak
from benchmarks.speed.studies import ASPECTS, backbone_for, write_corpus
from trainer.notebook import Study
from trainer.supervision.simulated import SimulatedAnnotator

ROUNDS, QUESTIONS = 15, 20


def time_notebook(data: Path, size: int) -> dict:
    results, seconds, rng, peak = {}, defaultdict(list), np.random.default_rng(0), Peak(os.getpid())

    def timed(label: str, work: Callable, *arguments: object):
        start = time.process_time()
        result = work(*arguments)
        seconds[label].append(time.process_time() - start)
        results[label] = {"processor": median(seconds[label]), "MB": peak.megabytes}
        return result

    with tempfile.TemporaryDirectory() as scratch:
        labels = write_corpus(data, size, corpus := Path(scratch, "corpus.csv"))
        texts = [document.text for document in read_texts(corpus, ["text"], "id")]
        study = timed("of", Study.of, texts, ASPECTS, backbone_for(size))
        for aspect in list(ASPECTS) * ROUNDS:
            questions = timed("questions", study.questions, aspect, QUESTIONS)
            answers = [SimulatedAnnotator().answer(labels[aspect], *rows, rng) for rows in questions]
            timed("learn", study.learn, aspect, questions, [answer.name.lower() for answer in answers])
        timed("encode 100", study.encode, texts[:100])
        timed("save", study.save, file := Path(scratch, "study.zip"))
        del study
        timed("load", Study.load, file)
    return results
