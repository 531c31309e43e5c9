"""A study in memory, for notebooks: the same learner and selector, with no server and no store."""

import json
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from trainer.devices import best_device
from trainer.encoders import DEFAULT_BACKBONE, DEFAULT_ENCODER, encoder
from trainer.encoders.assembling import make_training_data
from trainer.encoders.backbones import locate_backbone
from trainer.encoders.languages import suitable_backbone
from trainer.encoders.pretrained import pretrained_trunk
from trainer.errors import InputError, NotFoundError
from trainer.files import atomic_write
from trainer.heads.fitting import fit_head
from trainer.heads.learner import Learner
from trainer.heads.pool import Pool
from trainer.heads.views import describe
from trainer.hyperparameters import VECTOR_WIDTH
from trainer.inference.features import Features
from trainer.inference.head import Head
from trainer.inference.mixed_precision import encode_texts
from trainer.inference.trunk import Trunk
from trainer.inference.trunks import load_trunk, save_trunk
from trainer.reporting import silent
from trainer.selection import SELECTORS
from trainer.selection.batches import Batch, shuffled
from trainer.selection.ranking import chosen_ranking
from trainer.triplets import Answer, Triplets, shuffled_sides
from trainer.widths import check_width

FORMAT = 2
PART = 512

Choice = Literal["left", "right", "both", "neither", "tie", "skip"]


class Question(NamedTuple):
    """Positions in the study's texts."""

    anchor: int
    left: int
    right: int


