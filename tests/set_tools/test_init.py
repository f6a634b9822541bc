import re
import shlex

import pytest
from typer.main import get_command

from judge.cli.app import _MODULES, app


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


@pytest.mark.parametrize("agent", ["replay", "llm"])
def test_the_suggested_commands_suit_the_kind_of_agent(shop, provider, agent):
    printed = shop.judge("init", ".", "--agent", agent).out
    settings = shop.root / "goldensets/my-agent/set.yaml"
    settings.write_text(settings.read_text() + f"  api_base: {provider.url}\n  client: direct\n" * (agent == "llm"))
    unjudged = re.findall(r"^  judge (.*)", printed, re.M)[:-1]
    assert unjudged and {shop.judge(*shlex.split(line, comments=True)).code for line in unjudged} <= {0, 1}


@pytest.mark.parametrize(
    ("agent", "place"), [("http", "agent in set.yaml"), ("python", "agent in agent.py"), ("replay", "replies.jsonl")]
)
def test_the_file_to_fill_in_is_named(shop, agent, place):
    assert place in shop.judge("init", ".", "--agent", agent).out


def test_a_name_that_would_go_unused_is_refused(shop):
    outcome = shop.judge("init", "new", "--name", "mine")
    assert (outcome.code, (shop.root / "new").exists()) == (2, False) and "--agent" in outcome.err


@pytest.mark.parametrize("command", _MODULES)
def test_every_command_is_listed_and_has_an_example(shop, command):
    assert command in shop.judge("--help").out
    subcommands = getattr(get_command(app).get_command(None, command), "commands", None)
    for words in [(command,), *((command, name) for name in subcommands or ())]:
        assert f"judge {' '.join(words)}" in shop.judge(*words, "--help").out.partition("Example")[2]
