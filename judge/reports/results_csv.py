"""A run as a table, with a row for each result."""

from collections.abc import Iterator, Sequence

from judge.analysis.summary import Run
from judge.core.grade import Result
from judge.inputs.tables import csv_text
from judge.reports import phrases
from judge.reports.findings import HELD_OUT

_COLUMNS = ("case", "repeat", "status", "severe", "reasons", "message", "reply", "latency_ms", "file", "line")


def results_csv(run: Run) -> str:
    grades = sorted({name for result in run.results for name in result.grades})
    scored = sorted({grade.name for result in run.results for grade in result.grades.values() if grade.score})
    tags = sorted({name for case in run.record.inputs.cases.values() if not case.holdout for name in case.tags})
    judge = run.record.manifest.judge
    about = {"judge": judge.model, "judge_caveats": " ".join(phrases.judge_caveats(judge))} if judge else {}
    named = (("grade", grades), ("score", scored), ("tag", tags))
    columns = [*_COLUMNS, *(f"{kind}:{name}" for kind, names in named for name in names), *about]
    rows = (
        [*_cells(run, result), *_named_cells(run, result, grades, scored, tags), *about.values()]
        for result in run.results
    )
    # Excel reads a file as UTF-8 only when it starts with a byte order mark.
    return "\ufeff" + csv_text(columns, rows)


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


def _named_cells(
    run: Run, result: Result, grades: Sequence[str], scored: Sequence[str], tags: Sequence[str]
) -> Iterator[object]:
    case, given = run.record.inputs.cases[result.case], result.grades
    yield from (given[name].status if name in given else None for name in grades)
    yield from (given[name].score if name in given else None for name in scored)
    yield from (None if case.holdout else case.tags.get(name) for name in tags)
