"""One trunk's features by text hash: a folder of shards that any process may add to."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count, repeat
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from annotator.store.files import new_name, stored
from trainer.inference.features import Features


class FeatureCache:
    """Shards are memory-mapped, so only the rows that are asked for are read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._names: set[str] = set()
        self._shard = cache(lambda name: Features.from_tensors(load_file(folder / name)))
        self._places: dict[str, tuple[str, int]] = {}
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
            shard, row = self._places[text_hash]
            wanted[shard].append((position, row))
        places = {shard: torch.tensor(pairs) for shard, pairs in wanted.items()}
        joined = Features.join([self._shard(shard).take(pairs[:, 1]) for shard, pairs in places.items()])
        return joined.take(torch.cat(list(places.values()))[:, 0].argsort())

    def _open_new_shards(self) -> None:
        with self._opening:
            names = set(os.listdir(self.folder) if self.folder.exists() else [])  # noqa: PTH208
            if not self._names <= names:  # Someone deleted the cache.
                self._names, self._places = set(), {}
                self._shard.cache_clear()
            for name in names - self._names:
                if name.endswith(".safetensors"):
                    with safe_open(self.folder / name, "np") as file:
                        digests = file.get_tensor("hashes")
                    hashes = digests.tobytes().hex(" ", digests.shape[1]).split()
                    self._places.update(zip(hashes, zip(repeat(name), count()), strict=False))
                    self._names.add(name)
