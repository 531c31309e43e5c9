"""One trunk's features by text hash: a folder of shards that any process may add to."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, repeat
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from annotator.store.checksums import CHECKSUMS, change_time, checksum_file, is_whole
from annotator.store.files import new_name, stored
from trainer.errors import ConflictError
from trainer.inference.features import Features

BEING_READ_AGAIN = "Some cached features were gone or damaged, and are being made again. Try again shortly."


class FeatureCache:
    """Shards are memory-mapped, so only the rows that are asked for are kept in memory.

    A damaged shard is deleted. Its checksum stays, as that of a deleted one does, to tell of the loss.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._names: set[str] = set()
        self._shard = cache(self._load)
        self._places: dict[str, tuple[str, int]] = {}
        self._checked: dict[str, int | None] = {}
        self._opening = threading.Lock()

    def __len__(self) -> int:
        self._open_new_shards()
        return len(self._places)

    def missing(self, hashes: Iterable[str]) -> set[str]:
        self._open_new_shards()
        return {text_hash for text_hash in hashes if text_hash not in self._places}

    def add(self, hashes: Sequence[str], features: Features) -> None:
        digests = torch.frombuffer(bytearray.fromhex("".join(hashes)), dtype=torch.uint8)
        with stored(self.folder / f"{new_name()}.safetensors") as draft:
            save_file(features.as_tensors() | {"hashes": digests.view(len(hashes), -1)}, draft)

    def get(self, hashes: Sequence[str]) -> Features:
        self._open_new_shards()
        wanted: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for position, text_hash in enumerate(hashes):
            if not (place := self._places.get(text_hash)):
                raise ConflictError(BEING_READ_AGAIN)
            shard, row = place
            wanted[shard].append((position, row))
        places = {shard: torch.tensor(pairs) for shard, pairs in wanted.items()}
        shards = {name: self._shard(name, change_time(self.folder / name)) for name in places}
        joined = Features.join([shards[name].take(pairs[:, 1]) for name, pairs in places.items()])
        return joined.take(torch.cat(list(places.values()))[:, 0].argsort())

    def take_losses(self) -> bool:
        """Whether shards have been deleted or damaged since any process last asked."""
        recorded = _shard_names(self.folder / CHECKSUMS)
        for name in (present := _shard_names(self.folder)):
            changed = change_time(self.folder / name)
            if self._checked.get(name) != changed and self._is_kept(name):
                self._checked[name] = changed
        for name in (lost := (recorded | present) - _shard_names(self.folder)):
            checksum_file(self.folder / name).unlink(missing_ok=True)
        return bool(lost)

    def _load(self, name: str, changed: int | None) -> Features:
        if not self._is_kept(name, thorough=True):
            raise ConflictError(BEING_READ_AGAIN)
        return Features.from_tensors(load_file(self.folder / name))

    def _is_kept(self, name: str, thorough: bool = False) -> bool:
        if not (is_good := is_whole(path := self.folder / name, thorough)):
            with suppress(FileNotFoundError):
                checksum_file(path).parent.mkdir(exist_ok=True)
                checksum_file(path).touch()
                path.unlink()
        return is_good

    def _open_new_shards(self) -> None:
        with self._opening:
            names = _shard_names(self.folder)
            if not self._names <= names:  # Some were deleted.
                self._names, self._places = set(), {}
                self._shard.cache_clear()
            for name in filter(self._is_kept, names - self._names):
                try:
                    with safe_open(self.folder / name, "np") as file:
                        digests = file.get_tensor("hashes")
                except (SafetensorError, FileNotFoundError):
                    self._is_kept(name, thorough=True)
                    continue
                hashes = digests.tobytes().hex(" ", digests.shape[1]).split()
                self._places.update(zip(hashes, zip(repeat(name), count()), strict=False))
                self._names.add(name)


def _shard_names(folder: Path) -> set[str]:
    try:
        return {name for name in os.listdir(folder) if name.endswith(".safetensors")}  # noqa: PTH208
    except FileNotFoundError:
        return set()
