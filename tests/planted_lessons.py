"""The planted corpus as a lesson, with no study around it."""

from itertools import islice

from tests import planted
from trainer.encoders.lesson import AspectLesson, Lesson
from trainer.supervision.derived import label_triplets
from trainer.triplets import Answer, Triplets


def planted_lesson(aspects=tuple(planted.ASPECTS), count=200):
    rows = planted.rows(96)
    texts, lessons = [row["text"] for row in rows], []
    for name in aspects:
        found = list(islice(label_triplets([row[name] for row in rows], seed=0), count))
        triplets = Triplets.of(found, [Answer.LEFT] * len(found))
        lessons.append(AspectLesson(name, triplets, description=planted.ASPECTS[name]))
    return Lesson(texts, texts, lessons, backbone="", seed=0)
