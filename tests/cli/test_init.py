import pytest

from judge.cli.app import _MODULES


def test_a_new_project_runs_its_example(shop):
    assert shop.judge("init", "new").code == 0
    shop.root /= "new"
    outcome = shop.judge("run", "goldensets/ecommerce-v3", "--json")
    assert outcome.code == 0 and outcome.json["run"].startswith(str(shop.root.resolve() / ".judge"))


@pytest.mark.parametrize("agent", ["http", "openai", "command", "python", "llm", "replay"])
def test_a_starter_set_is_valid(shop, agent):
    started = shop.judge("init", ".", "--agent", agent, "--name", "mine", "--workflow", "--json").json
    assert ".github/workflows/judge.yml" in started["written"]
    checked = shop.judge("validate", started["set"])
    # A command agent's program may not be installed here, which is then the only complaint.
    assert checked.code == 0 or (agent == "command" and "node" in checked.err)


def test_nothing_is_overwritten_or_mixed_into_an_existing_set(shop):
    budgets = (shop.root / "budgets.toml").read_text()
    shop.write("goldensets/mine/set.yaml", "agent: {replay: mine.jsonl}")
    started = shop.judge("init", ".", "--agent", "python", "--name", "mine", "--json").json
    assert (shop.root / "budgets.toml").read_text() == budgets and "budgets.toml" in started["kept"]
    assert [path.name for path in (shop.root / "goldensets/mine").iterdir()] == ["set.yaml"]


@pytest.mark.parametrize("command", _MODULES)
def test_every_command_is_listed_and_has_an_example(shop, command):
    assert command in shop.judge("--help").out
    page = shop.judge(command, "--help").out
    assert "Example" in page or "COMMAND" in page
