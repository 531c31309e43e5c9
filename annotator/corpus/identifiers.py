"""DOIs and PMIDs in one spelling, so that the same paper is recognised in any export."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from annotator.corpus import column_names as names

_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_PMID = re.compile(r"(?:pmid:?\s*)?0*([1-9]\d{0,8})(?:\.0)?", re.IGNORECASE)
_PUBMED_LINK = re.compile(r"(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed)/(\d+)")
# RIS has no tag for the PMID. Each database borrows a field: (field, where its name shows, the name).
_RIS_PMID_FIELDS = (
    ("custom5", "urls", "embase.com"),
    ("custom2", "urls", "scopus.com"),
    ("accession_number", "name_of_database", "pubmed"),
    ("accession_number", "database_provider", "nlm"),
)


class IdentifierFinder:
    def __init__(self, columns: Iterable[str]) -> None:
        spelled = {column: names.normalised(column.rpartition(".")[2]) for column in columns}
        self._doi_columns = [column for column, name in spelled.items() if name in names.DOI]
        self._pmid_columns = [column for column, name in spelled.items() if name in names.PMID]
        self._from_ris = "type_of_reference" in spelled
        self.columns = self._doi_columns + self._pmid_columns
        # A link names the record itself only in a table of references; elsewhere it may be a citation.
        links = [column for column, name in spelled.items() if name in ("url", "urls")]
        self._link_columns = links if self.columns or self._from_ris else []

    def __call__(self, cells: Mapping[str, str]) -> tuple[str, ...]:
        if not (self.columns or self._from_ris):
            return ()
        found = [doi for column in self._doi_columns for doi in _dois(cells[column])[:1]]
        pmids = [cells[column] for column in self._pmid_columns]
        if self._from_ris:
            pmids += _ris_pmids(cells)
        for column in self._link_columns:
            pmids += _PUBMED_LINK.findall(cells[column])[:1]
        return tuple(dict.fromkeys(found + _pmids(pmids)))


def identifiers_in(typed: str) -> list[str]:
    """Those that someone pasted to look papers up: bare, with a prefix, or as links."""
    return _dois(typed) + _pmids([*re.split(r"[,;]", typed), *_PUBMED_LINK.findall(typed)])


def _dois(text: str) -> list[str]:
    found = _DOI.findall(unquote(text, errors="ignore").replace("\0", ""))
    return [f"doi:{doi.rstrip('.,;').lower()}" for doi in found]


def _pmids(values: Iterable[str]) -> list[str]:
    return [f"pmid:{pmid[1]}" for value in values if (pmid := _PMID.fullmatch(value.strip()))]


def _ris_pmids(cells: Mapping[str, str]) -> list[str]:
    return [
        cells.get(field, "")
        for field, witness, database in _RIS_PMID_FIELDS
        if database in cells.get(witness, "").lower()
    ]
