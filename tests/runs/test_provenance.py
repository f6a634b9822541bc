import subprocess
from pathlib import Path

import pytest

from tests.support.outcomes import spelled_run, spelled_set


def test_a_label_stands_for_its_latest_run(shop):
    ids = [spelled_run(shop, "+", "--label", label).json["id"] for label in ("v 2", "v 2", "20")]
    assert [shop.judge("show", name, "--json").json["id"] for name in ("v 2~1", "v 2", "20")] == ids
    assert shop.judge("regrade", "v 2", "--json").json["label"] == "v 2"
    assert all("v 2" in shop.judge(*command).out for command in (["runs"], ["history", "shop"], ["compare", "v 2"]))


@pytest.mark.parametrize("label", ["", "latest", "a~1", "two\nlines", "x" * 101])
def test_a_label_that_could_not_be_asked_for_is_refused(shop, label):
    spelled_set(shop, "+")
    assert shop.run("--label", label).code == 2


def test_a_run_records_its_settings_model_and_commit_but_no_secret(shop):
    env = {"PROMPT": "${TONE}", "HOOK": "${HOOK}", "DB_PASSWORD": "${DB}"}
    spelled_set(shop, "+", agent={"python": "agent.py:answer", "env": env})
    shop.write(
        "shop/agent.py", "import os\ndef answer(r):\n    return {'text': 'Yes', 'model': os.environ['PROMPT'] + '-1'}\n"
    )
    git = ["git", "-c", "user.name=reader", "-c", "user.email=reader@example.com", "-c", "commit.gpgsign=false"]
    for args in (["init"], ["add", "shop"], ["commit", "-m", "Start"], ["rev-parse", "HEAD"]):
        head = subprocess.run([*git, *args], cwd=shop.root, check=True, capture_output=True, text=True).stdout.strip()
    shop.env |= {"TONE": "warm", "HOOK": "hooks/zebra", "DB": "zebra"}
    first = shop.run().json
    assert (first["commit"], first["model"], first["agent_settings"]["env.PROMPT"]) == (head, "warm-1", "warm")
    assert "zebra" not in (Path(first["run"]) / "manifest.json").read_text(encoding="utf-8")
    shop.env["TONE"] = "terse"
    shop.write("shop/agent.py", (shop.root / "shop/agent.py").read_text(encoding="utf-8") + "# Edited.\n")
    assert shop.run().json["commit"] == f"{head}-dirty"
    compared = shop.judge("compare", "latest~1").out
    assert "env.PROMPT: warm → terse" in compared and "files: edited" in compared and "HOOK" not in compared
    assert "env.PROMPT warm → terse" in shop.judge("history", "shop").out
    assert all("terse-1" in text and head[:7] in text for text in (shop.judge("runs").out, shop.judge("show").out))
