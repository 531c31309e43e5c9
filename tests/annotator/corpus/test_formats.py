import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from annotator.corpus import read_corpus, read_table
from trainer.errors import InputError


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_importing_the_package_loads_no_format_library():
    libraries = {"pyarrow", "python_calamine", "rispy", "bibtexparser"}
    code = f"import sys, annotator.corpus; print({libraries} & set(sys.modules))"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3], text=True)
    assert loaded.strip() == "set()"


def test_json_values_stay_as_spelled_and_objects_are_flattened(file):
    content = (
        '{"id": 1e5, "labels": {"food": 1.50, "ok": true}, "x": null}\n\n# note\n{"id": "007", "y": [1, 2]}'
    )
    table = read_table(file("a.jsonl", content))
    assert [row.number for row in table.rows] == [1, 4]
    assert table.rows[0].cells == {"id": "1e5", "labels.food": "1.50", "labels.ok": "true", "x": "", "y": ""}
    assert table.rows[1].cells["y"] == "1\n2"


def test_column_names_resolve_by_case_and_last_dotted_part(file):
    table = read_table(file("a.jsonl", '{"Answer": 1, "labels": {"food": 1, "n": 1}, "meta": {"n": 2}}'))
    assert (table.column(" answer "), table.column("FOOD")) == ("Answer", "labels.food")
    assert table.find("n") is None and table.find("stars") is None
    with pytest.raises(InputError, match="could be any of"):
        table.column("n")
    with pytest.raises(InputError, match="The columns are 'Answer'"):
        table.column("stars")


@pytest.mark.parametrize(
    "content",
    [
        '[{"text": "a"}, {"text": "b"}]',
        '["a", "b"]',
        '{"count": 2, "data": [{"text": "a"}, {"text": "b"}]}',
        '{"1": "a", "2": {"text": "b"}}',
        '{"text": "a"}\n{"text": "b"}\n',
    ],
)
def test_the_usual_json_layouts_give_the_same_texts(file, content):
    assert [row.cells["text"] for row in read_table(file("a.json", content)).rows] == ["a", "b"]


def test_nuls_and_lone_surrogates_never_reach_the_output(file):
    [row] = read_table(file("a.jsonl", r'{"te\u0000xt": "a\u0000b\ud83d", "n": [{"k": "\udc00"}]}')).rows
    assert row.cells == {"text": "ab\ufffd", "n": '[{"k": "\ufffd"}]'}
    assert read_table(file("a.csv", "text\na\0b\n")).rows[0].cells == {"text": "ab"}


def test_a_workbook_is_read_from_its_sheet_of_records_as_shown(tmp_path):
    rows = [
        [],
        ["My export"],
        ["ID", "Text", "Day"],
        ["007", "a", datetime.fromisoformat("2024-05-01")],
        [12, "b"],
    ]
    table = read_table(workbook(tmp_path / "a.xlsx", notes=[["Made in May"], ["By Ann"]], data=rows))
    assert [(row.number, *row.cells.values()) for row in table.rows] == [
        (4, "007", "a", "2024-05-01"),
        (5, "12", "b", ""),
    ]


def test_a_workbook_with_two_sheets_of_records_names_both(tmp_path):
    with pytest.raises(InputError, match="'may', 'june'"):
        read_table(workbook(tmp_path / "a.xlsx", may=[["text"], ["a"]], june=[["text"], ["b"]]))


def test_a_spreadsheets_errors_are_read_as_shown_and_their_rows_are_listed(file, tmp_path):
    rows = [
        ["title", "text", "label"],
        ["", "#NAME?", ""],
        ["Kept", "#N/A", "#DIV/0!"],
        ["Lost", "#REF!", "a"],
    ]
    rows += [["", "#N/A", ""], ["", "#1 in town", "b"]]
    for path in workbook(tmp_path / "a.xlsx", data=rows), file("a.csv", "\n".join(map(",".join, rows))):
        corpus = read_corpus(path)
        assert [(d.text, d.fields["label"]) for d in corpus.documents] == [
            ("Kept", "#DIV/0!"),
            ("#1 in town", "b"),
        ]
        assert [(skipped.row, skipped.reason) for skipped in corpus.skipped] == [
            (2, "'text' holds the spreadsheet error #NAME?"),
            (4, "'text' holds the spreadsheet error #REF!"),
            (5, "'text' holds the spreadsheet error #N/A"),
        ]


