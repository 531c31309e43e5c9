"""The ordered embedding, with subtraction. Its paper has no experiments, so these settings are ours."""

from trainer.encoders.hinge import Schedule
from trainer.encoders.word_training import WordEncoder
from trainer.inference.ordered import Ordered

train = WordEncoder(Ordered, Schedule(epochs=3, step_documents=24, rate=3e-3), penalty=0.01)
