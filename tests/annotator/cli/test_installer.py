"""The real pip, in an environment of its own, against indexes of empty stand-ins for PyTorch's builds."""

import os
import shutil
import subprocess
import sys
import threading
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zipfile import ZipFile

import pytest

from annotator.cli import installer
from annotator.cli.launcher.label_studio import uv_environment

ROOT = Path(__file__).parents[3]
INDEXES = {"pypi": "9.0", "mirror": "9.0", "whl/cpu": "9.0+cpu", "whl/cu126": "9.0+cu126"}
NEW_GPU, OLD_GPU = "580.65.06, 9.0", "580.65.06, 6.1"


def write_wheel(folder, version):
    folder.mkdir(parents=True)
    with ZipFile(folder / f"torch-{version}-py3-none-any.whl", "w") as wheel:
        info = f"torch-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")


def write_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """Their address, and the paths that have been asked for."""
    folder, asked = tmp_path_factory.mktemp("indexes"), []

    class Index(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    for name, version in INDEXES.items():
        write_wheel(folder / name / "torch", version)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def install(indexes, tmp_path):
    """Runs the installer, whose PyPI and PyTorch index are the stand-ins. Gives the build and the output."""
    address, asked = indexes
    asked.clear()
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "pip").symlink_to(Path(pytest.importorskip("pip").__file__).parent)
    (tmp_path / "constraints.txt").write_text("torch==9.0\n")
    (tmp_path / "pyproject.toml").write_text('[project]\ndependencies = ["torch>=2"]\n')
    code = (
        f"import runpy; main = runpy.run_path({installer.__file__!r})['main']; "
        f"main.__globals__.update(PYPI='{address}/pypi', TORCH_INDEXES='{address}/whl'); main()"
    )

    def run(gpu="", **settings):
        write_program(tmp_path / "nvidia-smi", f"echo {gpu}")
        own = {"PATH": str(tmp_path), "PIP_CONFIG_FILE": os.devnull, "PIP_NO_CACHE_DIR": "1"}
        own |= {"PIP_INDEX_URL": f"{address}/pypi"} | {k: v.format(address) for k, v in settings.items()}
        command = [tmp_path / "venv/bin/python", "-c", code, tmp_path, "--dependencies-only"]
        result = subprocess.run(command, env=own, capture_output=True, text=True)
        assert result.stdout == ""
        found = [info.stem.removeprefix("torch-") for info in packages.glob("torch-*.dist-info")]
        assert bool(result.returncode) == (not found), result.stderr
        return found, result.stderr

    return run


@pytest.mark.parametrize(
    ("listed", "build"),
    [
        (NEW_GPU, "pypi"),
        (OLD_GPU, "cu126"),
        ("550.54.15, 8.6", "cu126"),
        ("470.256.02, 3.7", "cpu"),
        ("NVIDIA-SMI has failed", "cpu"),
        (None, "cpu"),
    ],
)
def test_the_build_fits_the_gpu_and_its_driver(tmp_path, monkeypatch, listed, build):
    monkeypatch.setenv("PATH", str(tmp_path))
    if listed:
        write_program(tmp_path / "nvidia-smi", f"echo {listed}")
    assert installer.fitting_build() == build


def test_without_a_gpu_the_cpu_build_comes_with_progress_and_stays_until_another_is_asked_for(install):
    found, output = install()
    assert found == ["9.0+cpu"]
    assert "Installing the cpu build" in output and "Downloading" in output
    assert install(NEW_GPU)[0] == ["9.0+cpu"]
    assert install(ASPECTWISE_TORCH_BUILD="pypi")[0] == ["9.0"]


def test_a_build_that_the_users_settings_offer_needs_no_other_index(install, indexes, tmp_path):
    write_wheel(tmp_path / "wheels", "9.0+cpu")
    assert install(PIP_FIND_LINKS=str(tmp_path / "wheels"))[0] == ["9.0+cpu"]
    assert set(indexes[1]) == {"/pypi/torch/"}


def test_someone_with_an_index_of_their_own_is_sent_to_no_other_and_is_told_the_cost(install, indexes):
    found, output = install(PIP_INDEX_URL="{}/mirror")
    assert found == ["9.0"]
    assert "about 4 GB" in output and "ASPECTWISE_TORCH_INDEX" in output
    assert all(path.startswith("/mirror/") for path in indexes[1])


def test_a_mirror_of_pytorchs_index_can_be_named(install):
    settings = {"PIP_INDEX_URL": "{}/mirror", "ASPECTWISE_TORCH_INDEX": "{}/whl/cu126"}
    assert install(OLD_GPU, **settings)[0] == ["9.0+cu126"]


def test_a_build_that_was_asked_for_is_never_replaced_by_another(install):
    found, output = install(ASPECTWISE_TORCH_BUILD="rocm7.2")
    assert found == [] and "PyTorch 9.0+rocm7.2 could not be installed" in output


def test_pips_variables_overrule_its_files(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = http://a.test/\n[install]\nindex-url = http://b.test/\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    assert installer.own_index(installer.pip_settings()) == "http://b.test/"
    monkeypatch.setenv("PIP_INDEX_URL", installer.PYPI + "/")
    assert installer.own_index(installer.pip_settings()) is None


def test_label_studio_comes_from_pips_index_unless_uv_has_its_own(monkeypatch):
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_INDEX_URL", "http://a.test/")
    assert uv_environment()["UV_DEFAULT_INDEX"] == "http://a.test/"
    monkeypatch.setenv("UV_INDEX_URL", "http://b.test/")
    assert "UV_DEFAULT_INDEX" not in uv_environment()


def test_run_refuses_a_python_that_is_too_new_before_it_installs_anything(tmp_path):
    for name in ("run", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / "bin").mkdir()
    for name in ("bash", "cat", "dirname"):
        (programs / name).symlink_to(shutil.which(name))
    as_newer = f'{sys.executable} -c "import sys; sys.version_info = (3, 14, 0); $2"'
    write_program(programs / "python3", f'if [ "$1" = -c ]; then {as_newer}; else echo Python 3.14.0; fi')
    result = subprocess.run([tmp_path / "run", "up"], env={"PATH": programs}, capture_output=True, text=True)
    assert result.returncode == 1 and not (tmp_path / ".venv").exists()
    assert "needs Python 3.11, 3.12 or 3.13" in result.stderr and "python3 is Python 3.14.0" in result.stderr
