import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from judge.set_tools.workflow import workflow_text
from tests.support.outcomes import spelled_set
from tests.support.shop import REPOSITORY

JOBS = yaml.safe_load(workflow_text("shop", "claude-haiku-4-5"))["jobs"]


def run_step(shop, job):
    """The job's `judge run` step, as the runner's shell would run it."""
    [script] = [step["run"] for step in JOBS[job]["steps"] if "judge run" in step.get("run", "")]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"GOLDEN_SET": "shop", "JUDGE_MODEL": "claude-haiku-4-5", "PATH": path, "ANTHROPIC_API_KEY": ""}
    return subprocess.run(["bash", "-e", "-c", script], cwd=shop.root, env=env, capture_output=True, encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="the workflow runs on Linux")
def test_the_pull_request_step_blocks_only_new_failures_once_there_is_a_baseline(shop):
    spelled_set(shop, "+-")
    assert run_step(shop, "checks").returncode == 1
    shop.judge("baseline")
    assert run_step(shop, "checks").returncode == 0
    assert {path.name for path in (shop.root / "judge-reports").iterdir()} == {"junit.xml", "report.html"}


@pytest.mark.skipif(sys.platform == "win32", reason="the workflow runs on Linux")
def test_a_lost_key_is_an_error_at_night(shop, provider):
    spelled_set(shop, "+", judge={"api_base": provider.url})
    shutil.copy(REPOSITORY / "budgets.toml", shop.root)
    night = run_step(shop, "nightly")
    assert (night.returncode, provider.seen) == (2, []) and "ANTHROPIC_API_KEY" in night.stderr


def test_pull_requests_get_no_secret_and_the_nights_state_is_saved_after_a_failure():
    assert "secrets." not in str(JOBS["checks"])
    restore, save = (step for step in JOBS["nightly"]["steps"] if step.get("uses", "").startswith("actions/cache"))
    assert save["if"].startswith("always()") and save["with"]["path"] == restore["with"]["path"]


def test_judge_is_never_installed_by_name():
    name = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]["name"]
    assert not [
        line
        for line in workflow_text("shop", "claude-haiku-4-5").splitlines()
        if "pip install" in line and name in line
    ]


def test_any_folder_name_stays_one_value():
    assert (
        yaml.safe_load(workflow_text('sets/my: "shop" #1', "claude-haiku-4-5"))["env"]["GOLDEN_SET"]
        == 'sets/my: "shop" #1'
    )


def test_the_workflow_runs_the_users_own_set_and_brings_no_example(shop):
    spelled_set(shop, "+")
    assert shop.judge("init", ".", "--workflow", "--json").json["written"] == [".github/workflows/judge.yml"]
    assert yaml.safe_load((shop.root / ".github/workflows/judge.yml").read_text("utf-8"))["env"]["GOLDEN_SET"] == "shop"


def test_among_several_sets_the_workflows_must_be_named(shop):
    spelled_set(shop, "+")
    shutil.copytree(shop.root / "shop", shop.root / "goldensets/returns")
    assert shop.judge("init", ".", "--workflow").code == 2
    assert shop.judge("init", ".", "--workflow", "--name", "returns", "--json").json["set"] == "goldensets/returns"


def test_with_only_the_examples_the_workflow_runs_the_first(shop):
    shop.judge("init", ".")
    assert shop.judge("init", ".", "--workflow", "--json").json["set"] == "goldensets/ecommerce-v3"


def test_a_misspelt_set_is_not_swapped_for_another(shop):
    spelled_set(shop, "+")
    outcome = shop.judge("init", ".", "--workflow", "--name", "shopp")
    assert outcome.code == 2 and 'Did you mean "shop"?' in outcome.err


def test_a_new_workflow_says_what_it_needs_and_an_old_one_that_it_was_kept(shop):
    first, second = (shop.judge("init", ".", "--workflow").out for _ in range(2))
    assert "JUDGE_GIT_URL" in first and "was not changed" not in first
    assert "judge.yml was not changed" in second


@pytest.mark.parametrize(
    ("model", "settings", "judge", "secrets"),
    [
        ("claude-sonnet-4-5", {}, "gpt-5.4-mini", ["OPENAI_API_KEY"]),
        ("gpt-5.5", {}, "claude-haiku-4-5", ["ANTHROPIC_API_KEY"]),
        ("gpt-5.5", {"judge": {"model": "embedded"}}, "embedded", []),
    ],
)
def test_the_nightly_judge_is_of_another_family_than_the_agent(shop, model, settings, judge, secrets):
    spelled_set(shop, "+", agent={"replay": "replies.jsonl", "model": model}, **settings)
    said = shop.judge("init", ".", "--workflow")
    workflow = yaml.safe_load((shop.root / ".github/workflows/judge.yml").read_text(encoding="utf-8"))
    [step] = [step for step in workflow["jobs"]["nightly"]["steps"] if "judge run" in step.get("run", "")]
    assert (workflow["env"]["JUDGE_MODEL"], list(step.get("env", ()))) == (judge, secrets)
    assert all(secret in said.out + said.err for secret in secrets)


def test_no_action_is_of_a_version_that_needs_node_20():
    oldest = {"checkout": 5, "setup-python": 6, "upload-artifact": 6, "cache": 5}
    used = [step["uses"].split("@v") for job in JOBS.values() for step in job["steps"] if "uses" in step]
    assert used and all(int(version) >= oldest[name.split("/")[1]] for name, version in used)
