from decimal import Decimal

import pytest

from judge.core.errors import InputError
from judge.sets.project import find_project


def test_the_nearest_budgets_file_above_marks_the_project(shop):
    shop.write("budgets.toml", "\ufeff[profiles]\r\nnightly = 0.10\r\n")
    project = find_project(shop.write("a/b/file", "").parent)
    assert (project.root, project.home) == (shop.root, shop.root / ".judge")
    assert project.budgets.profiles == {"nightly": Decimal("0.10")}


def test_without_the_file_there_are_no_limits_and_judge_home_moves_the_state(tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGE_HOME", str(tmp_path / "state"))
    project = find_project(tmp_path)
    assert (project.root, project.home, project.budgets.limits.run_usd) == (tmp_path, tmp_path / "state", None)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[limits]\nrun_usd = 1\nday_uds = 2\n", 3, 'Did you mean "day_usd"?'),
        ("\nrun_usd = 1\n", 2, 'It belongs under "limits"'),
        ("[limits]\nrun_usd = -1\n", 2, "at least 0"),
        ("[limits]\nrun_usd = nan\n", 2, "finite"),
        ("[limits]\nrun_usd = true\n", 2, "must be a number"),
        ("[limits]\nrun_usd = 1,50\n", 2, "not valid TOML"),
        ('[profiles]\n"5" = 20\n', 2, "read as an amount"),
        ('\n[prices."openai/m"]\ninput_per_million = 1\n', 2, 'needs the key "output_per_million"'),
        ("[prices.gpt-5.4-mini]\ninput_per_million = 1\n", 1, '[prices."gpt-5.4-mini"]'),
    ],
)
def test_a_mistake_in_budgets_is_named_with_its_line(shop, text, line, words):
    shop.write("budgets.toml", text)
    with pytest.raises(InputError) as caught:
        find_project(shop.root)
    assert [problem.place.line for problem in caught.value.problems if words in problem.message] == [line]
