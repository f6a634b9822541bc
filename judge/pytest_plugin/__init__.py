"""Makes each case of a golden set a pytest test.

pytest loads this module wherever judge is installed, so it imports nothing until `--golden-sets` is given.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("judge", "golden sets (judge)").addoption
    add("--golden-sets", action="store_true", help="Collect each set.yaml, with each of its cases as a test.")
    add("--golden-budget", metavar="USD", help="Also judge, and spend at most this on all the sets together.")
    add("--golden-judge", metavar="MODEL", help="auto, embedded or a litellm model id.")
    add("--golden-deterministic-only", action="store_true", help="Checks only, even with a budget.")
    add("--golden-baseline", metavar="RUN", help="Expect what failed in this run or file to fail.")
    add("--golden-repeats", metavar="N", type=int, help="Agent turns for each case.")
    add("--golden-holdout", action="store_true", help="Include the holdout cases.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("golden_sets"):
        config.pluginmanager.import_plugin("judge.pytest_plugin.items")
