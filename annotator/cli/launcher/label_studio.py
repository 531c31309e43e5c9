"""Our own Label Studio, in an environment of its own because its requirements clash with Celery's."""

import json
import os
import sys
from pathlib import Path

from uv import find_uv_bin

from annotator.cli.installer import own_index, pip_settings
from annotator.cli.launcher.processes import Service, Supervisor
from annotator.credentials import generated_secret
from annotator.labelstudio.connection import owner_token
from annotator.settings import Settings
from trainer.errors import ServiceError

REQUIREMENT = "label-studio==1.23.2"
OWNER = "owner@aspectwise.invalid"
BEHAVIOUR = {
    "LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    # With a project's `show_overlap_first`, this makes the labeling stream give people different tasks.
    "fflag_fix_back_lsdv_4523_show_overlap_first_order_27022023_short": "true",
    "EDITOR_KEYMAP": json.dumps({"annotation:submit": {"key": "enter", "mac": "enter"}}),
    # Its one outbound call that has no switch, for tips, goes to a proxy that is not there.
    "HTTPS_PROXY": "http://127.0.0.1:0",
}
"""Also set in docker-compose.yml."""


def environment_of(settings: Settings) -> Path:
    return (settings.label_studio_environment or settings.home / "label-studio" / "environment").resolve()


def is_installed(folder: Path) -> bool:
    return (folder / REQUIREMENT).exists()


def uv_environment() -> dict[str, str]:
    """uv does not read pip's settings, so it is told of an index that replaces PyPI there."""
    is_told = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    index = None if is_told else own_index(pip_settings())
    return os.environ | ({"UV_DEFAULT_INDEX": index} if index else {})


def install(folder: Path, supervisor: Supervisor) -> None:
    uv, environment = find_uv_bin(), uv_environment()
    try:
        for arguments in (
            ["venv", "--allow-existing", "--python", sys.executable, str(folder)],
            ["pip", "install", "--python", str(folder), REQUIREMENT],
        ):
            supervisor.run(Service("Installing Label Studio", [uv, *arguments], environment))
    except ServiceError as error:
        raise ServiceError(
            f"{error}\nCheck the connection to the package index, and run this again."
        ) from error
    (folder / REQUIREMENT).touch()


def service(settings: Settings, host: str, port: int, public_url: str) -> Service:
    program = environment_of(settings) / "bin" / "label-studio"
    data = settings.home / "label-studio" / "data"
    host = f"[{host}]" if ":" in host else host
    command = [program, "start", "--no-browser", "--internal-host", host, "--port", port, "--data-dir", data]
    # It reads settings such as HOST, DEBUG and POSTGRE_HOST from plain names, so it gets none of the user's.
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TMPDIR") if name in os.environ}
    own = {
        "LABEL_STUDIO_BASE_DATA_DIR": str(data),
        "LABEL_STUDIO_USERNAME": OWNER,
        "LABEL_STUDIO_PASSWORD": generated_secret(settings.home, "label-studio-password"),
        "LABEL_STUDIO_USER_TOKEN": owner_token(settings),
        # A key that it makes itself is lost at a restart if it begins with `$`, which signs everyone out.
        "SECRET_KEY": generated_secret(settings.home, "label-studio-key"),
        "CSRF_TRUSTED_ORIGINS": public_url,
        "SESSION_COOKIE_SECURE": str(int(public_url.startswith("https:"))),
        "CSRF_COOKIE_HTTPONLY": "0",
        "PYTHONPATH": str(Path(__file__).with_name("django")),
        "DJANGO_SETTINGS_MODULE": "aspectwise_label_studio",
        "PYTHONWARNINGS": "ignore",
        "LOG_LEVEL": "WARNING",
    }
    return Service("Label Studio", list(map(str, command)), inherited | BEHAVIOUR | own)
