import pytest


@pytest.fixture
def file(tmp_path):
    """Writes text, as UTF-8 with its own line ends, or bytes to a named file."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
