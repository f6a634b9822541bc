"""A user's project in a temporary folder, and the `judge` command run inside it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.provider import MODEL, PRICE_TOML

REPOSITORY = Path(__file__).resolve().parents[2]
KEY = "sk-test-not-a-real-key-5d1f0c77"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, f"exit {self.code}: {self.err}"
        return json.loads(self.out)

    def grade(self, name, key="status"):
        """One field of one grade, by case id. Cases without that grade are left out."""
        return {row["case"]: row["grades"][name].get(key) for row in self.json["results"] if name in row["grades"]}


def dimension(name, **more):
    anchors = [
        {
            "verdict": label,
            "message": "Can you help?",
            "reply": f"Sample {n} that is a {name} {label}.",
            "why": "It is.",
        }
        for label in ("pass", "fail")
        for n in range(3)
    ]
    return {"question": f"Is it {name}?", "anchors": anchors, **more}


class Shop:
    """The golden set is the folder `shop`."""

    def __init__(self, root):
        self.root = root
        self.env = {"OPENAI_API_KEY": KEY, "COLUMNS": "200"}
        self.write("budgets.toml", PRICE_TOML)

    def write(self, name, content):
        """Text and bytes go as they are; other data as JSON Lines or YAML, by the file's extension."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list) and path.suffix == ".jsonl":
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif isinstance(content, list | dict):
            content = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def golden_set(self, cases=None, replies=None, **settings):
        self.write("shop/set.yaml", {"agent": {"replay": "replies.jsonl", "family": "none"}, **settings})
        for name, rows in (("cases", cases), ("replies", replies)):
            if rows is not None:
                self.write(f"shop/{name}.jsonl", rows)

    def judged_set(self, provider, texts, dimensions=("kind",), judge=None, **settings):
        """Cases c0, c1 and so on, whose recorded replies are `texts`, judged by `provider`."""
        if isinstance(texts, int):
            texts = [f"Answer {n} here." for n in range(texts)]
        self.write("rubric.yaml", {"name": "manners", "dimensions": {name: dimension(name) for name in dimensions}})
        cases = [{"id": f"c{n}", "message": f"Query {n}?", "expect": {"max_words": 99}} for n in range(len(texts))]
        replies = [{"case": f"c{n}", "text": text} for n, text in enumerate(texts)]
        judge = {"model": MODEL, "api_base": provider.url, "family": "till", "max_tokens": 300, **(judge or {})}
        self.golden_set(cases, replies, **{"rubric": "../rubric.yaml", "judge": judge, **settings})

    def start(self, *args):
        """The command as a process of its own, for tests of signals, start-up and several processes."""
        return subprocess.Popen(
            [sys.executable, "-m", "judge", *map(str, args)],
            cwd=self.root,
            env=os.environ | self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def spawn(self, *args):
        return wait_for(self.start(*args))

    def judge(self, *args):
        """The command in this process, which imports litellm once for the whole test run."""
        from pytest import MonkeyPatch
        from typer.testing import CliRunner

        from judge.cli.app import app

        with MonkeyPatch.context() as patch:
            patch.chdir(self.root)
            result = CliRunner().invoke(app, list(map(str, args)), env=self.env, catch_exceptions=False)
        return _checked(Outcome(result.exit_code, result.stdout, result.stderr))

    def run(self, *args):
        return self.judge("run", "shop", "--json", *args)


def wait_for(process, timeout=300):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return _checked(Outcome(process.returncode, out, err))


def _checked(outcome):
    assert outcome.code != 4, outcome.err
    return outcome
