"""The scorecard in the terminal, and what to do next."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from judge.core.display import counted, excerpt
from judge.core.secrets import redact
from judge.render.console import STATUS_STYLES, print_table, styled
from judge.ship import wording
from judge.ship.labelling import write_sheet
from judge.ship.samples import sheet_sample
from judge.ship.scorecard import Scorecard
from judge.ship.ticket import Side
from judge.ship.wording import TITLES, ShownFigure

_MOST_OFFENDERS = 20
_MOST_WEEKS = 8


def print_scorecard(card: Scorecard, out: Console) -> None:
    out.print(Text.assemble(styled(card.title, "bold"), styled(f"  {', '.join(wording.scope(card))}", "dim")))
    print_table(out, _baseline_table(card) if card.humans_only else _gate_table(card))
    facts = _table("", "")
    for name, value in (*_details(card), *wording.retrieval_facts(card), *wording.grading_facts(card)):
        facts.add_row(Text(name, "dim"), styled(value))
    if facts.rows:
        print_table(out, facts)
    _print_waits(card, out)
    _print_weeks(card, out)
    _print_offenders(card, out)
    settling = [f"{wording.title(gate)}: {text}" for gate in card.gates if (text := wording.settling(gate))]
    if remarks := [*settling, *wording.caveats(card)]:
        out.print()
        for line in remarks:
            out.print(styled(line, "yellow"))
    out.print()
    out.print(styled(wording.headline(card).upper(), f"bold {STATUS_STYLES.get(card.decision or '', '')}"))
    for line in wording.reasons(card):
        out.print(styled(line))


def sheet_steps(card: Scorecard, path: Path, size: int) -> Iterator[str]:
    sample = sheet_sample(card.tickets, size, card.conditions.settings)
    if not sample:
        yield "No sheet was written, as these tickets have no replies to label."
        return
    replies = counted(write_sheet(path, sample), "reply", "replies")
    yield f"Wrote {replies} of {counted(len(sample), 'ticket')} to {path}."
    yield "Fill in quality (1 to 5) and wrong (yes or no). For a wrong reply that shows doubt, also hedged."
    yield f"Then run this command again, with --labels {shlex.quote(str(path))} in place of --sheet."


def what_next(card: Scorecard) -> Iterator[str]:
    yield from wording.next_steps(card)
    runs = card.grading.runs
    if "quality" in runs and card.grading.judge and set(card.grading.judge.trust.values()) != {"trusted"}:
        run = runs["quality"]
        yield f"To spot-check the judge on 30 replies: judge review {run}, then judge calibrate {run}"


def _table(*headers: str) -> Table:
    return Table(*headers, box=None, pad_edge=False, header_style="dim", show_header=any(headers))


def _cell(figure: ShownFigure) -> Text:
    spread = f" ({figure.spread})" if figure.spread else ""
    inferred = " inferred" if figure.is_inferred else ""
    return Text.assemble((figure.value, "bold" if figure.count else "dim"), (spread, "dim"), (inferred, "yellow"))


def _gate_table(card: Scorecard) -> Table:
    table = _table("", "Agent (95% interval)", "Humans", "Needs", "")
    for gate in card.gates:
        human = _cell(wording.figure(gate.name, gate.human, "human"))
        status, agent = Text(gate.status, STATUS_STYLES[gate.status]), _cell(wording.gate_figure(gate))
        if score := wording.agent_score(gate):
            agent = Text.assemble(f"{score.value}, gap ", agent)
        table.add_row(styled(wording.title(gate)), agent, human, wording.target(gate), status)
    if rated := wording.satisfaction(card):
        table.add_row("Satisfied customers", _cell(rated["agent"]), _cell(rated["human"]), Text("no gate", "dim"))
    return table


def _baseline_table(card: Scorecard) -> Table:
    table = _table("", "Humans (95% interval)")
    for name, measure in card.humans.items():
        table.add_row(TITLES[name], _cell(wording.figure(name, measure, "human")))
    if rated := wording.satisfaction(card):
        table.add_row("Satisfied customers", _cell(rated["human"]))
    return table


def _details(card: Scorecard) -> list[tuple[str, str]]:
    side: Side = "human" if card.humans_only else "agent"
    numbers = card.humans if card.humans_only else card.agent
    parts = {name: (wording.figure(name, one, side).count, wording.detail(name, one)) for name, one in numbers.items()}
    return [(TITLES[name], "; ".join(filter(None, texts))) for name, texts in parts.items() if any(texts)]


def _print_waits(card: Scorecard, out: Console) -> None:
    if not (rows := wording.wait_table(card)):
        return
    table = _table(*rows[0])
    for row in rows[1:]:
        table.add_row(*row)
    print_table(out, table)
    if len(rows) > 2:
        out.print(styled(wording.business_hours(card), "dim"))


def _print_weeks(card: Scorecard, out: Console) -> None:
    if len(card.weeks) < 2:
        return
    side: Side = "human" if card.humans_only else "agent"
    table = _table("Week of", "Tickets", *TITLES.values())
    for week in card.weeks[-_MOST_WEEKS:]:
        numbers = week.humans if card.humans_only else week.agent
        cells = (wording.figure(name, one, side).value if one.estimate else "–" for name, one in numbers.items())
        table.add_row(week.monday.isoformat(), f"{week.tickets:,}", *cells)
    print_table(out, table)


def _print_offenders(card: Scorecard, out: Console) -> None:
    if card.offenders:
        out.print()
        out.print(Text("Wrong, with no hedge", "bold"))
    for offender in card.offenders[:_MOST_OFFENDERS]:
        out.print(Text.assemble("  ", styled(offender.ticket.id, "red"), styled(f"  {_line(offender.reply.text)}")))
        for line in filter(None, (offender.reply.reason, wording.documents(offender))):
            out.print(styled(f"      {_line(line)}", "dim"))
    if (more := len(card.offenders) - _MOST_OFFENDERS) > 0:
        out.print(Text(f"  and {more:,} more, which --json and --html list", "dim"))


def _line(text: str) -> str:
    return excerpt(redact(text), 200)
