"""Writes one made-up table as other programs write it, for tests/suite/formats.rs.

It needs openpyxl, polars, pyarrow and xlsxwriter. The files are kept, so the tests need none of them.
"""

import datetime
import shutil
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
ROWS = range(40)
NAMES = ["id", "Dose", "share", "smokes", "seen", "gene", "ill", "ward"]


def patient(row: int) -> list[object]:
    return [
        100 + row,
        None if row % 11 == 5 else [6.4, 6.5, 0.25][row % 3],
        Decimal(row * 7 % 100) / 100,
        row % 4 == 0,
        datetime.date(2024, 1, 1 + row % 2),
        ["ACGTACGTACGTAC", "TTGACAACGTACGT"][row % 2],
        None if row == 7 else ["no", "yes"][row % 3 == 1],
        "east wing" if row < 30 else "west/annex" if row < 38 else None,
    ]


def write_parquet() -> None:
    types = [pa.int16(), pa.float32(), pa.decimal128(5, 2), pa.bool_(), pa.date32(), *[pa.string()] * 3]
    columns = zip(*map(patient, ROWS), strict=True)
    table = pa.table([pa.array(column, kind) for column, kind in zip(columns, types, strict=True)], names=NAMES)
    frame = pl.DataFrame(table)
    frame.write_csv(HERE / "patients.csv")
    nested = table.add_column(1, "visits", pa.array([{"days": [row], "paid": True} for row in ROWS]))
    pq.write_table(nested, HERE / "pyarrow.parquet", row_group_size=15)
    frame.cast({"ward": pl.Categorical, "ill": pl.Enum(["yes", "no"])}).write_parquet(HERE / "polars.parquet")
    shutil.rmtree(HERE / "wards", ignore_errors=True)
    pq.write_to_dataset(table, HERE / "wards", partition_cols=["ward"], basename_template="part-{i}.parquet")
    frame.cast({"Dose": pl.String}).cast({"Dose": pl.Float64, "share": pl.Float64}).write_excel(HERE / "polars.xlsx")


def write_workbook() -> None:
    book = openpyxl.Workbook()
    notes = book.worksheets[0]
    notes.title = "Notes"
    notes.append(["Made up, for tests"])
    sheet = book.create_sheet("Patients")
    for cells in [["Patients,\nfirst quarter"], [], [None, *NAMES]]:
        sheet.append(cells)
    for row in ROWS:
        sheet.append([None, *patient(row)])
        sheet.cell(sheet.max_row, 4).number_format = "0%"
    sheet["L5"] = 'a "note" in the margin'
    for name, cell in [("Error", "#DIV/0!"), ("Formula", "=1+1"), ("Comma", "0,5")]:
        sheet = book.create_sheet(name)
        for cells in [["x", "y"], [1.234, "two\nlines"], [], [cell, "no"]]:
            sheet.append(cells)
    sheet = book.create_sheet("Sparse")
    sheet["A1"], sheet["XFD1048576"] = "z", 1
    book.save(HERE / "openpyxl.xlsx")


def write_codes() -> None:
    book = openpyxl.Workbook()
    for cells in [["texts", "numbers"], ["0117", 12], ["117", 117]]:
        book.worksheets[0].append(cells)
    book.save(HERE / "codes.xlsx")


write_parquet()
write_codes()
write_workbook()
