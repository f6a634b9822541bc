"""One case in full, in the terminal."""

import json
from collections.abc import Iterator

from rich.console import Console
from rich.table import Table
from rich.text import Text

from judge.analysis.summary import Run
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.grade import Grade, Result
from judge.grading.questions import subjects_of
from judge.reports import phrases
from judge.reports.console import STATUS_STYLES, print_table, styled

Row = tuple[str, str]


def print_case(run: Run, case: Case, out: Console, with_traces: bool) -> None:
    out.print(Text.assemble(styled(case.id, "bold"), "  ", styled(run.record.inputs.places[case.id], "dim")))
    print_table(out, _rows(_about(case)))
    for result in (result for result in run.results if result.case == case.id):
        repeat = f"Repeat {result.repeat}: " if run.record.manifest.repeats > 1 else ""
        title = Text.assemble(repeat, styled(result.status.upper(), f"bold {STATUS_STYLES[result.status]}"))
        conversation = run.record.conversations.get((case.id, result.repeat)) or Conversation(case.id, result.repeat)
        print_table(out, _rows(_dialogue(run, case, conversation, with_traces)), title)
        print_table(out, _grades(result))
    for caveat in phrases.judge_caveats(run.record.manifest.judge):
        out.print(styled(f"\n{caveat}", "yellow"))


def _about(case: Case) -> Iterator[Row]:
    yield "Tags", ", ".join(f"{name}={value}" for name, value in case.tags.items())
    yield "Notes", case.notes
    yield "Context", _json(case.context)
    yield "Faults", ", ".join(f"{tool}: {fault}" for tool, fault in case.faults.items())
    yield "Goal", case.customer.goal if case.customer else ""
    expectations = [("", case.expect), *((f"@{number}", turn.expect) for number, turn in enumerate(case.turns, 1))]
    lines = [
        f"{key}{turn}: {_json(value) or value}"
        for turn, expect in expectations
        for key, value in phrases.expectations(expect)
    ]
    yield "Expects", "\n".join(lines)


def _dialogue(run: Run, case: Case, conversation: Conversation, with_traces: bool) -> Iterator[Row]:
    inputs = run.record.inputs
    for message in case.history:
        yield "Earlier", f"{message.role}: {message.content}"
    for exchange in conversation.exchanges:
        yield from _exchange(exchange)
    for unanswered in case.script[len(conversation.exchanges) :][:1]:
        yield "Customer", unanswered
    yield "Fault", conversation.error or conversation.skipped or ""
    if conversation.trace:
        yield "Trace", conversation.trace if with_traces else "add --debug to see it"
    subjects = subjects_of(case, conversation, inputs.knowledge, inputs.as_of)
    for document in dict.fromkeys(document for subject in subjects for document in subject.evidence):
        yield "Evidence", f"[{document.id}] {document.text.strip()}"


def _exchange(exchange: Exchange) -> Iterator[Row]:
    reply = exchange.reply
    yield "Customer", exchange.message
    yield "Agent", reply.text or "(no text)"
    yield "  cards", "\n".join(map(_json, reply.cards))
    for action in reply.actions:
        result = "" if action.result is None else f" -> {_json(action.result)}"
        yield "  action", f"{action.name}({_json(action.arguments)}){result}"
    yield "  asks for", ", ".join(reply.requests)
    yield "  handoff", (_json(reply.handoff.to_json()) or "yes") if reply.handoff else ""
    yield "  retrieved", ", ".join(document.id for document in reply.retrieved or ())
    if exchange.latency_ms is not None:
        yield "  latency", phrases.duration(exchange.latency_ms) + (" (recorded)" if exchange.latency_recorded else "")


def _grades(result: Result) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(4):
        table.add_column(overflow="fold")
    for grade in result.grades.values():
        status = styled(grade.status, STATUS_STYLES[grade.status])
        table.add_row(status, styled(grade.name), styled(grade.layer, "dim"), styled(_explanation(grade)))
    return table


def _explanation(grade: Grade) -> str:
    parts = [
        f"Severe: {grade.severe}." if grade.severe else "",
        "Known failure." if grade.known and grade.status == "fail" else "",
        f"Score {grade.score}." if grade.score else "",
        grade.reason,
    ]
    return " ".join(filter(None, parts)) + (f"\nThe judge wrote: {grade.raw}" if grade.raw else "")


def _rows(rows: Iterator[Row]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in rows:
        if text:
            table.add_row(label, styled(text, "dim" if label in ("Evidence", "Earlier") else ""))
    return table


def _json(value: object) -> str:
    return "" if value == {} else json.dumps(value, ensure_ascii=False)
