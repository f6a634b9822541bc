import os
import subprocess
import sys
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from tests.support.outcomes import spelled_set
from tests.support.provider import Say
from tests.support.shop import wait_for


def run_pytest(shop, *args):
    """The outcome, and each test's result by name."""
    command = [sys.executable, "-m", "pytest", "-p", "judge.pytest_plugin", "--junitxml", "tests.xml", *args]
    env = os.environ | shop.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    outcome = wait_for(subprocess.Popen(command, cwd=shop.root, env=env, **pipes))
    tests = ElementTree.parse(shop.root / "tests.xml").iter("testcase")
    return outcome, {test.get("name"): next((child.tag for child in test), "passed") for test in tests}


def test_each_case_is_a_test(shop):
    spelled_set(shop, "+-!-+", {"c3": {"known_failures": ["text"]}, "c4": {"holdout": True}})
    outcome, tests = run_pytest(shop, "--golden-sets")
    assert tests == {"c0": "passed", "c1": "failure", "c2": "error", "c3": "skipped", "(gates)": "failure"}
    assert "cases.jsonl:2" in outcome.out and "Agent: No." in outcome.out and "1 xfailed" in outcome.out


def test_only_the_selected_cases_are_paid_for(shop, provider):
    shop.judged_set(provider, 3)
    outcome, tests = run_pytest(shop, "--golden-sets", "--golden-budget", "1", "shop/set.yaml::c1")
    assert (outcome.code, tests, len(provider.seen)) == (0, {"c1": "passed"}, 1)


def test_one_budget_holds_across_sets_and_xdist_workers(shop, provider):
    pytest.importorskip("xdist")
    provider.answer = lambda seen: Say(greedy=True)
    shop.judged_set(provider, [f"Other {n}." for n in range(6)], judge={"client": "direct"})
    (shop.root / "shop").rename(shop.root / "other")
    shop.judged_set(provider, 6, judge={"client": "direct"})
    outcome, tests = run_pytest(shop, "--golden-sets", "--golden-budget", "0.02", "-p", "xdist.plugin", "-n", "2")
    assert 0 < provider.bill <= Decimal("0.02")
    assert (outcome.code, len(list((shop.root / ".judge/runs").iterdir()))) == (1, 2)
    assert "error" in tests.values()


def test_a_bad_set_is_a_collection_error_with_its_line(shop):
    shop.golden_set([{"id": "a", "mesage": "Hi"}], [])
    outcome, _ = run_pytest(shop, "--golden-sets")
    assert outcome.code == 2 and "cases.jsonl:1" in outcome.out and "Traceback" not in outcome.out


def test_unused_it_collects_nothing_and_imports_nothing(shop):
    spelled_set(shop, "-")
    light = {"judge", "judge.core", "judge.core.version", "judge.pytest_plugin"}
    check = f"assert {{name for name in sys.modules if name.startswith(('judge', 'pydantic'))}} == {light}"
    shop.write("test_own.py", f"import sys\ndef test_own():\n    {check}\n")
    assert run_pytest(shop)[1] == {"test_own": "passed"}