@dataclass
class Study:
    """Start one with `of`, or `load` it."""

    texts: list[str]
    descriptions: dict[str, str]
    backbone: str
    seed: int
    _trunk: Trunk
    _features: Features
    _learners: dict[str, Learner]
    width: int = VECTOR_WIDTH
    _trunk_judgments: dict[str, int] = field(default_factory=dict)
    _targeted: set[tuple[int, ...]] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        texts: Iterable[str],
        aspects: Mapping[str, str],
        backbone: str = DEFAULT_BACKBONE,
        seed: int = 0,
        width: int = VECTOR_WIDTH,
    ) -> Self:
        """`aspects` gives each name a description. The texts are read now, which is the slow part."""
        texts, backbone = _checked(texts), locate_backbone(backbone)
        if len(set(texts)) < 3 or not aspects or not all(map(str.strip, aspects.values())):
            raise InputError("A study needs 3 different texts, and an aspect with a description.")
        backbone = suitable_backbone(backbone, texts)
        trunk = pretrained_trunk(backbone, texts).to(best_device())
        study = cls(texts, dict(aspects), backbone, seed, trunk, _read(trunk, texts), {}, check_width(width))
        study._fit_afresh(dict.fromkeys(aspects, Triplets.of([], [])))
        return study

    def questions(self, aspect: str, count: int = 10) -> list[Question]:
        """The most informative ones, with no text twice; so a small study may give fewer than `count`."""
        learner, rows = self._learner(aspect), np.arange(len(self.texts))
        rng = np.random.default_rng([self.seed, len(learner.triplets)])
        self.seed += 1  # So that skipped questions do not come back.
        ranking = chosen_ranking([learner], rows, rows, SELECTORS[0], rng)
        posed = {
            ids: Question(*shuffled(ids, rng)) for ids in Batch(self.texts.__getitem__).fill(ranking, count)
        }
        self._targeted.update(question for ids, question in posed.items() if ids in ranking.targeted)
        return list(posed.values())

    def learn(
        self, aspect: str, triplets: Iterable[Sequence[int]], answers: Iterable[Choice] | None = None
    ) -> None:
        """Add judgments, and refit. Without `answers`, each triplet is anchor, more alike, less alike."""
        learner, rows = self._learner(aspect), [tuple(row) for row in triplets]
        for row in rows:
            if len(set(row)) != 3 or len(row) != 3 or not all(at in range(len(self.texts)) for at in row):
                raise InputError(f"{row} is not three different positions in the {len(self.texts):,} texts.")
        if answers is None:
            shown = shuffled_sides(rows, self.seed + len(learner.triplets))
            rows, codes = [row for row, _ in shown], [int(answer) for _, answer in shown]
        else:
            known = {answer.name.lower(): answer.value for answer in Answer}
            codes = [known.get(answer, -1) for answer in answers]
            if len(codes) != len(rows) or -1 in codes:
                raise InputError(f"Give one answer for each triplet, from {', '.join(known)}.")
        targeted = [row in self._targeted for row in rows]
        every = learner.triplets + Triplets.of(rows, codes, forced=answers is None, targeted=targeted)
        if learner.head.state:
            self._fit(aspect, learner.pool, every, learner.head)
        else:  # A head of format 1 lacks today's views.
            self._fit_afresh({aspect: every})

    def retrain(self) -> None:
        """The deep retrain, for all aspects. On short texts it pays from 160 judgments an aspect."""
        self._fit_afresh({name: it.triplets for name, it in self._learners.items() if not it.head.state})
        trainable = np.ones(len(self.texts), bool)
        training_data = make_training_data(
            self._learners, trainable, self.texts, self._parts(), self.backbone, self.seed
        )
        with tempfile.TemporaryDirectory() as checkpoint_folder:
            trunk = encoder(DEFAULT_ENCODER)(training_data, self._trunk, Path(checkpoint_folder), silent)
        self._trunk, self._features = trunk, _read(trunk, self.texts)
        self._trunk_judgments = {name: len(learner.triplets) for name, learner in self._learners.items()}
        self._fit_afresh({name: learner.triplets for name, learner in self._learners.items()})

    def encode(self, texts: Iterable[str]) -> dict[str, NDArray[np.float32]]:
        """For each aspect, a unit vector for each text."""
        vectors = encode_texts(self._trunk, [it.head for it in self._learners.values()], _checked(texts))
        return {name: found.numpy() for name, found in zip(self._learners, vectors, strict=True)}

    def save(self, path: str | Path) -> None:
        """As one zip file, with the texts and the judgments, and no pickle."""
        judged = {
            name: {key: array.tolist() for key, array in vars(learner.triplets).items()}
            for name, learner in self._learners.items()
        }
        about = [
            FORMAT,
            self.texts,
            self.descriptions,
            self.backbone,
            self.seed,
            judged,
            self.width,
            self._trunk_judgments,
        ]
        with (
            atomic_write(Path(path)) as draft,
            zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive,
        ):
            archive.writestr("study.json", json.dumps(about))
            save_trunk(self._trunk, (folder := draft.with_name(f"{draft.name}.parts")) / "trunk")
            save_file(self._features.as_tensors(), folder / "features.safetensors")
            for number, learner in enumerate(self._learners.values()):
                learner.head.save(folder / f"head-{number}.safetensors")
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
                saved_as, texts, descriptions, backbone, seed, judged, *since_format_2 = json.loads(
                    archive.read("study.json")
                )
                if saved_as > FORMAT:
                    raise InputError(f"{path} was saved by a newer Aspectwise. Upgrade to open it.")
                archive.extractall(scratch)
                trunk = load_trunk(Path(scratch, "trunk")).to(best_device())
                heads = [
                    Head.load(Path(scratch, f"head-{number}.safetensors")) for number in range(len(judged))
                ]
                features = Features.from_tensors(load_file(Path(scratch, "features.safetensors")))
        except (zipfile.BadZipFile, KeyError) as error:
            raise InputError(f"{path} is not a file that Study.save wrote.") from error
        study = cls(texts, descriptions, backbone, seed, trunk, features, {}, *since_format_2)
        for (name, triplets), head in zip(judged.items(), heads, strict=True):
            study._learners[name] = Learner(
                head, Pool.through(head.projection, study._parts()), Triplets.of(**triplets)
            )
        return study

    def __repr__(self) -> str:
        judgments = {name: len(learner.triplets) for name, learner in self._learners.items()}
        return f"<Study of {len(self.texts):,} texts, with judgments {judgments}>"

    def _learner(self, aspect: str) -> Learner:
        if aspect not in self._learners:
            raise NotFoundError(f"There is no aspect {aspect!r}. The aspects: {', '.join(self._learners)}.")
        return self._learners[aspect]

    def _parts(self) -> Iterable[Features]:
        return map(self._features.take, torch.arange(len(self.texts)).split(PART))

    def _fit_afresh(self, judged: Mapping[str, Triplets]) -> None:
        for name, triplets in judged.items():
            projection = describe(self._trunk, self._features, name, self.descriptions[name])
            pool = Pool.through(projection, self._parts())
            self._fit(name, pool, triplets)

    def _fit(self, aspect: str, pool: Pool, triplets: Triplets, previous: Head | None = None) -> None:
        head = fit_head(pool, triplets, previous, self.seed, self.width, self._trunk_judgments.get(aspect, 0))
        self._learners[aspect] = Learner(head, pool, triplets)


def _checked(texts: Iterable[str]) -> list[str]:
    listed = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
        raise InputError("Give a list of texts, each a string.")
    return listed


def _read(trunk: Trunk, texts: list[str]) -> Features:
    """In float16, as they are saved."""
    parts = (trunk.features(texts[start : start + PART]) for start in range(0, len(texts), PART))
    return Features.join([Features.from_tensors(part.as_tensors()) for part in parts])
