"""The gated CNN, trained as in Jain et al. 2018, §4.1.1: Adam's default rate, and 1e-6 on the gates."""

from trainer.encoders.hinge import Schedule
from trainer.encoders.word_training import WordEncoder
from trainer.inference.gated_cnn import GatedCnn

train = WordEncoder(GatedCnn, Schedule(epochs=3, step_documents=24), penalty=1e-6)
