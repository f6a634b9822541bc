"""Sets whose results a test spells out."""

import json
from pathlib import Path

from tests.support.provider import Say, verdict

REPLIES = {"+": "Yes.", "-": "No."}


def spelled_set(shop, outcomes, cases=None, **settings):
    """Cases c0, c1 and so on, each with a mark for each repeat: + passes, - fails, and ! has no reply.

    `cases` has further keys for some of them, by id.
    """
    rows = [{"id": f"c{n}", "message": "Well?", "expect": {"text": ["yes"]}} for n in range(len(outcomes))]
    replies = [
        {"case": f"c{n}", "repeat": repeat, "text": REPLIES[mark]}
        for n, marks in enumerate(outcomes)
        for repeat, mark in enumerate(marks)
        if mark in REPLIES
    ]
    shop.golden_set([row | (cases or {}).get(row["id"], {}) for row in rows], replies, **settings)


def spelled_run(shop, outcomes, *args, cases=None, **settings):
    spelled_set(shop, outcomes, cases, **settings)
    return shop.run("--repeats", len(outcomes[0]), *args)


def by_keyword(seen):
    """A judge that fails a reply with "rude" in it, and abstains on one with "vague"."""
    return Say(verdict("fail" if "rude" in seen.prompt else "unsure" if "vague" in seen.prompt else "pass"))


def stop_judge(outcome, *dimensions):
    """Marks a stored run as if calibration had stopped its judge on these dimensions."""
    path = Path(outcome.json["run"]) / "manifest.json"
    manifest = json.loads(path.read_bytes())
    manifest["judge"]["trust"] = dict.fromkeys(dimensions, "stop")
    path.write_text(json.dumps(manifest), encoding="utf-8")
