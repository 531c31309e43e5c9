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
        found = []
        for column in self._doi_columns:
            if doi := _DOI.search(unquote(cells[column], errors="ignore").replace("\0", "")):
                found.append(f"doi:{doi[0].rstrip('.,;').lower()}")
        pmids = [cells[column] for column in self._pmid_columns]
        if self._from_ris:
            pmids += _ris_pmids(cells)
        for column in self._link_columns:
            pmids += _PUBMED_LINK.findall(cells[column])[:1]
        for value in pmids:
            if pmid := _PMID.fullmatch(value.strip()):
                found.append(f"pmid:{pmid[1]}")
        return tuple(dict.fromkeys(found))


def _ris_pmids(cells: Mapping[str, str]) -> list[str]:
    return [
        cells.get(field, "")
        for field, witness, database in _RIS_PMID_FIELDS
        if database in cells.get(witness, "").lower()
    ]
