import pytest

from annotator.study.records.studies import find_study, pause_aspect
from benchmarks.rig.planted import answer_questions
from tests.chat_server import chat_server


@pytest.fixture
def endpoint():
    with chat_server() as mock:
        yield mock


@pytest.fixture
def judged(workspace, study):
    """No model, and 20 of a person's answers in the one aspect that is asked."""
    study = _only_colour(workspace, study)
    answer_questions(workspace, study, 20)
    return study


@pytest.fixture
def learning(workspace, trained):
    return _only_colour(workspace, trained)


def _only_colour(workspace, study):
    pause_aspect(workspace, study, study.aspects[1], True)
    return find_study(workspace, study.name)
