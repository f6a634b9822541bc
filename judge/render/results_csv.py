"""A run as a table, with a row for each result."""

import json
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from judge.core.grade import Result
from judge.formats.tables import spreadsheet_text
from judge.render import phrases
from judge.render.ci_reports import HELD_OUT
from judge.runs.summary import Run

_COLUMNS = ("case", "repeat", "status", "severe", "reasons", "message", "reply", "latency_ms", "file", "line")
_DETAILS = ("model", "input_tokens", "output_tokens", "cost_usd", "trace_id", "metadata", "unreadable")
"""Each is a column only where some reply has it."""


def results_csv(run: Run) -> str:
    grades = sorted({name for result in run.results for name in result.grades})
    scored = sorted({grade.name for result in run.results for grade in result.grades.values() if grade.score})
    tags = sorted({name for case in run.record.inputs.cases.values() if not case.holdout for name in case.tags})
    judge = run.record.manifest.judge
    about = {"judge": judge.model, "judge_caveats": " ".join(phrases.judge_caveats(judge))} if judge else {}
    named = (("grade", grades), ("score", scored), ("tag", tags))
    columns = [*_COLUMNS, *(f"{kind}:{name}" for kind, names in named for name in names), *about]
    details = [_details(run, result) for result in run.results]
    reported = [name for name in _DETAILS if any(name in own for own in details)]
    rows = (
        [
            *_cells(run, result),
            *_named_cells(run, result, grades, scored, tags),
            *about.values(),
            *map(own.get, reported),
        ]
        for result, own in zip(run.results, details, strict=True)
    )
    return spreadsheet_text([*columns, *reported], rows)


def _cells(run: Run, result: Result) -> Iterator[object]:
    case, place = run.record.inputs.cases[result.case], run.record.inputs.places[result.case]
    conversation = run.record.conversations.get((result.case, result.repeat))
    turns, grades = conversation.exchanges if conversation else (), result.grades.values()
    yield from (result.case, result.repeat, result.status, ", ".join(g.severe for g in grades if g.severe))
    if case.holdout:
        yield from (None, HELD_OUT, HELD_OUT)
    else:
        yield "\n".join(f"{grade.name}: {grade.reason}" for grade in grades if grade.status != "pass")
        yield "\n\n".join([turn.message for turn in turns] or case.script)
        yield "\n\n".join(turn.reply.text for turn in turns)
    yield max((turn.latency_ms for turn in turns if turn.latency_ms is not None), default=None)
    yield from (place.file, place.line)


def _details(run: Run, result: Result) -> dict[str, object]:
    """A total is left out unless every turn has its figure."""
    conversation = run.record.conversations.get((result.case, result.repeat))
    replies = [turn.reply for turn in conversation.exchanges] if conversation else []
    usages, costs = [r.usage for r in replies if r.usage], [r.cost_usd for r in replies if r.cost_usd is not None]
    details: dict[str, object] = {"model": _lines(reply.model for reply in replies)}
    if usages and len(usages) == len(replies):
        details["input_tokens"] = sum(usage.input_tokens for usage in usages)
        details["output_tokens"] = sum(usage.output_tokens for usage in usages)
    if costs and len(costs) == len(replies):
        details["cost_usd"] = float(sum(Decimal(str(cost)) for cost in costs))
    if not run.record.inputs.cases[result.case].holdout:
        details["trace_id"] = _lines(reply.trace_id for reply in replies)
        details["metadata"] = _lines(json.dumps(r.metadata, ensure_ascii=False) for r in replies if r.metadata)
        details["unreadable"] = _lines(part for reply in replies for part in reply.unreadable.values())
    return {name: value for name, value in details.items() if value != ""}


def _lines(texts: Iterable[str | None]) -> str:
    return "\n".join(dict.fromkeys(filter(None, texts)))


def _named_cells(
    run: Run, result: Result, grades: Sequence[str], scored: Sequence[str], tags: Sequence[str]
) -> Iterator[object]:
    case, given = run.record.inputs.cases[result.case], result.grades
    yield from (given[name].status if name in given else None for name in grades)
    yield from (given[name].score if name in given else None for name in scored)
    yield from (None if case.holdout else case.tags.get(name) for name in tags)
