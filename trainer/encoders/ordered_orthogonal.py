"""The ordered embedding, with each context made orthogonal to the one before."""

from dataclasses import replace

from trainer.encoders import ordered
from trainer.inference.ordered import OrderedOrthogonal

train = replace(ordered.train, kind=OrderedOrthogonal)
