"""Installs Aspectwise into the running Python, with the build of PyTorch that fits the machine.

`./run` and the Dockerfile run this file before anything is installed, so it needs only the standard library.
"""

import argparse
import ast
import importlib.metadata
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

PYPI = "https://pypi.org/simple"
TORCH_INDEXES = "https://download.pytorch.org/whl"
PYPI_BUILD = "pypi"
"""On Linux it has CUDA 13. Other builds are named as PyTorch names them, such as `cpu` and `cu126`."""
# The oldest driver and compute capability for each, from PyTorch's CUDA support matrix for 2.13.
CUDA_BUILDS = {PYPI_BUILD: (580, 7.5), "cu126": (525, 5.0)}


def fitting_build() -> str:
    if sys.platform != "linux":
        return PYPI_BUILD
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        listed = ""
    if gpu := re.match(r"(\d+)[\d.]*, *(\d+\.\d+)", listed):  # The first is the one that trains.
        for build, (driver, capability) in CUDA_BUILDS.items():
            if int(gpu[1]) >= driver and float(gpu[2]) >= capability:
                return build
    return "cpu"


def pip_settings() -> dict[str, str]:
    """What `pip install` takes from the user's files and variables, such as `index-url`."""
    listed = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True)
    found = dict(line.split("=", 1) for line in listed.stdout.splitlines() if "=" in line)
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for key, value in found.items()
        if key.startswith(section)
    }


def own_index(settings: dict[str, str]) -> str | None:
    """The package index that the user has put in PyPI's place."""
    index = settings.get("index-url") or PYPI
    return None if index.rstrip("/") == PYPI else index


def install_torch(version: str) -> None:
    """Without its dependencies, so that nothing else can come from PyTorch's index."""
    asked = os.environ.get("ASPECTWISE_TORCH_BUILD")
    if not asked and _installed_torch().partition("+")[0] == version:
        return
    build = asked or fitting_build()
    wanted = version if build == PYPI_BUILD else f"{version}+{build}"
    if wanted == _installed_torch():
        return
    _say(f"Installing the {build} build of PyTorch {version}.")
    # Unlike `==`, `===` does not also match the other builds of the version.
    requirement = ["--no-deps", f"torch==={wanted}"]
    if _pip(*requirement, may_fail=True):
        return
    if build != PYPI_BUILD and (index := _torch_index(build)):
        _say("Your package index does not have that build. Trying PyTorch's.")
        if _pip(*requirement, "--retries=2", may_fail=True, index=index):
            return
    advice = "Set ASPECTWISE_TORCH_INDEX to the address of an index that has it"
    if asked:
        sys.exit(
            f"PyTorch {wanted} could not be installed. {advice}, or ASPECTWISE_TORCH_BUILD to {PYPI_BUILD}."
        )
    if build != PYPI_BUILD:
        _say(
            f"PyTorch {wanted} could not be installed, so pip takes the usual build, which brings "
            f"about 4 GB of CUDA libraries. To avoid that, press Ctrl-C. {advice}, and run this again."
        )


def _torch_index(build: str) -> str | None:
    """Someone who has replaced PyPI, or switched it off, has said where packages may come from."""
    if chosen := os.environ.get("ASPECTWISE_TORCH_INDEX"):
        return chosen
    settings = pip_settings()
    is_offline = settings.get("no-index", "").lower() in ("1", "true", "yes", "on")
    return None if is_offline or own_index(settings) else f"{TORCH_INDEXES}/{build}"


def _installed_torch() -> str:
    try:
        return importlib.metadata.version("torch")
    except importlib.metadata.PackageNotFoundError:
        return ""


def _pip(*arguments: str, may_fail: bool = False, index: str | None = None) -> bool:
    """pip shows its own progress. It does so on standard error, which leaves the command's output clean."""
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", *arguments]
    settings = os.environ | ({"PIP_INDEX_URL": index} if index else {})
    result = subprocess.run(
        command, env=settings, stdout=sys.stderr, stderr=subprocess.PIPE if may_fail else None, text=True
    )
    if result.returncode and not may_fail:
        sys.exit("The installation failed; pip gives the cause above.")
    if result.returncode and (complaints := result.stderr.strip().splitlines()):
        print(complaints[-1].removeprefix("ERROR: "), file=sys.stderr)
    return not result.returncode


def _say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="The folder with pyproject.toml and constraints.txt.")
    parser.add_argument("--extras", default="", help="Such as [dev].")
    parser.add_argument("--dependencies-only", action="store_true")
    options = parser.parse_args()
    constraints = options.project / "constraints.txt"
    (version,) = re.findall(r"^torch==(\S+)", constraints.read_text(), re.MULTILINE)
    install_torch(version)
    _say("Installing the other packages. pip is silent for a minute or two while it unpacks them.")
    if options.dependencies_only:
        wanted = tomllib.loads((options.project / "pyproject.toml").read_text())["project"]["dependencies"]
    else:
        wanted = ["--editable", f"{options.project}{options.extras}"]
    _pip("--constraint", str(constraints), *wanted)


if __name__ == "__main__":
    main()
