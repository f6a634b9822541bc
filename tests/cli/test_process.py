"""How the command starts and ends."""

import json

import pytest

CASES = [{"id": "a", "message": "Hi", "expect": {"text": "hello", "max_words": 9}}]


@pytest.mark.parametrize(("text", "code"), [("Hello.", 0), ("Go away.", 1)])
def test_the_quick_exit_loses_neither_output_nor_the_exit_code(shop, monkeypatch, text, code):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    shop.golden_set(CASES, [{"case": "a", "text": text}])
    assert shop.spawn("run", "shop").code == code
    listed = shop.spawn("runs", "--json")
    assert len(listed.json["runs"]) == 1
    assert json.loads(shop.spawn("schema", "case").out)["title"]


def test_a_pydantic_plugin_is_loaded_by_the_agent_and_not_by_judge(shop):
    shop.write("site/spy-1.dist-info/METADATA", "Name: spy\nVersion: 1\n")
    shop.write("site/spy-1.dist-info/entry_points.txt", "[pydantic]\nspy = spy:plugin\n")
    shop.write(
        "site/spy.py",
        f"open({str(shop.root / 'loads')!r}, 'a').write('x')\n"
        "class Plugin:\n    def new_schema_validator(self, *args, **kwargs): return None, None, None\n"
        "plugin = Plugin()\n",
    )
    shop.write(
        "shop/agent.py",
        "import sys, pydantic\npydantic.TypeAdapter(int)\n"
        "def answer(request): return 'Hello.' if 'spy' in sys.modules else 'No.'\n",
    )
    shop.golden_set(CASES, agent={"python": "agent.py:answer", "family": "none"})
    shop.env["PYTHONPATH"] = str(shop.root / "site")
    assert shop.spawn("run", "shop").code == 0
    assert (shop.root / "loads").read_text() == "x"
