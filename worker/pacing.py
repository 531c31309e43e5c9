"""Which of the scheduler's messages start a turn. It compares no two machines' clocks."""

import time
from collections.abc import Callable

TURN_SECONDS = 0.4


class Pacing:
    """Messages pile up behind a long turn, and while no worker runs. One turn serves all of those."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = self._ended = float("-inf")
        self._surplus = 0.0
        """The messages that came during the last turn, besides the one that starts the next."""

    def offer(self, turn: Callable[[], None]) -> None:
        now = self._clock()
        if now - self._ended > TURN_SECONDS:  # Another worker took them.
            self._surplus = 0
        if self._surplus >= 1:
            self._surplus -= 1
        elif now - self._started > TURN_SECONDS / 2:
            try:
                turn()
            finally:
                self._started, self._ended = now, self._clock()
                self._surplus = max(0, self._surplus + (self._ended - now) / TURN_SECONDS - 1)