def test_an_error_is_no_id(tmp_path):
    with pytest.raises(InputError, match="row 2 has no id"):
        read_corpus(workbook(tmp_path / "a.xlsx", data=[["id", "text"], ["#REF!", "a"]]))


def test_a_workbooks_header_row_can_be_chosen(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", notes=[["By Ann"], ["May"]], data=[["id", "text"], ["no", "said"], [1, "a"]]
    )
    [document] = read_corpus(path, ["said"], header_row=2).documents
    assert (document.text, document.fields) == ("a", {"no": "1"})
    assert len(read_corpus(path, ["column 2"], header_row=0).documents) == 3


@pytest.mark.parametrize("text", ["The soup was far too cold", "Cold"])
def test_a_label_studio_export_is_read_from_its_tasks_data(file, text):
    annotation = {"id": 0, "result": [{"value": {"choices": ["bad"]}}]}
    task = {
        "id": 7,
        "annotations": [annotation],
        "data": {"text": text, "title": "Soup"},
        "by": {"title": "Dr"},
    }
    [document] = read_corpus(file("a.json", json.dumps([task]))).documents
    assert (document.id, document.title, document.text) == ("7", "Soup", text)


def test_parquet_values_become_strings(tmp_path):
    records = [{"id": 2**60, "text": "a", "labels": {"stars": 4.0}}, {"id": 2, "labels": {"stars": 0.5}}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "a.parquet")
    assert [row.cells for row in read_table(tmp_path / "a.parquet").rows] == [
        {"id": str(2**60), "text": "a", "labels.stars": "4"},
        {"id": "2", "text": "", "labels.stars": "0.5"},
    ]


def test_a_folder_and_its_zip_give_the_same_documents(file, tmp_path):
    contents = {
        "007.txt": b"One",
        "sub/b.md": "Twö".encode("utf-16"),
        "scan.pdf": b"\xff",
        ".DS_Store": b"\xff",
    }
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in contents.items():
            archive.write(file(f"pile/{name}", content), f"pile/{name}")
        archive.writestr("__MACOSX/pile/007.txt", b"\xff")
    folder, zipped = read_corpus(tmp_path / "pile"), read_corpus(tmp_path / "a.zip")
    assert [(document.id, document.text) for document in folder.documents] == [
        ("007", "One"),
        ("sub/b", "Twö"),
    ]
    assert [skipped.id for skipped in folder.skipped] == ["scan.pdf"]
    assert (zipped.documents, zipped.skipped) == (folder.documents, folder.skipped)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b\n', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n5\n', "row 2 is not a JSON object"),
        ("a.jsonl", '[{"text": "a"}]', "End its name with .json"),
        ("a.json", '[\n{"text": "a"},\n]', "line 3 is not valid JSON"),
        ("a.json", "[" * 9999, "nested too deeply"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "'train', 'test'"),
        ("a.json", '{"text": {"0": "a"}}', "laid out by column"),
        ("a.ris", "TI  - One\nTY  - JOUR\nTI  - Two\nTY  - JOUR\n", "line 1 runs into the next"),
        ("a.nbib", "PMID- 1\nTI  - One\nTI  - Two\n", "line 3 is a second title"),
        (
            "a.bib",
            "@book{a, title={A}}\n\n@book{b, title={B},\n@book{c, title={C}}",
            "line 3 is not valid BibTeX",
        ),
        ("a.csv.gz", "text\na", "not a whole gzip"),
        ("a.xlsx", "text\na", "not a .xlsx file"),
        ("a.zip", "text\na", "not a .zip file"),
        ("a.parquet", "text\na", "not a readable Parquet"),
        ("a.docx", "", "not supported"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_the_cause(file, name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(file(name, content))


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "a.csv")
