import numpy as np

from trainer.selection.batches import Batch, random_ranking

TEXTS = [f"{number} {np.random.default_rng(number).bytes(20).hex()}" for number in range(60)]


def ranking(count=60):
    return random_ranking(list(range(count)), 20, np.random.default_rng(0))


def test_near_duplicates_never_share_a_screen():
    review = "The food was great, the waiter was quick, and we will surely come back with friends"
    texts = [review, review.replace("great", "good") + "!", "Parking is hard.", "A noisy room."]
    screens = [
        screen
        for _ in range(20)
        for screen in Batch(texts.__getitem__).fill(random_ranking(range(4), 1, np.random.default_rng(_)), 1)
    ]
    assert len(screens) == 20
    assert not any({0, 1} <= set(screen) for screen in screens)


def test_a_run_finishes_the_present_anchor_and_then_keeps_each_new_one():
    screens = Batch(TEXTS.__getitem__, run_length=3).fill(ranking(), 8, run=(7, 2))
    anchors = [screen[0] for screen in screens]
    assert anchors == [7, 7, *[anchors[2]] * 3, *[anchors[5]] * 3]
    assert len({document for screen in screens for document in screen}) == 3 + 16
