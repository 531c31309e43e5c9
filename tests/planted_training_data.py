"""The planted corpus as training data, with no study around it."""

from itertools import islice

from benchmarks.rig import planted
from trainer.encoders.training_data import AspectTrainingData, TrainingData
from trainer.supervision.derived import label_triplets
from trainer.triplets import Answer, Triplets


def planted_training_data(aspects=tuple(planted.ASPECTS), count=200):
    rows = planted.rows(96)
    texts, given = [row["text"] for row in rows], []
    for name in aspects:
        found = list(islice(label_triplets([row[name] for row in rows], seed=0), count))
        triplets = Triplets.of(found, [Answer.LEFT] * len(found))
        given.append(AspectTrainingData(name, triplets, description=planted.ASPECTS[name]))
    return TrainingData(texts, texts, given, backbone="", seed=0)
