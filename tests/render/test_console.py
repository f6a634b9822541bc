import pytest

from judge.render.console import console, facts_table, figures_table, list_table, print_table, styled

ROWS = [("注文 42", "7/9", "two\nlines"), ("[red]c1", "10/12", ""), ("short",)]


@pytest.mark.parametrize(
    ("table", "lines"),
    [
        (
            figures_table("tag", "Passed", ""),
            ["tag      Passed", "注文 42     7/9  two", "                 lines", "[red]c1   10/12", "short"],
        ),
        (facts_table(), ["注文 42  7/9", "[red]c1  10/12", "short"]),
        (list_table(), ["  注文 42  7/9    two", "                  lines", "  [red]c1  10/12", "  short"]),
    ],
)
def test_tables_in_a_pipe_are_plain_aligned_text(capsys, table, lines):
    for row in ROWS:
        table.add_row(*map(styled, row[: len(table.columns)]))
    print_table(console(), table, styled("Title"))
    assert capsys.readouterr().out.splitlines() == ["", "Title", *lines]


def test_escape_codes_in_a_cell_do_not_reach_the_terminal(capsys):
    table = list_table()
    table.add_row(styled("ESC \x1b[31m"))
    print_table(console(), table)
    printed = capsys.readouterr().out
    assert "ESC" in printed
    assert "\x1b" not in printed
