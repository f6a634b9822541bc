"""One case in full: the turns and calls that its failed grades point at, and its view in the terminal."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import usd
from judge.core.grade import Grade, Result, is_rule
from judge.core.reply import Action
from judge.core.rubric import Rubric
from judge.judges.questions import documents_of
from judge.render import phrases
from judge.render.console import STATUS_STYLES, print_table, styled
from judge.runs.summary import Run

# A check begins each of its findings with the turn. A judge cites turns as it goes, the one at fault first.
_FINDING = re.compile(r"(?:^|; )turn (\d{1,6})(?:, call (\d{1,6}))?: ")
_CITATION = re.compile(r"\b(turn #?\d{1,6}|turns \d{1,6}(?:(?:,? and |, | to |[-–])\d{1,6})*)\b", re.IGNORECASE)
_BANS = ("forbidden_actions", "allowed_actions")
_STYLES = {"Evidence": "dim", "Earlier": "dim", "  not read": "yellow"}


class Blame(NamedTuple):
    grade: Grade
    turn: int
    is_cause: bool = True
    """Else the reason only mentions the turn."""
    calls: tuple[int, ...] = ()
    """Among the turn's actions, counted from 0."""


def blames(grades: Iterable[Grade], turns: int, rubric: Rubric) -> list[Blame]:
    failed = (grade for grade in grades if grade.status == "fail")
    return [blame for grade in failed for blame in _blames(grade, rubric) if 1 <= blame.turn <= turns]


def print_case(run: Run, case: Case, out: Console, with_traces: bool) -> None:
    out.print(Text.assemble(styled(case.id, "bold"), "  ", styled(run.record.inputs.places[case.id], "dim")))
    print_table(out, _rows(_about(run, case)))
    for result in (result for result in run.results if result.case == case.id):
        repeat = f"Repeat {result.repeat}: " if run.record.manifest.repeats > 1 else ""
        title = Text.assemble(repeat, styled(result.status.upper(), f"bold {STATUS_STYLES[result.status]}"))
        conversation = run.record.conversations.get((case.id, result.repeat)) or Conversation(case.id, result.repeat)
        print_table(out, _rows(_dialogue(run, case, conversation, result, with_traces)), title)
        print_table(out, _grades(result))
    for caveat in phrases.judge_caveats(run.record.manifest.judge):
        out.print(styled(f"\n{caveat}", "yellow"))


def _blames(grade: Grade, rubric: Rubric) -> Iterator[Blame]:
    findings = _FINDING.findall(grade.reason) if grade.layer != "judge" else []
    is_about_calls = is_rule(grade.name) or grade.base_name in _BANS
    for turn in [grade.turn] if grade.turn else dict.fromkeys(int(turn) for turn, _ in findings):
        calls = tuple(int(call or 1) - 1 for at, call in findings if is_about_calls and int(at) == turn)
        yield Blame(grade, turn, calls=calls)
    dimension = rubric.dimensions.get(grade.name)
    if grade.layer == "judge" and dimension and dimension.scope == "conversation":
        cited = (int(number) for citation in _CITATION.findall(grade.reason) for number in re.findall(r"\d+", citation))
        yield from (Blame(grade, turn, is_cause=place == 0) for place, turn in enumerate(dict.fromkeys(cited)))


def _about(run: Run, case: Case) -> Iterator[tuple[str, str]]:
    yield "Tags", ", ".join(f"{name}={value}" for name, value in case.tags.items())
    yield "Notes", case.notes
    yield "Context", _json(case.context)
    yield "Faults", ", ".join(f"{tool}: {fault}" for tool, fault in case.faults.items())
    yield "Policy", case.policy or run.record.inputs.settings.get("policy") or ""
    yield "Goal", case.customer.goal if case.customer else ""
    expectations = [("", case.expect), *((f"@{number}", turn.expect) for number, turn in enumerate(case.turns, 1))]
    lines = [
        f"{key}{turn}: {_json(value) or value}"
        for turn, expect in expectations
        for key, value in phrases.expectations(expect)
    ]
    yield "Expects", "\n".join(lines)


def _dialogue(
    run: Run, case: Case, conversation: Conversation, result: Result, with_traces: bool
) -> Iterator[tuple[str, str]]:
    inputs = run.record.inputs
    for message in case.history:
        yield "Earlier", message.content and f"{message.role}: {message.content}"
        yield from (("Earlier", f"action: {_call(action)}") for action in message.actions)
    found = blames(result.grades.values(), len(conversation.exchanges), inputs.rubric)
    for number, exchange in enumerate(conversation.exchanges, 1):
        if len(conversation.exchanges) > 1:
            failed = ", ".join(blame.grade.base_name for blame in found if blame.turn == number and blame.is_cause)
            yield f"Turn {number}", f"failed: {failed}" if failed else ""
        yield from _exchange(exchange)
    for unanswered in case.script[len(conversation.exchanges) :][:1]:
        yield "Customer", unanswered
    yield "Fault", conversation.error or conversation.skipped or ""
    if conversation.trace:
        yield "Trace", conversation.trace if with_traces else "add --debug to see it"
    for document in documents_of(case, conversation, inputs.knowledge):
        yield "Evidence", f"[{document.id}] {document.text.strip()}"


def _exchange(exchange: Exchange) -> Iterator[tuple[str, str]]:
    reply = exchange.reply
    yield "Customer", exchange.message
    steps = reply.in_order()
    yield from (("Agent", step) if isinstance(step, str) else ("Agent calls", _call(step)) for step in steps)
    yield "Agent", "" if reply.text else "(no text)"
    yield "  cards", "\n".join(map(_json, reply.cards))
    yield "  asks for", ", ".join(reply.requests)
    yield "  handoff", (_json(reply.handoff.to_json()) or "yes") if reply.handoff else ""
    yield "  retrieved", ", ".join(document.id for document in reply.retrieved or ())
    if exchange.latency_ms is not None:
        yield "  latency", phrases.duration(exchange.latency_ms) + (" (recorded)" if exchange.latency_recorded else "")
    yield "  model", reply.model or ""
    yield "  usage", phrases.tokens_line(reply.usage) if reply.usage else ""
    yield "  cost", "" if reply.cost_usd is None else usd(reply.cost_usd)
    yield "  trace id", reply.trace_id or ""
    yield "  metadata", _json(reply.metadata)
    yield "  not read", "\n".join(phrases.unread_parts(reply))


def _call(action: Action) -> str:
    result = "" if action.result is None else f" -> {_json(action.parsed_result) or '{}'}"
    return f"{action.name}({_json(action.arguments)}){result}"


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


def _rows(rows: Iterator[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in rows:
        if label.startswith("Turn "):
            table.add_row()
            table.add_row(styled(label, "dim"), styled(text, "bold red"))
        elif text:
            table.add_row(label, styled(text, _STYLES.get(label, "")))
    return table


def _json(value: object) -> str:
    return "" if value == {} else json.dumps(value, ensure_ascii=False)
