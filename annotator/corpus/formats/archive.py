"""Opens the zip files behind .zip and .xlsx, within the limit on unpacked size."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from annotator.corpus import limits
from trainer.errors import InputError


@contextmanager
def open_archive(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise InputError("it is protected by a password. Save it without one.")
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"it is damaged, encrypted or not a {path.suffix} file ({error}).") from error
