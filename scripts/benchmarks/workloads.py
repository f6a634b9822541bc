"""Synthetic golden sets of any size."""

import json
from pathlib import Path

PRICES = '[prices."openai/slow"]\ninput_per_million = 1\noutput_per_million = 5\n'
BUSY_AGENT = """
def answer(request):
    total = sum(number * number % 7 for number in range(4_000_000))
    return f"Order checked ({total})."
"""


def recorded_set(folder: Path, count: int, for_judge: bool = False, **settings: object) -> Path:
    """Every case has expectations of its own, and one in ten fails. `for_judge` makes all five dimensions apply."""
    folder.mkdir(parents=True, exist_ok=True)
    replay = {"agent": {"replay": "replies.jsonl", "family": "none"}, "gate": {"min_check_rate": 0, "min_pass_rate": 0}}
    (folder / "set.yaml").write_text(json.dumps(replay | settings), encoding="utf-8")
    with (folder / "cases.jsonl").open("w") as cases, (folder / "replies.jsonl").open("w") as replies:
        for number in range(count):
            order = f"order {100_000 + number}"
            expect = {"text": [order], "forbidden": ["voucher"], "max_words": 40, "handoff": False}
            text = f"Your {order} left our warehouse on Monday and should reach you within 3 working days."
            reply = {"case": f"c{number}", "text": text if number % 10 else f"{text} Here is a voucher."}
            if for_judge:
                expect["answer"] = "It has shipped, and takes 3 working days."
                reply |= {"cards": [{"title": order}], "retrieved": [{"id": "shipping", "text": text}]}
            print(json.dumps({"id": f"c{number}", "message": f"Where is my {order}?", "expect": expect}), file=cases)
            print(json.dumps(reply), file=replies)
    return folder


def busy_agent_set(folder: Path, count: int) -> Path:
    """Each turn keeps one core busy."""
    folder.mkdir(parents=True)
    (folder / "agent.py").write_text(BUSY_AGENT, encoding="utf-8")
    (folder / "set.yaml").write_text("agent: {python: agent.py:answer, family: none}\n", encoding="utf-8")
    lines = (json.dumps({"id": f"c{number}", "message": "Hi"}) + "\n" for number in range(count))
    (folder / "cases.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder
