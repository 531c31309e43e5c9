import gzip
import subprocess
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow
import pyarrow.parquet
import pytest

from annotator.corpus import limits, memory, read_corpus, read_table
from trainer.errors import LimitError


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(LimitError, match="2 GB"):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.xlsx", "a.parquet"])
def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    path, texts = tmp_path / name, ["a" * 100] * 200
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress("\n".join(texts).encode()))
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path)
    else:
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr("a.txt", "\n".join(texts))
    with pytest.raises(LimitError, match="unpacks"):
        read_table(path)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_file_too_large_for_a_containers_memory_is_refused_unread(file, monkeypatch, name):
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [file("memory.max", "1000000\n")])
    with pytest.raises(LimitError, match="memory that is free"):
        read_table(file(name, gzip.compress(b"a" * 10**6)))


def test_a_document_may_reach_the_length_limit_but_not_pass_it(file):
    longest = "a" * limits.MAX_DOCUMENT_CHARACTERS
    assert read_corpus(file("a.csv", f"text\n{longest}")).documents[0].text == longest
    with pytest.raises(LimitError, match="row 2 is longer"):
        read_corpus(file("a.csv", f"text\n{longest}a"))


@pytest.mark.parametrize(
    ("name", "header", "record"),
    [("a.csv", "text\n", "a\n\n"), ("a.jsonl", "", '"a"\n\n'), ("a.ris", "", "TY  - GEN\nER  -\n")],
)
def test_records_may_reach_the_limit_but_not_pass_it(file, monkeypatch, name, header, record):
    monkeypatch.setattr(limits, "MAX_DOCUMENTS", 100)
    assert len(read_table(file(name, header + record * 100)).rows) == 100
    with pytest.raises(LimitError, match="100 records"):
        read_table(file(name, header + record * 101))


def test_json_with_a_new_key_in_every_record_is_refused(file):
    content = "".join(f'{{"key{n}": 1}}\n' for n in range(limits.MAX_COLUMNS + 1))
    with pytest.raises(LimitError, match="columns"):
        read_table(file("a.jsonl", content))


def write_oversized(path):
    """At the real limits, in few bytes."""
    if path.name == "unpacked.csv.gz":
        path.write_bytes(gzip.compress(b"a" * 10**7, 1) * (limits.MAX_UNPACKED_BYTES // 10**7 + 1))
    elif path.name == "rows.csv.gz":  # Its text fits, and its cells do not.
        path.write_bytes(gzip.compress(b"id,text" + b",x" * 999 + (b"\n1,a" + b",bc" * 999) * 10**4, 1))
    elif path.name == "unpacked.zip":
        with ZipFile(path, "w") as archive:
            archive.writestr("a.txt", "a")
            archive.filelist[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    elif path.name == "records.csv":
        path.write_text("text\n" + "a\n" * 10 * limits.MAX_DOCUMENTS)
    else:
        path.write_text("text\n" + "a" * 50 * limits.MAX_DOCUMENT_CHARACTERS)
    return path


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("unpacked.csv.gz", "memory that is free"),
        ("rows.csv.gz", "memory that is free"),
        ("unpacked.zip", "the limit of"),
        ("records.csv", "the limit of"),
        ("document.csv", "the limit of"),
    ],
)
def test_a_refusal_needs_less_than_half_a_gigabyte(tmp_path, name, cause):
    command = ["prlimit", f"--as={5 * 10**8}", sys.executable, "-m", "annotator.cli", "inspect"]
    result = subprocess.run([*command, write_oversized(tmp_path / name)], capture_output=True, text=True)
    assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
