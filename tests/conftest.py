"""A tiny random-weight backbone and a corpus with planted aspects, so that most tests run in seconds."""

import os
import shutil

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

import pytest
from hypothesis import settings

from annotator.corpus import read_corpus
from annotator.settings import Settings
from annotator.study.records.studies import NewAspect, create_study, find_study
from annotator.workspace import Workspace
from benchmarks.rig import planted

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, the tests with servers stay in one process, and share one Label Studio."""
    for item in items:
        if item.get_closest_marker("servers"):
            item.add_marker(pytest.mark.xdist_group("servers"))


@pytest.fixture(scope="session", autouse=True)
def _own_settings():
    """A developer's own installation is out of reach."""
    for name in [name for name in os.environ if name.startswith("ASPECTWISE_")]:
        del os.environ[name]


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return str(planted.tiny_backbone(tmp_path_factory.mktemp("backbone")))


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    return planted.write_corpus(tmp_path_factory.mktemp("corpus") / "planted.csv")


@pytest.fixture
def workspace(tmp_path, backbone, monkeypatch):
    """An empty installation, which commands find through the environment."""
    monkeypatch.setenv("ASPECTWISE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ASPECTWISE_BACKBONE", backbone)
    opened = Workspace()
    yield opened
    opened.engine.dispose()


@pytest.fixture
def study(workspace, corpus_file):
    """The planted corpus, with no model and no judgments."""
    return _new_study(workspace, corpus_file)


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory, backbone, corpus_file):
    from annotator.study.training.preparing import catch_up

    workspace = Workspace(Settings(home=tmp_path_factory.mktemp("trained"), backbone=backbone))
    study = _new_study(workspace, corpus_file)
    for count in (60, 60):
        planted.answer_questions(workspace, study, count)
        catch_up(workspace, study)
    workspace.engine.dispose()
    return workspace.settings.home


@pytest.fixture
def trained(workspace, trained_home):
    """The planted corpus in `workspace`, with 120 judgments an aspect and a live version that knows them."""
    workspace.engine.dispose()
    shutil.rmtree(workspace.settings.home)
    shutil.copytree(trained_home, workspace.settings.home)
    return find_study(workspace, "planted")


def _new_study(workspace, corpus_file):
    aspects = [NewAspect(*item) for item in planted.ASPECTS.items()]
    return create_study(workspace, "planted", read_corpus(corpus_file), aspects, seed=0)[0]


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
