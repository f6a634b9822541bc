import json
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.core.errors import InputError, Place
from judge.formats.tables import Row, Setting, Table, dates, numbers, parse_list, timestamps, whole_numbers, yes_nos


def column(*cells, delimiter=";", **others):
    rows = [Row(Place("t.csv", line), {"x": cell, **others}) for line, cell in enumerate(cells, start=2)]
    return Table(Place("t.csv", 1), {name: name for name in ("x", *others)}, rows, delimiter=delimiter)


def test_yes_and_no_in_their_usual_spellings():
    assert yes_nos(column("Yes", "FALSE", "1", "0.0", "WAHR", True, "", "n/a"), "x") == [
        *(True, False, True, False, True, True, None, None)
    ]


def test_every_bad_cell_is_reported_at_once():
    with pytest.raises(InputError) as caught:
        yes_nos(column("maybe", "yes", "2"), "x")
    assert [problem.place.line for problem in caught.value.problems] == [2, 4]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["4,5", "1.234"], [4.5, 1234]),
        (["4.5", "1,234"], [4.5, 1234]),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["1.234.567", "1,234"], [1234567, 1.234]),
        (["1\u202f234,5", "−3", ",5", "1,2E+03"], [1234.5, -3, 0.5, 1200]),
        (["1'234.5", "1,00,000", "-", "15%"], [1234.5, 100000, None, 0.15]),
    ],
)
def test_a_column_settles_its_own_decimal_mark(cells, values):
    assert numbers(column(*cells), "x") == values


def test_an_ambiguous_number_names_its_line_its_readings_and_the_setting():
    table = column("900", "1.234", other="4,5")
    with pytest.raises(InputError, match=r't.csv:3: x is "1.234".*1.234 \(point\) or 1234 \(comma\).*--decimal'):
        numbers(table, "x", Setting("--decimal"))
    assert numbers(table, "x", Setting("--decimal", "point")) == [900, 1.234]
    assert numbers(table, "x", related=["other"]) == [900, 1234]


def test_a_point_is_decimal_in_a_comma_separated_file_but_a_comma_is_still_ambiguous():
    assert numbers(column("4.125", delimiter=","), "x") == [4.125]
    with pytest.raises(InputError, match="ambiguous"):
        numbers(column("4,125", delimiter=","), "x")


def test_a_column_that_mixes_decimal_marks_is_refused():
    with pytest.raises(InputError, match=r"t.csv:3: x mixes.*line 2"):
        numbers(column("4.5", "4,5"), "x")


@pytest.mark.parametrize("cell", ["inf", "1e999", "1_000", "1,2,3", "12 34", "1.234,5.6", "five", True, "."])
def test_what_is_no_number_is_refused(cell):
    with pytest.raises(InputError, match="not a number"):
        numbers(column(cell), "x")


def test_whole_numbers():
    assert whole_numbers(column("5.0", "007", "1,234"), "x") == [5, 7, 1234]
    for cell, message in (("4.5", "not a whole number"), ("1.000", "ambiguous")):
        with pytest.raises(InputError, match=message):
            whole_numbers(column(cell), "x")


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=4),
    st.integers(0, 4),
    st.sampled_from([".,", ",.", ", ", ".'", ".", ","]),
)
def test_a_number_is_read_right_or_called_ambiguous(units, decimals, marks):
    values = [unit / 10**decimals for unit in units]
    spelling = str.maketrans({".": marks[0], ",": marks[1:]})
    table = column(*(f"{value:,.{decimals}f}".translate(spelling) for value in values))
    assert numbers(table, "x", Setting("--decimal", "point" if marks[0] == "." else "comma")) == values
    try:
        assert numbers(table, "x") == values
    except InputError as error:
        assert "ambiguous" in str(error)


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-04T14:30:00Z",
        "2026-03-04 15:30:00.000+01:00",
        "2026-03-04 14:30:00 UTC",
        "2026-03-04 09:30:00 -0500",
        "2026/3/4 14:30",
        "04.03.2026 15:30 CET",
        "4 March 2026, 2:30 pm",
        "March 4th, 2026 at 9:30\u202fAM EST",
        "04-Mar-26 14:30",
        "4. März 2026 15:30 Europe/Berlin",
        "4 de marzo de 2026 14:30",
        "Wed, 04 Mar 2026 14:30:00 GMT",
        "Wed Mar 04 14:30:00 +0000 2026",
        "Wed Mar 04 2026 15:30:00 GMT+0100 (Central European Standard Time)",
        "1772634600",
        "1772634600000",
        "46085.6041666667",
    ],
)
def test_one_moment_in_its_usual_spellings(cell):
    assert timestamps(column(cell), "x") == [datetime(2026, 3, 4, 14, 30, tzinfo=UTC)]


def test_an_ambiguous_date_names_its_line_its_readings_and_the_setting():
    with pytest.raises(InputError, match=r"t.csv:3: .*3 April 2026 \(dmy\) or 4 March 2026 \(mdy\).*--date-order"):
        dates(column("2026-01-01", "03/04/2026"), "x", Setting("--date-order"))


def test_another_cell_a_related_column_or_the_setting_settles_the_order():
    assert dates(column("03/04/2026", "13/04/2026"), "x")[0] == date(2026, 4, 3)
    assert dates(column("03/04/2026", other="04/13/2026"), "x", related=["other"]) == [date(2026, 3, 4)]
    assert dates(column("03/04/26"), "x", Setting("--date-order", "mdy")) == [date(2026, 3, 4)]
    with pytest.raises(InputError, match="--date-order is mdy"):
        dates(column("13/04/2026"), "x", Setting("--date-order", "mdy"))


@pytest.mark.parametrize(
    "cell",
    ["31/02/2026", "2026-13-01", "4 March", "12:30", "42", "99999999999999/1/2026", "2026-03-04 10:00 IST", "soon"],
)
def test_what_is_no_certain_date_is_refused(cell):
    with pytest.raises(InputError, match="not a date"):
        timestamps(column(cell), "x")


def test_a_time_with_no_zone_takes_the_setting_with_its_summer_time():
    moments = timestamps(column("2026-01-10 12:00", "2026-07-10 12:00"), "x", zone=Setting("--zone", "Europe/Berlin"))
    assert [moment.astimezone(UTC).hour for moment in moments] == [11, 10]
    with pytest.raises(InputError, match="--zone"):
        timestamps(column("2026-01-10"), "x", zone=Setting("--zone", "Mars/Olympus"))


@given(
    st.lists(st.integers(10**9 // 60, 3 * 10**9 // 60), min_size=1, max_size=3),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
    st.sampled_from([" %H:%M", " %I:%M:%S %p", ", %H:%M:%S %z"]),
)
def test_a_timestamp_is_read_right_or_called_ambiguous(minutes, day, clock):
    moments = [datetime.fromtimestamp(minute * 60, UTC) for minute in minutes]
    try:
        assert timestamps(column(*(moment.strftime(day + clock) for moment in moments)), "x") == moments
    except InputError as error:
        assert "ambiguous" in str(error)
        assert all(moment.day <= 12 for moment in moments)


def test_a_list_cell_splits_at_lines_and_never_at_commas():
    assert parse_list("30 days, no more\n\n [link] \n") == ["30 days, no more", "[link]"]
    assert parse_list("[redacted]") == ["[redacted]"]
    with pytest.raises(ValueError, match="not a valid JSON array"):
        parse_list("[“a”, “b”]")


@given(st.lists(st.text()))
def test_a_json_array_holds_any_items(items):
    assert parse_list(json.dumps(items)) == items
