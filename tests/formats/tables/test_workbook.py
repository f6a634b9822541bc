from datetime import date, datetime, time

import openpyxl
import pytest

from judge.core.errors import InputError
from judge.formats.tables import Setting, numbers, read_table


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.title = "Cases"
    book.active.append(["id", "value"])
    return book


@pytest.fixture
def read(book, tmp_path):
    def read(name="cases.xlsx", **options):
        book.save(tmp_path / name)
        return read_table(tmp_path / name, expected=["id", "value"], **options)

    return read


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (30, None, "30"),
        (0.1 + 0.2, None, "0.3"),
        (-0.00001, None, "-0.00001"),
        (4006381333931, None, "4006381333931"),
        (7, "000", "007"),
        (19.9, '#,##0.00 "€"', "19.90"),
        (4.125, "0.0", "4.125"),
        (0.15, "0%", "15%"),
        ("007", None, "007"),
        ("#N/A", None, "#N/A"),
        (True, None, "TRUE"),
        (date(2026, 3, 4), "dd/mm/yyyy", "2026-03-04"),
        (datetime.fromisoformat("2026-03-04 09:30"), None, "2026-03-04 09:30:00"),
        (time(12, 30), None, "12:30"),
    ],
)
def test_a_cell_reads_as_a_person_would_read_it(book, read, value, number_format, text):
    book.active.append(["a", value])
    if number_format:
        book.active["B2"].number_format = number_format
    assert read().rows[0].cells["value"] == text


def test_a_number_cell_is_never_ambiguous(book, read):
    for value in (1.234, 0.15):
        book.active.append(["a", value])
    book.active["B3"].number_format = "0%"
    assert numbers(read(), "value", Setting("--decimal", "comma")) == [1.234, 0.15]


def test_rows_keep_their_sheet_numbers_and_merged_cells_hold_for_each(book, read):
    sheet = book.active
    sheet.move_range("A1:B1", rows=2, cols=1)
    sheet["A1"], sheet["B4"], sheet["C4"], sheet["B5"] = "Title", "a", "shared", "b"
    sheet.merge_cells("C4:C5")
    assert [(row.place.line, row.cells["value"]) for row in read("misnamed.csv").rows] == [(4, "shared"), (5, "shared")]


def test_the_sheet_with_the_columns_is_read_and_the_others_are_named(book, read):
    book.active.append(["a", 1])
    book.create_sheet("Cover", 0).append(["About these cases", "=1+1"])
    table = read()
    assert (len(table.rows), '"Cover"' in table.warnings[0].message) == (1, True)


def test_two_sheets_that_both_fit_need_a_choice(book, read):
    book.copy_worksheet(book.active).append(["b", 2])
    with pytest.raises(InputError, match=r'"Cases", "Cases Copy"\. Name one with --sheet'):
        read(sheet=Setting("--sheet"))
    assert read(sheet=Setting("--sheet", "Cases Copy")).rows[0].text("id") == "b"


def test_a_formula_with_no_result_is_not_read_as_blank(book, read):
    book.active.append(["a", "=1+1"])
    with pytest.raises(InputError, match="xlsx:2: Cell B2 is a formula"):
        read()


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_fills_the_memory(book, read):
    book.active["XFD1048576"] = "x"
    with pytest.raises(InputError, match="far outside"):
        read()


def test_a_cut_workbook_is_refused(read, tmp_path):
    read()
    path = tmp_path / "cases.xlsx"
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="can't be opened"):
        read_table(path)
