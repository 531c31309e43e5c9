import pytest

from worker.pacing import TURN_SECONDS, Pacing


def work_through(turn_seconds, waiting):
    """A worker's ten minutes, with that many messages waiting. Gives its turns, and its lag at the end."""
    now, turns = 0.0, 0

    def turn():
        nonlocal now, turns
        now, turns = now + turn_seconds, turns + 1

    pacing = Pacing(lambda: now)
    for number in range(-waiting, int(600 / TURN_SECONDS)):
        now = max(now + 0.001, number * TURN_SECONDS)
        pacing.offer(turn)
    return turns, now - 600


@pytest.mark.parametrize("turn_seconds", [0.02, 0.41, 1.0, 7.0])
def test_turns_come_as_often_as_they_can_and_no_messages_pile_up(turn_seconds):
    turns, lag = work_through(turn_seconds, 0)
    assert turns == pytest.approx(600 / max(turn_seconds, TURN_SECONDS), rel=0.02)
    assert lag < turn_seconds + 2


def test_the_messages_of_an_hour_without_a_worker_cost_few_turns():
    assert work_through(0.02, 9000)[0] < work_through(0.02, 0)[0] + 100
