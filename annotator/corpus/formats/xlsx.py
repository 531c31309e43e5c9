"""Excel workbooks. The table is the one visible sheet that holds records."""

from collections.abc import Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from annotator.corpus import limits
from annotator.corpus.dialect import GUESSED, Dialect
from annotator.corpus.formats.archive import open_archive
from annotator.corpus.formats.grid import (
    SAMPLE_ROWS,
    NumberedCells,
    count_known,
    find_header,
    is_blank,
    read_grid,
)
from annotator.corpus.formats.typed_cells import spell
from annotator.corpus.table import Table, listed
from trainer.errors import InputError


def read(path: Path, dialect: Dialect = GUESSED) -> Table:
    if dialect.separator:
        raise InputError("a workbook has no separator to choose.")
    return read_grid(_sheet_of_records(path), "xlsx", dialect)


def first_rows(path: Path) -> list[NumberedCells]:
    return _sheet_of_records(path)[:SAMPLE_ROWS]


def _sheet_of_records(path: Path) -> list[NumberedCells]:
    try:
        with open_archive(path) as archive, CalamineWorkbook.from_path(path) as workbook:
            limits.check_fits_memory(max(member.file_size for member in archive.infolist()))
            sheets = {
                sheet.name: _rows(workbook, sheet.name)
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            }
    except CalamineError as error:
        raise InputError(f"it is not a readable Excel workbook ({error}).") from error
    headers = {name: header for name, rows in sheets.items() if (header := _header_above_records(rows))}
    # Familiar column names tell the records from a sheet of notes.
    candidates = [name for name, header in headers.items() if count_known(header)] or list(headers)
    if len(candidates) > 1:
        raise InputError(f"several sheets hold records: {listed(candidates)}. Save one as its own file.")
    return sheets[candidates[0]] if candidates else next(filter(None, sheets.values()), [])


def _header_above_records(rows: list[NumberedCells]) -> list[str]:
    if not (sample := [cells for _, cells in rows[:SAMPLE_ROWS]]):
        return []
    index = find_header(sample)
    return sample[index] if index + 1 < len(rows) else []


def _rows(workbook: CalamineWorkbook, name: str) -> list[NumberedCells]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    values: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = (
        (number, [cell.value if isinstance(cell, CellError) else spell(cell) for cell in row])
        for number, row in enumerate(values, 1)
    )
    return [row for row in rows if not is_blank(row[1])]
