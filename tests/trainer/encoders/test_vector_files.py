import gzip
import struct

import pytest

from trainer.encoders.vector_files import read_word_vectors
from trainer.errors import InputError

GLOVE = b"Red 1 2\nred 9 9\nred herring 7 7\nother 0 0\ncat 0.5 -1e1\n"
BINARY = b"2 2\nRed " + struct.pack("<2f", 1, 2) + b"\ncat " + struct.pack("<2f", 0.5, -10) + b"\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("word2vec.vec", b"5 2\n" + GLOVE),
        ("windows.txt", b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b" \r\n") + b"\r\n"),
        ("tabs.tsv", GLOVE.replace(b" ", b"\t")),
        ("glove.txt.gz", gzip.compress(GLOVE, mtime=0)),
        ("word2vec.bin", BINARY),
        ("word2vec.bin.gz", gzip.compress(BINARY, mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_format_gives_the_same_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    found = read_word_vectors(tmp_path / name, {"red", "cat", "absent"})
    assert {word: vector.tolist() for word, vector in found.items()} == {"red": [1, 2], "cat": [0.5, -10]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"red 1 2\ncat 1\n", "line 2 is not a word and 2 numbers"),
        ("a.txt", b"red 1 2\ncat 1 2 3\n", "line 2 is not a word and 2 numbers"),
        ("a.txt", b"red 1 nan\n", "not finite"),
        ("a.csv", b"red,1,2\n", "line 1 is neither"),
        ("a.txt", b"dog 1 2\n", "none of the study's words"),
        ("a.txt", BINARY, "ends in .bin"),
        ("a.bin", BINARY[:-6], "cannot be read"),
        ("a.txt.gz", GLOVE, "Not a gzipped file"),
        ("missing.txt", None, "No such file"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_word_vectors(tmp_path / name, {"red", "cat"})
