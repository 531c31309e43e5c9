"""Telling a whole file or folder from a damaged one, by checksums that are kept beside it.

As Git does, a quick check reads a file again only if the file system says that it has been touched.
"""

import errno
import json
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from safetensors import SafetensorError, safe_open

CHECKSUMS = ".checksums"
BESIDE = {
    "transformer.json": ("trunk.json", "lexical.safetensors", "backbone/modules.json"),
    "words.json": ("trunk.json", "weights.safetensors"),
    "lexical.safetensors": ("transformer.json",),
    "weights.safetensors": ("words.json",),
    "outputs.safetensors": ("plain.json", "body/modules.json"),
    "plain.json": ("outputs.safetensors",),
    "trunk.json": ("*.safetensors",),
    "modules.json": ("*.safetensors", "tokenizer.json"),
}
"""What belongs with a file, for a model that has no checksums to list its files."""
GONE = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EIO)
UNTRUSTED = 0

Checksums = dict[str, tuple[int, int]]
"""By relative path, the file's time of last change when it was last found whole, and its CRC-32."""

_found_damaged: set[tuple[Path, int, int]] = set()
"""So that a damaged file is not read again at every turn."""


def checksum_file(path: Path) -> Path:
    return path.parent / CHECKSUMS / path.name


def change_time(file: Path) -> int | None:
    """None if it is missing. To read the map of a file that has since been cut short kills the process."""
    try:
        return file.stat().st_ctime_ns
    except FileNotFoundError:
        return None


def record_checksums(path: Path) -> None:
    found = {
        file.relative_to(path).as_posix(): (file.stat().st_ctime_ns, _crc(file)) for file in _files(path)
    }
    _write(path, found)


def is_whole(path: Path, thorough: bool = False) -> bool:
    """False if it is missing, too. One that has no checksums yet gets them, if it is `well_formed`."""
    try:
        if not (known := _read(path)):
            if is_good := path.exists() and well_formed(path):
                record_checksums(path)
            return is_good
        found = {name: (_checked(path / name, *entry, thorough), entry[1]) for name, entry in known.items()}
    except OSError as error:
        if error.errno in GONE:
            return False
        raise
    if found != known:
        _write(path, found)
    return all(changed != UNTRUSTED for changed, _ in found.values())


def well_formed(path: Path) -> bool:
    """Whether no file is cut short or missing, as far as their formats tell."""
    files = _files(path)
    needed = ((file.parent, pattern) for file in files for pattern in BESIDE.get(file.name, ()))
    return bool(files) and all(any(folder.glob(one)) for folder, one in needed) and all(map(_parses, files))


def _checked(file: Path, changed: int, crc: int, thorough: bool) -> int:
    """Its time of last change, or `UNTRUSTED` if it is damaged."""
    present = file.stat().st_ctime_ns
    if present == changed and not thorough:
        return present
    if (file, present, crc) not in _found_damaged and _crc(file) == crc:
        return present
    _found_damaged.add((file, present, crc))
    return UNTRUSTED


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.is_file())
    return [file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts)]


def _crc(file: Path) -> int:
    crc = 0
    with file.open("rb") as stream:
        for block in iter(partial(stream.read, 1 << 20), b""):
            crc = zlib.crc32(block, crc)
    return crc


def _parses(file: Path) -> bool:
    try:
        match file.suffix:
            case ".safetensors":
                safe_open(file, "np")
            case ".json":
                json.loads(file.read_bytes())
            case ".zip" | ".npz":
                return zipfile.is_zipfile(file)
            case ".parquet":
                from pyarrow.parquet import read_metadata

                read_metadata(file)
    except (SafetensorError, ValueError):
        return False
    return True


def _read(path: Path) -> Checksums:
    """Empty if there are none, or if they are damaged themselves."""
    try:
        own_crc, _, content = checksum_file(path).read_bytes().partition(b" ")
    except FileNotFoundError:
        return {}
    if own_crc != b"%d" % zlib.crc32(content) or not content:
        return {}
    return {name: (changed, crc) for name, (changed, crc) in json.loads(content).items()}


def _write(path: Path, checksums: Checksums) -> None:
    """On a full or read-only disk, the file is checked again next time."""
    content, target = json.dumps(checksums).encode(), checksum_file(path)
    with suppress(OSError):
        target.parent.mkdir(exist_ok=True)
        draft = target.with_name(f".{uuid4().hex}")
        try:
            draft.write_bytes(b"%d %s" % (zlib.crc32(content), content))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
