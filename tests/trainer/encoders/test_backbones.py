"""Finding a backbone, against a stand-in for the hub on loopback."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from trainer.encoders import backbones
from trainer.encoders.backbones import locate_backbone
from trainer.encoders.pretrained import load_backbone
from trainer.errors import BackboneError, InputError

REFUSALS = {"gated": (401, "GatedRepo"), "unknown": (404, "RepoNotFound")}


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """The paths that the hub was asked for. It refuses the models of `REFUSALS`, and hangs on any other."""
    paths, finished = [], threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if self.path.startswith("/api/") and "some" not in self.path:  # The library's own business.
                return self.send_error(404)
            paths.append(self.path)
            if not (refusal := REFUSALS.get(self.path.split("/")[2])):
                return finished.wait()
            self.send_response(refusal[0])
            self.send_header("X-Error-Code", refusal[1])
            return self.end_headers()

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(backbones, "HUB_PATIENCE_SECONDS", 0.2)
        yield paths
        finished.set()
        server.shutdown()


def test_a_cached_backbone_loads_without_a_hub_that_hangs(asked, backbone, tmp_path):
    shutil.copytree(backbone, tmp_path / "models--some--model/snapshots/abc")
    (tmp_path / "models--some--model/refs").mkdir()
    (tmp_path / "models--some--model/refs/main").write_text("abc")
    assert load_backbone("some/model").licence == "Apache-2.0"
    assert len(asked) <= 1
    assert locate_backbone("some/model") == "some/model"


@pytest.mark.parametrize(
    ("name", "hint"),
    [("some/gated", "gated.*HF_TOKEN"), ("some/unknown", "neither"), ("/no/such/folder", "neither")],
)
def test_a_backbone_that_cannot_be_had_is_refused_with_the_reason(asked, name, hint):
    with pytest.raises(InputError, match=hint):
        locate_backbone(name)


@pytest.mark.parametrize(
    ("file", "change", "is_refused"),
    [
        ("modules.json", lambda modules: [modules[0] | {"type": "own.Transformer"}], True),
        (
            "config.json",
            lambda config: config | {"auto_map": {"AutoModel": "own.M"}, "model_type": "own"},
            True,
        ),
        (
            "config.json",
            lambda config: config | {"auto_map": {"AutoModel": "own.M"}, "architectures": ["M"]},
            True,
        ),
        ("config.json", lambda config: config | {"auto_map": {"AutoModel": "own.BertModel"}}, False),
    ],
)
def test_a_backbone_that_needs_its_own_code_is_refused_at_once(backbone, tmp_path, file, change, is_refused):
    folder = shutil.copytree(backbone, tmp_path / "model")
    (folder / file).write_text(json.dumps(change(json.loads((folder / file).read_text()))))
    if is_refused:
        with pytest.raises(InputError, match="code of its own"):
            locate_backbone(str(folder))
    else:
        assert load_backbone(locate_backbone(str(folder))).layers


@pytest.mark.parametrize("file", ["model.safetensors", "config.json"])
def test_a_damaged_backbone_is_named(backbone, tmp_path, file):
    folder = shutil.copytree(backbone, tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:100])
    with pytest.raises(BackboneError, match=str(folder)):
        load_backbone(str(folder))
