"""The same four checks on the same recorded replies, in pydantic-evals. It gets no files to write."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator, EvaluatorContext


@dataclass
class FourChecks(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> dict[str, bool]:
        expect, text = ctx.metadata, ctx.output["text"].lower()
        return {
            "text": all(wanted.lower() in text for wanted in expect["text"]),
            "forbidden": not any(word.lower() in text for word in expect["forbidden"]),
            "max_words": len(text.split()) <= expect["max_words"],
            "handoff": bool(ctx.output.get("handoff")) == expect["handoff"],
        }


def lines(name: str) -> list[dict]:
    with Path(sys.argv[1], name).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


async def answer(case: str) -> dict:
    return replies[case]


replies = {reply["case"]: reply for reply in lines("replies.jsonl")}
cases = [Case(name=case["id"], inputs=case["id"], metadata=case["expect"]) for case in lines("cases.jsonl")]
dataset = Dataset(name="shop", cases=cases, evaluators=[FourChecks()])
# Without a bound it holds a task for every case at once, and is slower.
report = dataset.evaluate_sync(answer, progress=False, max_concurrency=32)
passed = sum(all(check.value for check in case.assertions.values()) for case in report.cases)
print(f"{passed:,} of {len(cases):,} cases passed")
