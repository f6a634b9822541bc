import pytest

from judge.render.blocks import Facts, FigureTable, Listing, print_blocks
from judge.render.console import console

ROWS = [("注文 42", "7/9", "two\nlines"), ("[red]c1", "10/12", ""), ("short",)]


@pytest.mark.parametrize(
    ("block", "lines"),
    [
        (
            FigureTable(("tag", "Passed", ""), ROWS),
            ["tag      Passed", "注文 42     7/9  two", "                 lines", "[red]c1   10/12", "short"],
        ),
        (Facts({"注文 42": ["7/9"], "[red]c1": ["10/12"], "short": [""]}), ["注文 42  7/9", "[red]c1  10/12", "short"]),
        (
            Listing("Title", "abc", ROWS),
            ["Title", "  注文 42  7/9    two", "                  lines", "  [red]c1  10/12", "  short"],
        ),
    ],
)
def test_tables_in_a_pipe_are_plain_aligned_text(capsys, block, lines):
    print_blocks([block], console())
    assert capsys.readouterr().out.splitlines() == ["", *lines]


def test_escape_codes_in_a_cell_do_not_reach_the_terminal(capsys):
    print_blocks([Listing("Title", "a", [["ESC \x1b[31m"]])], console())
    printed = capsys.readouterr().out
    assert "ESC" in printed
    assert "\x1b" not in printed
