"""One trunk's features by text hash: a folder of shards that any process may add to."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from annotator.store.files import new_name, whole
from trainer.inference.features import Features


class FeatureCache:
    """Shards are memory-mapped, so only the rows that are asked for are read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._shards: dict[str, Features] = {}
        self._places: dict[str, tuple[str, int]] = {}
        self._opening = threading.Lock()

    def __len__(self) -> int:
        self._open_new_shards()
        return len(self._places)

    def missing(self, hashes: Iterable[str]) -> set[str]:
        self._open_new_shards()
        return {text_hash for text_hash in hashes if text_hash not in self._places}

    def add(self, hashes: Sequence[str], features: Features) -> None:
        tensors = {f"block/{name}": block.half().contiguous() for name, block in features.blocks.items()}
        tensors |= {
            "sentences": features.sentences.half(),
            "spans": features.spans,
            "counts": features.counts,
        }
        digests = torch.frombuffer(bytearray.fromhex("".join(hashes)), dtype=torch.uint8)
        with whole(self.folder / f"{new_name()}.safetensors") as draft:
            save_file(tensors | {"hashes": digests.view(len(hashes), -1)}, draft)

    def get(self, hashes: Sequence[str]) -> Features:
        self._open_new_shards()
        wanted: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for position, text_hash in enumerate(hashes):
            shard, row = self._places[text_hash]
            wanted[shard].append((position, row))
        places = {shard: torch.tensor(pairs) for shard, pairs in wanted.items()}
        joined = Features.join([self._shards[shard].take(pairs[:, 1]) for shard, pairs in places.items()])
        return joined.take(torch.cat(list(places.values()))[:, 0].argsort())

    def _open_new_shards(self) -> None:
        with self._opening:
            for path in self.folder.glob("*.safetensors"):
                if path.name not in self._shards:
                    tensors = load_file(path)
                    blocks = {key[6:]: value for key, value in tensors.items() if key.startswith("block/")}
                    self._shards[path.name] = Features(
                        blocks, tensors["sentences"], tensors["spans"], tensors["counts"]
                    )
                    for row, digest in enumerate(tensors["hashes"].numpy()):
                        self._places[digest.tobytes().hex()] = (path.name, row)
