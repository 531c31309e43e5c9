"""Excel workbooks. The table is the one visible sheet that holds records."""

from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from annotator.corpus.formats.archive import open_archive
from annotator.corpus.formats.grid import count_known, is_blank, read_grid
from annotator.corpus.formats.typed_cells import spell
from annotator.corpus.table import Table, listed
from trainer.errors import InputError


def read(path: Path) -> Table:
    try:
        with open_archive(path), CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                sheet.name: _read_sheet(workbook, sheet.name)
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            }
    except CalamineError as error:
        raise InputError(f"it is not a readable Excel workbook ({error}).") from error
    filled = [name for name, table in sheets.items() if table.rows]
    # Familiar column names tell the records from a sheet of notes.
    candidates = [name for name in filled if count_known(sheets[name].columns)] or filled
    if len(candidates) > 1:
        raise InputError(f"several sheets hold records: {listed(candidates)}. Save one as its own file.")
    return sheets[candidates[0]] if candidates else next(iter(sheets.values()), Table((), [], "xlsx"))


def _read_sheet(workbook: CalamineWorkbook, name: str) -> Table:
    values = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    rows = ((number, list(map(spell, row))) for number, row in enumerate(values, 1))
    return read_grid((row for row in rows if not is_blank(row[1])), "xlsx")
