"""Parquet, read in batches."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow
from pyarrow.parquet import ParquetFile

from annotator.corpus import limits
from annotator.corpus.formats.typed_cells import flatten
from annotator.corpus.table import Row, Table
from trainer.errors import InputError


def read(path: Path) -> Table:
    try:
        with path.open("rb") as stream:
            file = ParquetFile(stream)
            limits.check_record_count(file.metadata.num_rows)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
            # The stated sizes count a repeated value once, so measure too, before keeping anything.
            size = 0
            for batch in file.iter_batches(batch_size=256):
                size += batch.nbytes
                limits.check_unpacked_size(size)
            limits.check_fits_memory(size)
            return Table.from_records(_rows(file), "parquet")
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"it is not a readable Parquet file ({error}).") from error


def _rows(file: ParquetFile) -> Iterator[Row]:
    records = (record for batch in file.iter_batches(batch_size=1024) for record in batch.to_pylist())
    for number, record in enumerate(records, 1):
        yield Row(number, flatten(record))
