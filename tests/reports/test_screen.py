import pytest

from judge.reports.screen import Screen, facts_table, figures_table, line, list_table

ROWS = [("注文 42", "7/9", "two\nlines"), ("c1", "10/12", "ESC \x1b[31m"), ("short",)]


def printed(capsys, grid, columns):
    for row in ROWS:
        grid.add_row(*map(line, row[:columns]))
    Screen().print_table(grid, line("Title"))
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("make", "columns"), [(lambda: figures_table("tag", "Passed", ""), 3), (facts_table, 2), (list_table, 3)]
)
def test_plain_tables_are_laid_out_as_rich_lays_them_out(capsys, monkeypatch, make, columns):
    monkeypatch.delenv("TTY_COMPATIBLE", raising=False)
    plain = printed(capsys, make(), columns)
    # This brings rich in, and tells it that there is no terminal.
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    assert printed(capsys, make(), columns) == plain
    assert "注文 42" in plain
    assert "\x1b" not in plain
