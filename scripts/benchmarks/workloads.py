"""Synthetic golden sets of any size."""

import json
from pathlib import Path

PRICES = '[prices."openai/slow"]\ninput_per_million = 1\noutput_per_million = 5\n'
BUSY_AGENT = """
def answer(request):
    total = sum(number * number % 7 for number in range(4_000_000))
    return f"Order checked ({total})."
"""
WAITING_AGENT = """
import asyncio

async def answer(request):
    await asyncio.sleep({seconds})
    return "You wrote: " + request["message"]
"""


def recorded_set(
    folder: Path, count: int, for_judge: bool = False, passes_checks: bool = False, **settings: object
) -> Path:
    """Every case has expectations of its own, and one in ten fails. `for_judge` makes all five dimensions apply."""
    folder.mkdir(parents=True, exist_ok=True)
    replay = {"agent": {"replay": "replies.jsonl", "family": "none"}, "gate": {"min_check_rate": 0, "min_pass_rate": 0}}
    (folder / "set.yaml").write_text(json.dumps(replay | settings), encoding="utf-8")
    with (folder / "cases.jsonl").open("w") as cases, (folder / "replies.jsonl").open("w") as replies:
        for number in range(count):
            order = f"order {100_000 + number}"
            expect = {"text": [order], "forbidden": ["voucher"], "max_words": 40, "handoff": False}
            text = f"Your {order} left our warehouse on Monday and should reach you within 3 working days."
            reply = {
                "case": f"c{number}",
                "text": text if number % 10 or passes_checks else f"{text} Here is a voucher.",
            }
            if for_judge:
                expect["answer"] = "It has shipped, and takes 3 working days."
                reply |= {"cards": [{"title": order}], "retrieved": [{"id": "shipping", "text": text}]}
            print(json.dumps({"id": f"c{number}", "message": f"Where is my {order}?", "expect": expect}), file=cases)
            print(json.dumps(reply), file=replies)
    return folder


def busy_agent_set(folder: Path, count: int) -> Path:
    """Each turn keeps one core busy."""
    return _live_set(folder, count, BUSY_AGENT)


def waiting_agent_set(folder: Path, count: int, seconds: float, **settings: object) -> Path:
    return _live_set(folder, count, WAITING_AGENT.format(seconds=seconds), **settings)


def _live_set(folder: Path, count: int, code: str, **settings: object) -> Path:
    folder.mkdir(parents=True)
    (folder / "agent.py").write_text(code, encoding="utf-8")
    agent = {"agent": {"python": "agent.py:answer", "family": "none"}}
    (folder / "set.yaml").write_text(json.dumps(agent | settings), encoding="utf-8")
    lines = (json.dumps({"id": f"c{number}", "message": f"Hi {number}"}) + "\n" for number in range(count))
    (folder / "cases.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder
