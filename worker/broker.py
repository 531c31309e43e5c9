"""Kombu's filesystem transport, with messages that appear whole.

Its own creates a message's file and then fills it. A worker that takes the file in between dies of it.
"""

from pathlib import Path
from queue import Empty
from tempfile import TemporaryDirectory
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    # Its table of bindings has the same race, and plain queues need none.
    supports_fanout = False

    def basic_publish(self, *arguments: Any, **options: Any) -> None:
        """Kombu writes the message into a folder that no worker reads, and it is then moved."""
        messages = Path(self.data_folder_in)
        with TemporaryDirectory(dir=messages.parent) as drafts:
            self.data_folder_out = drafts
            try:
                super().basic_publish(*arguments, **options)
            finally:
                self.data_folder_out = str(messages)  # A worker that stops puts its messages back there.
            for draft in Path(drafts).iterdir():
                draft.replace(messages / draft.name)

    def _get(self, queue: str) -> dict:
        """A damaged message is dropped, as if it had been lost. Kombu has removed its file by then."""
        try:
            return super()._get(queue)
        except ValueError:
            raise Empty from None


class Transport(filesystem.Transport):
    Channel = Channel
