"""One aspect's head, with the documents and the judgments that it learned from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trainer.heads.pool import Pool
from trainer.inference.head import Head
from trainer.triplets import Triplets


@dataclass(frozen=True)
class Learner:
    head: Head
    pool: Pool
    triplets: Triplets

    def vectors(self, rows: ArrayLike) -> NDArray[np.float32]:
        return self.head.embed(self.pool.take(np.asarray(rows))).numpy()
