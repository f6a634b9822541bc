"""How the command starts and ends."""

import json

import pytest

CASES = [{"id": "a", "message": "Hi", "expect": {"text": "hello", "max_words": 9}}]


@pytest.mark.parametrize(("text", "code"), [("Hello.", 0), ("Go away.", 1)])
def test_the_exit_loses_neither_output_nor_the_exit_code(shop, monkeypatch, text, code):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    shop.golden_set(CASES, [{"case": "a", "text": text}])
    assert shop.spawn("run", "shop").code == code
    listed = shop.spawn("runs", "--json")
    assert len(listed.json["runs"]) == 1
    assert json.loads(shop.spawn("schema", "case").out)["title"]
