import pytest

from annotator.settings import Settings
from annotator.workspace import Workspace
from benchmarks.rig import servers
from tests.system.scene import Scene


@pytest.fixture(scope="session")
def label_studio_home(tmp_path_factory):
    return tmp_path_factory.mktemp("label-studio")


@pytest.fixture(scope="session")
def label_studio(label_studio_home):
    with servers.label_studio(label_studio_home) as settings:
        yield settings


@pytest.fixture(scope="session")
def theirs(tmp_path_factory):
    """One that a team already runs, which has no fence."""
    with servers.label_studio(tmp_path_factory.mktemp("theirs"), fenced=False) as settings:
        yield settings


@pytest.fixture
def bridged(workspace, label_studio):
    """`workspace`, connected to that Label Studio."""
    return Workspace(Settings(**label_studio))


@pytest.fixture
def scene(trained, bridged, label_studio, monkeypatch):
    for name, value in label_studio.items():  # For commands.
        monkeypatch.setenv(f"ASPECTWISE_{name.upper()}", value)
    return Scene(bridged)


@pytest.fixture
def their_scene(trained, theirs):
    return Scene(Workspace(Settings(**theirs)))
