"""Reading a file of each format: `aspectwise inspect`, on records of a title and an abstract."""

import gzip
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

from annotator.corpus import read_corpus, write_rows
from benchmarks.speed.processes import timed_command
from benchmarks.speed.studies import write_corpus

TEMPLATES = {
    "a.txt": "{abstract}\n",
    "a.ris": "TY  - JOUR\nTI  - {title}\nAU  - {authors}\nAB  - {abstract}\nDO  - {doi}\nER  - \n\n",
    "a.nbib": "OWN - NLM\nTI  - {title}\nAU  - {authors}\nAB  - {abstract}\nAID - {doi} [doi]\n\n",
    "a.ciw": "PT J\nAU {authors}\nTI {title}\nAB {abstract}\nDI {doi}\nER\n\n",
    "a.enw": "%0 Journal Article\n%A {authors}\n%T {title}\n%X {abstract}\n%R {doi}\n\n",
    "a.bib": "@article{{{doi},\n title={{{title}}},\n author={{{authors}}},\n abstract={{{abstract}}},\n"
    " doi={{{doi}}}\n}}\n",
}
NO_MARKUP = str.maketrans("", "", "{}\\=" + "".join(map(chr, range(32))))


def time_reading(data: Path, size: int) -> dict:
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(data, size, source := Path(scratch, "corpus.csv"))
        texts = (" ".join(d.text.translate(NO_MARKUP).split()) for d in read_corpus(source).documents)
        rows = [
            {"title": f"Review {n}", "authors": "Ek, A.", "abstract": text, "doi": f"10.1000/{n}"}
            for n, text in enumerate(texts)
        ]
        for path in _files(Path(scratch), rows):
            output, results[path.name[1:]] = timed_command(["inspect", path, "--json"], Path(scratch))
            assert json.loads(output)["documents"] == size, path
    return results


def _files(folder: Path, rows: list[dict]) -> Iterator[Path]:
    for name in ("a.csv", "a.jsonl"):
        write_rows(folder / name, list(rows[0]), rows)
    (folder / "a.csv.gz").write_bytes(gzip.compress((folder / "a.csv").read_bytes(), 1))
    (folder / "a.json").write_text(json.dumps(rows))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "a.parquet")
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
    for cells in [rows[0], *(row.values() for row in rows)]:
        sheet.append(list(cells))
    book.save(folder / "a.xlsx")
    for name, template in TEMPLATES.items():
        (folder / name).write_text("".join(map(template.format_map, rows)), encoding="utf-8")
    yield from sorted(folder.glob("a.*"))
