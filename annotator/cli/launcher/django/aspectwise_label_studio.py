"""Django settings for our own Label Studio. They run in its environment, not in ours."""

import os
from pathlib import Path

# Its own settings read `django.conf.settings` while they load, and must find themselves there.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"

from label_studio.core.settings.label_studio import *  # noqa: F403
from label_studio.core.settings.label_studio import DATABASES, LOGGING, MIDDLEWARE, TEMPLATES

MIDDLEWARE.append("fence.middleware.Fence")
ROOT_URLCONF = "fence.urls"
TEMPLATES[0]["DIRS"].insert(0, str(Path(__file__).with_name("fence") / "templates"))

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # As it comes, an import that meets an annotator's write fails and sleeps for 3, 9, 21 or 45 seconds, and
    # the queue runs dry. A transaction that takes the lock first waits only as long as it must.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
LOGGING["loggers"]["django.server"] = {"level": "WARNING"}
