"""Vectors written as Parquet or NPZ, a part at a time. Either file names its study and release."""

import json
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.study.records.studies import ID_COLUMN
from trainer.errors import InputError
from trainer.files import atomic_write


@dataclass(frozen=True)
class Part:
    ids: Sequence[str] | None
    vectors: dict[str, NDArray[np.float32]]


def check_vector_file(path: Path) -> None:
    if path.suffix.casefold() not in (".npz", ".parquet"):
        raise InputError(f"{path.name}: end the name with .npz or .parquet to choose a format.")


def write_vectors(path: Path, parts: Iterator[Part], count: int, study: str, release: int) -> None:
    """There is at least one part, and they hold `count` rows in all."""
    check_vector_file(path)
    origin = json.dumps({"study": study, "release": release})
    with atomic_write(path) as draft:
        if path.suffix.casefold() == ".npz":
            _write_npz(draft, parts, count, origin)
        else:
            _write_parquet(draft, parts, origin)


def _write_npz(path: Path, parts: Iterator[Part], count: int, origin: str) -> None:
    """A zip takes one member at a time, so each array first grows in a file of its own."""
    ids: list[str] = []
    arrays: dict[str, Path] = {}
    for part in parts:
        ids += part.ids or []
        for name, vectors in part.vectors.items():
            with arrays.setdefault(name, path.with_name(f"{name}.npy")).open("ab") as file:
                if not file.tell():
                    header = np.lib.format.header_data_from_array_1_0(vectors)
                    np.lib.format.write_array_header_1_0(file, header | {"shape": (count, vectors.shape[1])})
                file.write(vectors.tobytes())
    if ids:
        np.save(arrays.setdefault(ID_COLUMN, path.with_name(f"{ID_COLUMN}.npy")), np.array(ids))
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = origin.encode()
        for array in arrays.values():
            archive.write(array, array.name)


def _write_parquet(path: Path, parts: Iterator[Part], origin: str) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    def table(part: Part) -> pa.Table:
        lists = {
            name: pa.FixedSizeListArray.from_arrays(v.ravel(), v.shape[1]) for name, v in part.vectors.items()
        }
        return pa.table({ID_COLUMN: pa.array(part.ids, pa.string())} | lists, metadata={"aspectwise": origin})

    tables = map(table, parts)
    first = next(tables)
    with ParquetWriter(path, first.schema, use_dictionary=False, compression="none") as writer:
        for found in chain([first], tables):
            writer.write_table(found)
