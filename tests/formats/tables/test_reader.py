import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.core.display import inert
from judge.core.errors import InputError
from judge.core.model import Bare
from judge.formats.tables import read_table, stream_rows, write_csv

CLEAN = "id,message,max_words\n007,N/A,5\n1e5,Où est-il passé?,\n"
CELLS = [{"id": "007", "message": "N/A", "max_words": "5"}, {"id": "1e5", "message": "Où est-il passé?"}]
EXPECTED = ("id", "message", "max_words", "text")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", expected=EXPECTED):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, expected=expected)

    return read


def cells(table):
    return [row.cells for row in table.rows]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Returns, March\nExported,today\n\n" + CLEAN,
        "Cases, by topic, with notes;;\n;;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("id,message,max_words", " ID ,Message,Max\xa0Words"),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN.replace("é?,", "é?").removesuffix("\n"),
        CLEAN.replace("5\n1e5", "5\nid,message,max_words\n1e5"),
        CLEAN.replace("N/A", '"N/A" '),
        ",id,message,max_words\n0,007,N/A,5\n1,1e5,Où est-il passé?,\n",
        CLEAN + "\x1a",
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_an_ordinary_file_reads_like_a_clean_one(read, content):
    table = read(content)
    assert (cells(table), list(table.columns), table.warnings) == (CELLS, ["id", "message", "max_words"], ())


def test_rows_know_their_real_lines_and_headers_their_spelling(read):
    table = read('Title\n\nID,Tag: Intent,message\na,x,"two\r\nlines"\n\nb,y,one\n')
    assert (table.header.line, [row.place.line for row in table.rows]) == (3, [4, 7])
    assert table.columns == {"id": "ID", "tag:intent": "Tag: Intent", "message": "message"}
    assert table.rows[0].cells["message"] == "two\nlines"


def test_a_cell_that_names_a_column_is_not_taken_for_the_header(read):
    assert list(read("case,question\na,Hi\nb,text\n").columns) == ["case", "question"]


def test_commas_in_the_cells_of_a_semicolon_file_do_not_split(read):
    assert cells(read("a;b\nHi, you, there;1,5\nYes, no, maybe;2,5\n", expected=()))[0] == {
        "a": "Hi, you, there",
        "b": "1,5",
    }


def test_a_line_skipped_on_a_guess_is_warned_of(read):
    assert [problem.place.line for problem in read("Title\na,b,c\n1,2,3\n", expected=()).warnings] == [1]


def test_a_quote_that_a_later_row_closes_by_chance_is_warned_of(read):
    (warning,) = read('id,message,text\na,"Hi,x\nb,Hello,y\nc,A 5",z\n').warnings
    assert "csv:2: A quoted cell" in str(warning)
    assert read('id,message,text\na,"Hello,\nthanks, bye",z\n').warnings == ()


def test_a_row_of_totals_is_skipped_with_a_warning_but_a_case_called_total_is_not(read):
    table = read(CLEAN + "Total,,5\n")
    assert (cells(table), [problem.place.line for problem in table.warnings]) == (CELLS, [4])
    assert len(read(CLEAN + "Total,What is my total?,5\n").rows) == 3


def test_a_quoted_word_at_the_start_of_a_cell_stays_as_typed(read):
    assert cells(read('id\tmessage\na\t"Blue" mug\n', "table.tsv")) == [{"id": "a", "message": '"Blue" mug'}]


def test_a_huge_cell_is_read_whole(read):
    assert len(cells(read(f"id,message\na,{'x' * 2**20}\n"))[0]["message"]) == 2**20


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,message\na,Hi\nb,Hi, there\n", r'csv:3: "there" is in column C.*double quotes'),
        ("id,,message\na,lost,Hi\n", r'csv:2: "lost" is in column B'),
        ('id,message\na,"Hi\nb,Hello\n', "csv:2: A double quote"),
        ('id,message\na,"Hi\nb,"Hello"\nc,Hey\n', "csv:2: A double quote"),
        ("id,Message,message \na,b,c\n", "csv:1: Columns B and C"),
    ],
)
def test_a_doubtful_row_is_refused_at_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["table.csv", "table.json", "table.jsonl"])
def test_an_empty_file_has_no_rows(read, name):
    assert read("\n", name).rows == []


def test_a_missing_column_is_named_with_the_nearest(read):
    with pytest.raises(InputError, match=r'no column "message"\. Did you mean "mesage"'):
        read("id,mesage\na,b\n").require("id", "message")


@pytest.mark.parametrize("name", ["table.json", "table.jsonl", "table.txt"])
@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ('{"ID": 19.90, "x": [1, {"A b": null}]}\n\n{"ID": "b"}\n', [1, 3]),
        ('[\n{"ID": 19.90,\n"x": [1, {"A b": null}]},\n{"ID": "b"}\n]', [2, 4]),
        ('{\n"count": 2, "rows": [\n{"ID": 19.90, "x": [1, {"A b": null}]},\n{"ID": "b"}]}', [3, 4]),
    ],
)
def test_json_rows_keep_their_lines_nesting_and_numbers_as_typed(read, name, content, lines):
    table = read(content, name)
    assert cells(table) == [{"id": "19.90", "x": ["1", {"A b": None}]}, {"id": "b"}]
    assert isinstance(table.rows[0].cells["id"], Bare)
    assert ([row.place.line for row in table.rows], table.columns["id"]) == (lines, "ID")


@pytest.mark.parametrize("ids", [["a", "b"], {"0": "a", "1": "b"}])
def test_a_data_frame_saved_by_columns_reads_as_rows(read, ids):
    table = read(json.dumps({"id": ids, "text": [["x"], []]}), "table.json")
    assert cells(table) == [{"id": "a", "text": ["x"]}, {"id": "b", "text": []}]


def test_every_bad_json_line_is_reported_after_the_good_rows(tmp_path):
    lines = ['{"id": 1}', '{"id": ', "[1]", '{"id": 1, "id": 2}', '{"id": 1, "ID": 2}', "[" * 9999, '{"id": 2}']
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    seen = []
    with pytest.raises(InputError) as caught:
        seen.extend(row.text("id") for row in stream_rows(tmp_path / "rows.jsonl"))
    assert (seen, [problem.place.line for problem in caught.value.problems]) == (["1", "2"], [2, 3, 4, 5, 6])


def test_broken_json_is_refused_at_its_line(read):
    with pytest.raises(InputError, match=r"json:3: This is not valid JSON"):
        read('[\n{"id": 1}\n{"id": 2}\n]', "table.json")
    with pytest.raises(InputError, match="nested more than"):
        read(json.dumps([{"id": json.loads("[" * 99 + "]" * 99)}]), "table.json")


TEXTS = st.text(st.sampled_from("ab ,;\t|\n\"'=+-@1é\u2028")) | st.text()


@given(st.lists(TEXTS, min_size=1, max_size=5))
def test_what_we_write_can_not_run_and_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_csv(path, ["id", "message"], enumerate(texts))
    shown = [row[1] for row in csv.reader(io.StringIO(path.read_text("utf-8-sig")))]
    assert not [cell for cell in shown if cell.startswith(tuple("=+-@\t\r")) and not cell[1:].isdigit()]
    rows = read_table(path, expected=["id", "message"]).rows
    assert [row.text("message") for row in rows] == [inert(text).strip() for text in texts]


@given(st.binary(max_size=60) | TEXTS.map(str.encode), st.sampled_from(["csv", "json", "jsonl", "xlsx"]))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, data, suffix):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    path.write_bytes(data)
    try:
        table = read_table(path)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert all(row.cells.keys() <= table.columns.keys() for row in table.rows)
