"""Exports of references, which are told apart by their content: databases name them all alike."""

import re
from importlib import import_module
from pathlib import Path

from annotator.corpus.decoding import read_text
from annotator.corpus.table import Table
from trainer.errors import InputError

# Each is a module with `parse(text) -> Table`, and a line that only its files have near their start.
_SIGNATURES = {
    "ris": r" {0,8}(?:TY {1,2}- +[A-Za-z]+|ER {1,2}-) *$",
    "medline": r"PMID- +\d+ *$|OWN - \S+ *$",
    "web_of_science": r"FN .*\n+VR \d|PT [A-Z] *\n+[A-Z][A-Z0-9] \S",
    "endnote": r"%0 [A-Z]|%[AT] .*\n%[A-Z] ",
    "bibtex": r"\s{0,8}@[A-Za-z]+ *[{(][^\n,]*,\s*[\w-]+\s*=",
}
_FOR_READING = {
    r"\n\n(?:(?:DOI|PMCID): .*\n){0,2}PMID: \d+ *(?:\[.*)?$|\A\s*1: (?s:.*?)\sPMID:\s\d+": (
        "PubMed's format for reading. In PubMed, choose Send to, then Citation manager, to get an .nbib file"
    ),
    r"\A\s*Scopus\s+EXPORT DATE": "Scopus's plain text. Export RIS or CSV instead",
    r"^RECORD 1\s+TITLE": "Embase's plain text. Export RIS or CSV instead",
    r"^Record #1 of \d+": "the Cochrane Library's plain text. Export RIS or CSV instead",
    r"^<1>\s*$": "Ovid's format for reading. Export RIS instead",
    r"^RT [A-Z].*\n[A-Z][A-Z0-9] \S": "RefWorks' tagged format. Export RIS instead",
    r"\A\s*<(?:\?xml|!DOCTYPE|html)": "XML or a web page. Export RIS or CSV instead",
}
"""Exports that look like text. Read line by line, they would make a document of every heading."""
_START = 30_000
SUFFIXES = {
    ".ris": "ris",
    ".nbib": "medline",
    ".medline": "medline",
    ".ciw": "web_of_science",
    ".enw": "endnote",
    ".bib": "bibtex",
    ".bibtex": "bibtex",
}


def read(path: Path) -> Table:
    text = read_text(path)
    by_name = SUFFIXES["." + path.name.lower().removesuffix(".gz").rpartition(".")[2]]
    return parse(text, recognise(text) or by_name)


def parse(text: str, format: str) -> Table:
    table: Table = import_module(f"{__package__}.{format}").parse(text)
    return table


def recognise(text: str) -> str | None:
    """The format whose signature comes first. A known export that cannot be read is an error."""
    start = re.sub(r"\r\n?", "\n", text[:_START])
    found = {name: re.search(f"^(?:{line})", start, re.MULTILINE) for name, line in _SIGNATURES.items()}
    if positions := {name: match.start() for name, match in found.items() if match}:
        return min(positions, key=positions.__getitem__)
    for signature, advice in _FOR_READING.items():
        if re.search(signature, start, re.MULTILINE):
            raise InputError(f"it is {advice}.")
    return None
