import json
import subprocess
import sys

import pytest

from tests.support.shop import REPOSITORY


@pytest.mark.model
def test_it_reports_agreement_with_the_labels_and_leaves_out_generic_rows(tmp_path):
    yes, no = "Fully attributable", "Not fully attributable"
    rows = [("It costs $5.", yes), ("It costs $6.", no), ("It costs $7.", no), ("It costs $8.", yes), ("Hi", "Generic")]
    records = [{"knowledge": "It costs $5.", "message": "", "response": text, "label": label} for text, label in rows]
    (tmp_path / "begin").mkdir()
    (tmp_path / "begin/dev_wow.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    command = [sys.executable, REPOSITORY / "scripts/measure-judge", tmp_path, "--only", "wow"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("wow: 4 of 4 rows, kappa 0.50 ("), done.stderr
    assert done.stdout.endswith("agreement 0.75, caught 2 of 2 ungrounded, 0 unsure\n")
