import codecs
import csv
import shutil
import subprocess
from datetime import datetime

import openpyxl
import pytest

from liftline.publish import exports
from liftline.store.warehouse import open_warehouse
from tests.report.awkward import FORMULA, NAMES, VARIANTS


def test_csv_has_a_byte_order_mark_and_no_formula(awkward):
    content = (awkward.root / "reports/allocations.csv").read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    rows = csv.DictReader(content.decode("utf-8-sig").splitlines())
    variants = {row["variant"] for row in rows if row["experiment"] == NAMES}
    assert variants == {*VARIANTS, f"'{FORMULA}"} - {FORMULA}


def test_the_workbook_keeps_text_numbers_and_days_as_they_are(awkward):
    book = openpyxl.load_workbook(awkward.root / "reports/decisions.xlsx")
    assert book.sheetnames == list(exports.EXPORTS)
    rows = {row for row in book["allocations"].values if row[0] == NAMES}
    assert {row[1:3] for row in rows} == {
        (datetime.fromisoformat("2026-03-12"), v) for v in VARIANTS
    }
    assert all(isinstance(row[3], float) for row in rows)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
def test_libreoffice_shows_in_every_sheet_what_the_csv_files_hold(awkward, tmp_path):
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += ["--convert-to", every_sheet, awkward.root / "reports" / exports.WORKBOOK]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    for name in exports.EXPORTS:
        shown = cells_of(tmp_path / f"decisions-{name}.csv")
        assert shown == cells_of(awkward.root / f"reports/{name}.csv", roughly=True)


def cells_of(path, *, roughly=False):
    def value(cell):
        try:
            return pytest.approx(float(cell), rel=1e-5, abs=1e-9) if roughly else float(cell)
        except ValueError:
            return cell.removeprefix("'").replace("TRUE", "True").replace("FALSE", "False")

    return [
        value(cell) for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row
    ]


def test_a_sheet_that_is_cut_says_so(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "MOST_SHEET_ROWS", 10)
    with open_warehouse(demo.site.root) as db:
        exports.write_exports(db, tmp_path)
    *_, last = openpyxl.load_workbook(tmp_path / exports.WORKBOOK)["budget_plans"].values
    assert last[0] == "budget_plans.csv has all 270 rows."
    assert len((tmp_path / "budget_plans.csv").read_text("utf-8").splitlines()) == 271
