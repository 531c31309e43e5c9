import pytest

from annotator.settings import Settings
from annotator.store.ledger import Judgment
from annotator.workspace import Workspace
from benchmarks.rig import servers
from tests.system.scene import Scene


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory):
    with servers.label_studio(tmp_path_factory.mktemp("label-studio")) as settings:
        yield settings


@pytest.fixture
def bridged(workspace, label_studio):
    """`workspace`, connected to that Label Studio."""
    return Workspace(Settings(**label_studio))


@pytest.fixture
def scene(trained, bridged):
    scene = Scene(bridged)
    with bridged.write() as session:
        session.execute(Judgment.__table__.delete())
    return scene
