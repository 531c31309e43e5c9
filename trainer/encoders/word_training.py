"""Training a trunk that reads words, from pretrained word vectors or from where its parent left off."""

from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from torch import Tensor

from trainer.devices import best_device
from trainer.encoders.hinge import Schedule, decisive_by_aspect, seeded, train_on_triplets
from trainer.encoders.training_data import TrainingData
from trainer.encoders.vocabulary import fit_vocabulary
from trainer.encoders.word_vectors import word_vectors
from trainer.inference.trunk import Trunk
from trainer.inference.word_trunk import WordTrunk
from trainer.reporting import Report, part


@dataclass(frozen=True)
class WordEncoder:
    """An `Encoder`."""

    kind: type[WordTrunk]
    schedule: Schedule
    penalty: float
    """The coefficient of the trunk's own regulariser."""

    def __call__(
        self, training_data: TrainingData, parent: Trunk | None, checkpoint_folder: Path, report: Report
    ) -> WordTrunk:
        triplets = decisive_by_aspect(training_data)
        trunk = self._start(training_data, list(triplets), parent, part(report, 0, 0.1)).to(best_device())
        rows = trunk.vocabulary.ids(training_data.texts)

        def embed(documents: list[int], column: int) -> tuple[Tensor, Tensor]:
            with trunk.accelerated():
                attended = trunk([rows[document] for document in documents], [column])
            return attended.vectors[:, 0], self.penalty * attended.penalties.mean()

        # A checkpoint fits only a trunk of the same words and aspects.
        shape = repr([trunk.vocabulary.hashes.tolist(), trunk.aspects, trunk.embedding.weight.shape])
        checkpoints = checkpoint_folder / blake2b(shape.encode(), digest_size=8).hexdigest()
        checkpoints.mkdir(exist_ok=True)
        by_column = {trunk.aspects.index(key): found for key, found in triplets.items()}
        train_on_triplets(
            trunk, embed, by_column, self.schedule, training_data.seed, checkpoints, part(report, 0.1, 1)
        )
        return trunk

    def _start(
        self, training_data: TrainingData, aspects: list[str], parent: Trunk | None, report: Report
    ) -> WordTrunk:
        vocabulary, words = fit_vocabulary(training_data.documents)
        if isinstance(parent, self.kind) and parent.name == self.kind.name:
            weights = parent.state_dict()
            # A new word starts as the unknown word, which is how the parent read it.
            kept = [0, *parent.vocabulary.find(vocabulary.hashes).tolist()]
            vectors = weights.pop("embedding.weight").cpu()[kept]
            aspects = list(dict.fromkeys([*parent.aspects, *aspects]))
        else:
            weights, vectors = {}, word_vectors(training_data, words, report)
        with seeded(training_data.seed):
            trunk = self.kind(vocabulary, vectors, aspects)
        trunk.load_state_dict(weights, strict=False)
        return trunk
