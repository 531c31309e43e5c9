import csv
import json

import numpy
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from annotator.corpus import read_table, write_rows
from trainer.errors import InputError

AWKWARD = st.text("'=+-@\t\r\n\",;| 5.eé", max_size=6)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
@settings(derandomize=True, database=None, max_examples=100, deadline=None)
@given(pairs=st.lists(st.tuples(AWKWARD, AWKWARD), min_size=1, max_size=4))
@example(pairs=[("-5", "@ann"), ("=x", "'=x"), ("'-5", "text")])
def test_written_values_are_read_back_unchanged(tmp_path_factory, suffix, pairs):
    path = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    rows = [{"id": first, "annotator": second, "answer": "left"} for first, second in pairs]
    assert write_rows(path, ["id", "annotator", "answer"], iter(rows)) == len(rows)
    assert [row.cells for row in read_table(path).rows] == rows


def test_formulas_are_escaped_and_numbers_left_alone(tmp_path):
    row = {"=a": "=1+1", "b": "@ann", "c": "-2+3", "d": -0.5, "e": "-5", "f": numpy.float32(-1.5), "g": None}
    write_rows(tmp_path / "a.csv", list(row), [row])
    header, cells = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert (header[0], cells) == ("'=a", ["'=1+1", "'@ann", "'-2+3", "-0.5", "-5", "-1.5", ""])


def test_json_lines_keep_numbers_as_numbers(tmp_path):
    write_rows(tmp_path / "a.jsonl", ["id", "score"], [{"id": "=x", "score": numpy.float32(0.5), "other": 1}])
    assert json.loads((tmp_path / "a.jsonl").read_text()) == {"id": "=x", "score": 0.5}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(file, tmp_path):
    def rows():
        yield {"id": "1"}
        raise RuntimeError

    path = file("a.csv", "old")
    with pytest.raises(RuntimeError):
        write_rows(path, ["id"], rows())
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("name", "message"), [("a.pdf", "choose a format"), ("absent/a.csv", "No such file")]
)
def test_an_unusable_path_is_an_input_error(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_rows(tmp_path / name, ["id"], [])
