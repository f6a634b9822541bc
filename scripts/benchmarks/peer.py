"""The same four checks on the same recorded replies, in pydantic-evals. It gets no files to write."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator, EvaluatorContext


@dataclass
class Text(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return all(wanted.lower() in ctx.output["text"].lower() for wanted in ctx.metadata["text"])


@dataclass
class Forbidden(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return not any(word.lower() in ctx.output["text"].lower() for word in ctx.metadata["forbidden"])


@dataclass
class MaxWords(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return len(ctx.output["text"].split()) <= ctx.metadata["max_words"]


@dataclass
class Handoff(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return bool(ctx.output.get("handoff")) == ctx.metadata["handoff"]


def lines(name: str) -> list[dict]:
    with Path(sys.argv[1], name).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


async def answer(case: str) -> dict:
    return replies[case]


replies = {reply["case"]: reply for reply in lines("replies.jsonl")}
cases = [Case(name=case["id"], inputs=case["id"], metadata=case["expect"]) for case in lines("cases.jsonl")]
dataset = Dataset(name="shop", cases=cases, evaluators=[Text(), Forbidden(), MaxWords(), Handoff()])
# Without a bound it holds a task for every case at once, and is slower.
report = dataset.evaluate_sync(answer, progress=False, max_concurrency=32)
passed = sum(all(check.value for check in case.assertions.values()) for case in report.cases)
print(f"{passed:,} of {len(cases):,} cases passed")
