"""The processes of a one-machine installation, and their addresses."""

import os
import sys
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
from joblib import cpu_count

from annotator.cli.launcher import label_studio
from annotator.cli.launcher.processes import Service
from annotator.labelstudio.connection import owner_token
from annotator.settings import Settings
from trainer.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Stack:
    settings: Settings
    host: str
    port: int
    public_url: str

    def __post_init__(self) -> None:
        if self.host not in LOOPBACK and not self.public_url:
            raise InputError(
                "With --host, give --public-url too: the address at which colleagues reach this machine."
            )
        parts = urlsplit(self.web_url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path:
            raise InputError(f"--public-url must look like http://this-machine:{self.port}, with no path.")
        if parts.scheme == "https" and not self.label_studio_url.startswith("https:"):
            raise InputError(
                "Label Studio needs an HTTPS address too, or annotators' passwords and the texts travel in "
                "the clear. Set ASPECTWISE_LABEL_STUDIO_PUBLIC_URL."
            )

    @property
    def owns_label_studio(self) -> bool:
        return not self.settings.label_studio_url

    @property
    def web_url(self) -> str:
        return self.public_url.rstrip("/") or self.local_url(self.port)

    @property
    def label_studio_url(self) -> str:
        """As annotators see it."""
        own = _url(urlsplit(self.web_url).hostname or self.host, self.port + 1)
        return (self.settings.label_studio_public_url or self.settings.label_studio_url or own).rstrip("/")

    def local_url(self, port: int) -> str:
        return _url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host), port)

    def services(self) -> list[Service]:
        shared = {
            **os.environ,
            "ASPECTWISE_HOME": str(self.settings.home),
            "ASPECTWISE_PUBLIC_URL": self.web_url,
            "ASPECTWISE_LABEL_STUDIO_PUBLIC_URL": self.label_studio_url,
        }
        if self.owns_label_studio:
            shared["ASPECTWISE_LABEL_STUDIO_URL"] = self.local_url(self.port + 1)
            shared["ASPECTWISE_LABEL_STUDIO_TOKEN"] = owner_token(self.settings)
        # Heavy work gets the GPU, and all but one of the cores that affinity and quota allow.
        # Requests go before refits, and refits before it.
        light = shared | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        heavy = shared | {"OMP_NUM_THREADS": shared.get("OMP_NUM_THREADS") or str(max(1, cpu_count() - 1))}
        celery = [sys.executable, "-m", "celery", "-A", "worker.app"]
        worker = [*celery, "worker", "--without-gossip", "--without-mingle", "--without-heartbeat", "-Q"]
        web = [sys.executable, "-m", "annotator.web", urlsplit(_url(self.host, self.port)).netloc]
        services = [
            Service("Web", web, light),
            Service("Fast worker", ["nice", "-n5", *worker, "fast"], light),
            Service("Heavy worker", ["nice", "-n15", *worker, "heavy"], heavy),
            Service("Scheduler", [*celery, "beat"], light),
        ]
        if self.owns_label_studio:
            services.insert(
                0, label_studio.service(self.settings, self.host, self.port + 1, self.label_studio_url)
            )
        return services


def answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", trust_env=False, follow_redirects=True).is_success
    except httpx.HTTPError:
        return False


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
