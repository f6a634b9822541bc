"""The GitHub Actions workflow that `judge init --workflow` writes."""

import json
from pathlib import Path

from judge.core.budgets import Budgets
from judge.core.errors import InputError
from judge.core.model_settings import AUTO
from judge.judges.choice import Lineage, agent_lineage, family_conflict, judge_kind
from judge.llm.catalog import key_variables
from judge.sets.golden_set import load_set
from judge.sets.settings import has_reference

_INSTALL = """\
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install judge and the agent's requirements
        run: |
          if [ -f requirements.txt ]; then python -m pip install -r requirements.txt; fi
          if [ -n "$JUDGE_GIT_URL" ]; then python -m pip install "git+$JUDGE_GIT_URL"; fi
          if ! python -m pip show --quiet judge-harness; then
            echo "::error::Set JUDGE_GIT_URL in this workflow, or add judge's git URL to requirements.txt."
            exit 2
          fi
"""

_REPORTS = """\
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: judge-reports
          path: judge-reports/
          if-no-files-found: ignore
"""

_SECRET = """\
        env:
          <key>: ${{ secrets.<key> }}
"""

_WORKFLOW = """\
# Free checks on every pull request, and a judged run within a budget every night.
name: judge

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  GOLDEN_SET: <set>
  JUDGE_MODEL: <judge>
  # FILL IN, here or as a repository variable, unless requirements.txt installs judge: its git URL with a tag
  # or commit, such as https://example.com/team/judge.git@TAG. It is not on the package index.
  JUDGE_GIT_URL: ${{ vars.JUDGE_GIT_URL }}

jobs:
  checks:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
<install>
      # An `llm` agent's own calls cost money: give it a --budget, and its key.
      - name: Run the checks
        run: |
          flags=(--junit judge-reports/junit.xml --html judge-reports/report.html)
          # With a committed baseline (`judge baseline`), only new failures block the merge.
          if [ -f "$GOLDEN_SET/baseline.json" ]; then flags+=(--baseline "$GOLDEN_SET/baseline.json"); fi
          judge run "$GOLDEN_SET" --deterministic-only "${flags[@]}"
<reports>

  nightly:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # One at a time, so that each starts from the ledger that the last one left.
    concurrency: judge-nightly
    steps:
<install>
      - name: Restore the verdict cache and the spending ledger
        id: state
        uses: actions/cache/restore@v5
        with:
          path: |
            .judge/cache
            .judge/ledger.sqlite*
          key: judge-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: judge-state-
      # The judge is named, so a lost key is an error and not a quiet change of judge. It must be of another
      # family than the agent. The budget is a profile in budgets.toml.
      - name: Run the checks and the judge
        timeout-minutes: 100
<secret>
        run: >-
          judge run "$GOLDEN_SET" --judge "$JUDGE_MODEL" --budget nightly
          --junit judge-reports/junit.xml --html judge-reports/report.html
      - name: Save them, since a failed run has spent money too
        if: always() && steps.state.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: |
            .judge/cache
            .judge/ledger.sqlite*
          key: ${{ steps.state.outputs.cache-primary-key }}
<reports>
"""


def nightly_judge(folder: Path, budgets: Budgets) -> str:
    """The set's own judge, else the first of `auto`'s that is of another family than the agent."""
    listed = [model for model in budgets.auto.judges if judge_kind(model).calls_provider] or Budgets().auto.judges
    try:
        golden_set = load_set(folder, needs_agent=False)
    except InputError:
        # The run itself still refuses a judge of the agent's family.
        return listed[0]
    if (own := golden_set.settings.judge.model) != AUTO and not has_reference(own):
        return own
    agent = agent_lineage(golden_set)
    others = (model for model in (*listed, *Budgets().auto.judges) if not family_conflict(agent, Lineage(model, None)))
    return next(others, listed[0])


def workflow_text(set_path: str, judge: str) -> str:
    """`set_path` is the golden set's folder, from the root of the repository."""
    steps = _WORKFLOW.replace("<install>\n", _INSTALL).replace("<reports>\n", _REPORTS)
    steps = steps.replace(
        "<secret>\n", _SECRET.replace("<key>", key_variables(judge)[0]) if judge_kind(judge).calls_provider else ""
    )
    steps = steps.replace("<judge>", json.dumps(judge, ensure_ascii=False))
    return steps.replace("<set>", json.dumps(set_path, ensure_ascii=False))
