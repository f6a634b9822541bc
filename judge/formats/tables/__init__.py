"""One reader for every table that people keep: cases, replies, tickets and labels.

`read_table` gives rows whose cells are as typed. The column parsers (`numbers`, `timestamps` and so on) give one value
a row, None for a blank cell, and report every bad cell at once. The `parse_` functions read one cell, and raise a
ValueError whose text follows the cell's name in a message.
"""

from judge.formats.tables.cells import (
    lists,
    numbers,
    parse_list,
    parse_number,
    parse_whole_number,
    parse_yes_no,
    whole_numbers,
    yes_nos,
)
from judge.formats.tables.dates import dates, parse_date, timestamps
from judge.formats.tables.formulas import csv_text, spreadsheet_text, write_csv
from judge.formats.tables.reader import TABLE_SUFFIXES, read_table, stream_rows
from judge.formats.tables.table import Row, Setting, Table, column_name

__all__ = [
    "TABLE_SUFFIXES",
    "Row",
    "Setting",
    "Table",
    "column_name",
    "csv_text",
    "dates",
    "lists",
    "numbers",
    "parse_date",
    "parse_list",
    "parse_number",
    "parse_whole_number",
    "parse_yes_no",
    "read_table",
    "spreadsheet_text",
    "stream_rows",
    "timestamps",
    "whole_numbers",
    "write_csv",
    "yes_nos",
]
