"""One model on one task, through the use cases that the commands call."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotator.settings import Settings
from annotator.store.studies import Study
from annotator.study.evaluation.evaluation_sets import make_evaluation_set
from annotator.study.evaluation.simulation import STUDY
from annotator.study.models.caching import cache_pool, cached_features
from annotator.study.models.loading import head_of
from annotator.study.records.studies import create_study, find_aspect, find_study
from annotator.study.records.versions import require_live_version
from annotator.study.training.refitting import refit
from annotator.study.training.retraining import retrain
from annotator.workspace import Workspace
from benchmarks.paper_suite.task import Task
from benchmarks.results import RESULTS
from benchmarks.suite import prepared_home
from trainer.baselines import fit_baseline
from trainer.encoders.word_vectors import train_word2vec
from trainer.files import atomic_write


def run_baseline(task: Task, name: str) -> dict:
    with _study(task, None) as (workspace, study):
        task.teach(workspace, study, task.counts[-1])
        workspace.settings.word_vectors = _word_vectors(task)
        aspects = [find_aspect(study, name) for name in task.aspects]
        training_data = make_evaluation_set(workspace, study, aspects, {}).training_data(workspace, study)
    start = time.process_time()
    vectors = fit_baseline(name, training_data)(task.scored)
    seconds = time.process_time() - start
    return task.score(vectors) | {"seconds": seconds}


def run_fast(task: Task) -> dict:
    """The untrained backbone, and the default learner at each count of triplets."""
    with _study(task, prepared_home(task.corpus, task.split)) as (workspace, study):
        trunk = require_live_version(workspace, study).trunk
        untrained = cached_features(workspace, study, trunk, task.scored).blocks["whole"].float().numpy()
        results = {"backbone": task.score(dict.fromkeys(task.aspects, untrained))}
        for count in task.counts:
            if count:
                task.teach(workspace, study, count)
            cache_pool(workspace, study, trunk)
            refit(workspace, study)
            results[str(count)] = _live_score(task, workspace)
        return results


def run_deep(task: Task) -> dict:
    with _study(task, prepared_home(task.corpus, task.split)) as (workspace, study):
        task.teach(workspace, study, task.counts[-1])
        start = time.process_time()
        retrain(workspace, study, deep=True, publish=True)
        return _live_score(task, workspace) | {"seconds": time.process_time() - start}


def _live_score(task: Task, workspace: Workspace) -> dict:
    study = find_study(workspace, STUDY)
    version = require_live_version(workspace, study)
    features = cached_features(workspace, study, version.trunk, task.scored)
    heads = {name: head_of(workspace, study, version, find_aspect(study, name)) for name in task.aspects}
    return task.score({name: head(features).numpy() for name, head in heads.items()})


@contextmanager
def _study(task: Task, prepared: Path | None) -> Iterator[tuple[Workspace, Study]]:
    """A copy of a prepared study, or else the same study without features."""
    with tempfile.TemporaryDirectory() as scratch:
        if prepared:
            shutil.copytree(prepared, scratch, dirs_exist_ok=True)
        workspace = Workspace(Settings(home=Path(scratch), database_url=""))
        if not prepared:
            create_study(workspace, STUDY, task.split.corpus, task.split.aspects, seed=0)
        task.extend(workspace, find_study(workspace, STUDY))
        yield workspace, find_study(workspace, STUDY)
        workspace.engine.dispose()


def _word_vectors(task: Task) -> Path:
    path = RESULTS / f"words-{task.corpus}.bin"
    if not path.exists():
        with atomic_write(path) as draft:
            train_word2vec(task.unlabelled(), seed=0).save_word2vec_format(str(draft), binary=True)
    return path
