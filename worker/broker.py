"""Kombu's filesystem transport, with messages that appear whole.

Its own creates a message's file and then fills it. A worker that takes the file in between dies of it.
"""

import time
from pathlib import Path
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Its table of bindings has the same race, and plain queues need none.
    supports_fanout = False

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid4()}"
        draft.write_text(dumps(message))
        draft.replace(f"{draft}.{queue}.msg")


class Transport(filesystem.Transport):
    Channel = Channel
