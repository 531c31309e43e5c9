import threading

import pytest

from annotator.cli.launcher import label_studio as launcher
from annotator.cli.launcher import processes, stack
from annotator.settings import Settings
from annotator.workspace import Workspace
from tests.system import servers


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory):
    """A real Label Studio of our own making, as the settings that reach it."""
    home, port = tmp_path_factory.mktemp("label-studio"), servers.free_port()
    settings = Settings(home=home, label_studio_environment=servers.LABEL_STUDIO_ENVIRONMENT)
    url, supervisor = f"http://127.0.0.1:{port}", processes.Supervisor(home, threading.Event())
    try:
        if not launcher.is_installed(servers.LABEL_STUDIO_ENVIRONMENT):
            launcher.install(servers.LABEL_STUDIO_ENVIRONMENT, supervisor)
        supervisor.start(launcher.service(settings, "127.0.0.1", port, url))
        supervisor.wait_until(lambda: stack.answers(url))
        yield {"label_studio_url": url, "label_studio_token": launcher.token(settings)}
    finally:
        supervisor.stop()


@pytest.fixture
def bridged(workspace, label_studio):
    """`workspace`, connected to that Label Studio."""
    return Workspace(Settings(**label_studio))
