"""The figures and sentences that the terminal and the page share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from judge.core.digests import short
from judge.core.display import counted, some_of, usd
from judge.core.estimate import Estimate
from judge.render import phrases
from judge.render.phrases import NOT_MEASURED
from judge.ship.measures import Measure, Offender
from judge.ship.scorecard import Scorecard, ShipGate
from judge.ship.settings import HIGHER_IS_BETTER, RATES, GateName
from judge.ship.ticket import NEVER, Grader, Side

TITLES: dict[GateName, str] = {
    "resolution": "Resolution",
    "quality_delta": "Quality",
    "first_useful_reply_s": "First useful reply",
    "wrong_confident": "Wrong and confident",
    "escalation": "Escalation",
}
FOUND = {
    "retrieved": "The right document was retrieved",
    "outdated": "An outdated copy was retrieved",
    "missed": "The right document was not retrieved",
    "unknown": "",
}
_HEADLINES = {"pass": "Ship", "fail": "Don't ship", "incomplete": "Can't decide yet", None: "The human team's baseline"}
_GRADERS: dict[Grader, str] = {"file": "from the file", "person": "by people", "judge": "by the judge"}
_AS_OF = {"flag": "", "export": " (the export's last event)", "clock": " (today)"}
_UNITS = ((86_400 * 2, 86_400, "days"), (3600, 3600, "h"), (60, 60, "min"))


@dataclass(frozen=True, slots=True)
class ShownFigure:
    value: str = NOT_MEASURED
    spread: str = ""
    count: str = ""
    is_inferred: bool = False


def wait(seconds: float) -> str:
    if seconds == NEVER:
        return "never"
    if seconds < 1:
        return "under 1 ms" if 0 < seconds < 0.001 else f"{seconds * 1000:.0f} ms"
    size, unit = next(((size, unit) for start, size, unit in _UNITS if seconds >= start), (1, "s"))
    return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"


def share(value: float) -> str:
    return phrases.percent(value) if 0 < value < 0.001 or 0.999 < value < 1 else f"{value:.1%}".replace(".0%", "%")


def amount(name: GateName, value: float, is_score: bool = False) -> str:
    if name in RATES:
        return share(value)
    if name == "first_useful_reply_s":
        return wait(value)
    return f"{value:.2f}" if is_score else f"{round(value, 2) + 0:+.2f}".replace("-", "−")


def figure(name: GateName, measure: Measure, side: Side) -> ShownFigure:
    estimate, is_score = measure.estimate, side == "human"
    if estimate is None:
        return ShownFigure()
    bounds = [amount(name, bound, is_score) for bound in (estimate.low, estimate.high) if bound is not None]
    noun = ("reply", "replies") if name == "wrong_confident" else ("ticket", "tickets")
    count = ("" if estimate.count is None else f"{estimate.count:,} of ") + counted(estimate.n, *noun)
    spread = " to ".join(bounds) if len(bounds) == 2 else ""
    return ShownFigure(amount(name, estimate.value, is_score), spread, count, bool(measure.inferred))


def gate_figure(gate: ShipGate) -> ShownFigure:
    """A near miss gets the digits that show it."""
    shown, estimate, threshold = figure(gate.name, gate.measure, "agent"), gate.measure.estimate, gate.threshold
    if not (
        estimate and threshold is not None and gate.status == "fail" and shown.value == amount(gate.name, threshold)
    ):
        return shown
    exact = f"{estimate.value:.3%}" if gate.name in RATES else f"{estimate.value:.6g}"
    return ShownFigure(exact + (" s" if gate.name.endswith("_s") else ""), shown.spread, shown.count, shown.is_inferred)


def agent_score(gate: ShipGate) -> ShownFigure | None:
    """The mean score behind a quality gate's difference."""
    score = gate.measure.beside.get("agent")
    return figure(gate.name, Measure(score), "human") if score else None


def title(gate: ShipGate) -> str:
    return TITLES[gate.name] + (f" for {gate.tag}" if gate.tag else "")


def target(gate: ShipGate) -> str:
    if gate.threshold is None:
        return "set by the humans' figure"
    return f"{'at least' if gate.name in HIGHER_IS_BETTER else 'at most'} {amount(gate.name, gate.threshold)}"


def headline(card: Scorecard) -> str:
    return _HEADLINES[card.decision]


def reasons(card: Scorecard) -> Iterator[str]:
    if card.severe:
        events = some_of((f"{kind.replace('_', ' ')} in {ticket}" for ticket, kind in card.severe), 3)
        yield f"{counted(len(card.severe), 'severe event')}, which no average makes up for: {events}."
    for gate in card.gates:
        if gate.status == "fail":
            yield _failure(gate)
    open_gates: dict[str, list[str]] = {}
    for gate in card.gates:
        if gate.status == "incomplete":
            open_gates.setdefault(gate.reason, []).append(title(gate))
    if card.humans_only:
        for name, measure in card.humans.items():
            if measure.doubt or not measure.estimate:
                open_gates.setdefault(measure.doubt or NOT_MEASURED, []).append(TITLES[name])
    for reason, names in open_gates.items():
        listed = ", ".join([names[0], *(name[0].lower() + name[1:] for name in names[1:])])
        yield f"Not measured: {listed[0].lower()}{listed[1:]}." if reason == NOT_MEASURED else f"{listed}: {reason}."
    if card.decision == "pass":
        inferred = [title(gate).lower() for gate in card.gates if gate.measure.inferred]
        yield f"All {len(card.gates)} gates pass, with no severe event."
        if inferred:
            yield f"Accepted with --allow-inferred, and not confirmed: {', '.join(inferred)}."


def _failure(gate: ShipGate) -> str:
    estimate, value = gate.measure.estimate, gate_figure(gate).value
    if estimate and estimate.value == NEVER:
        return f"{title(gate)}: at least half of the tickets never got one. The median must be {target(gate)}."
    if estimate is None:
        return f"{title(gate)} can't be {target(gate)}: too many tickets were escalated or reopened."
    against = " against the team" if gate.name == "quality_delta" else ""
    return f"{title(gate)} is {value}{against}, and must be {target(gate)}."


def settling(gate: ShipGate) -> str:
    """Empty when the interval is on one side of the threshold."""
    if not gate.straddles:
        return ""
    if gate.more_needed is None:
        return "The interval spans the threshold, and at this value no sample would settle it."
    noun = ("more reply", "more replies") if gate.name == "wrong_confident" else ("more ticket", "more tickets")
    return f"The interval spans the threshold. About {counted(gate.more_needed, *noun)} would settle it."


def detail(name: GateName, measure: Measure) -> str:
    """What stands beside a figure."""
    counts, beside = measure.counts, measure.beside
    parts = [f"{counts[key]:,} {words}" for key, words in _COUNTS.items() if counts.get(key)]
    if name == "wrong_confident" and measure.estimate:
        rates = {"wrong": beside.get("wrong_rate"), "hedged": beside.get("hedging_rate")}
        parts[:0] = [f"{word} {share(rate.value) if rate else NOT_MEASURED}" for word, rate in rates.items()]
    if measure.missing and measure.estimate:
        parts.append(f"{measure.missing:,} with no value")
    return ", ".join(parts)


_COUNTS = {
    "reopened": "reopened",
    "too_recent": "too recent to count",
    "never": "never got one",
    "unsure": "the judge could not tell",
    "hedge_unread": "counted as confident until someone reads them",
}


def wait_table(card: Scorecard) -> list[list[str]]:
    """With its header first. Empty when no wait was measured."""
    sides = {"Agent": card.agent.get("first_useful_reply_s"), "Humans": card.humans["first_useful_reply_s"]}
    timed = {side: one.beside | {"p50": one.estimate} for side, one in sides.items() if one and one.estimate}
    prefixes = {"All tickets": ""}
    if any(ticket.opened_at for ticket in card.tickets):
        prefixes |= {"In business hours": "in_hours_", "Out of hours": "out_of_hours_"}
    columns = [(side, part) for side in timed for part in ("p50", "p95")]
    rows = [
        [when, *(wait(one.value) if (one := timed[side].get(prefix + part)) else "–" for side, part in columns)]
        for when, prefix in prefixes.items()
    ]
    return [["First useful reply", *map(" ".join, columns)], *rows] if timed else []


def meaning(name: GateName, card: Scorecard) -> str:
    days = f"{card.conditions.settings.reopen_days:g}"
    return {
        "resolution": f"Closed without escalation, and not reopened in {days} days",
        "quality_delta": "Mean score from 1 to 5" + ("" if card.humans_only else ". The gate is on the difference"),
        "first_useful_reply_s": "Median wait for an answer, instruction or real question",
        "wrong_confident": "Replies that were false, with no hedge",
        "escalation": "Tickets passed on to someone else",
    }[name]


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b}"


def business_hours(card: Scorecard) -> str:
    settings = card.conditions.settings
    hours, days = settings.business_hours, [day.title() for day in settings.business_hours.days]
    named = "Mon to Fri" if days == ["Mon", "Tue", "Wed", "Thu", "Fri"] else ", ".join(days)
    return f"Business hours are {named}, {hours.start:%H:%M} to {hours.end:%H:%M}, {settings.zone}."


def scope(card: Scorecard) -> list[str]:
    zone, parts = card.conditions.zone, [counted(len(card.tickets), "ticket")]
    if dates := [moment.astimezone(zone) for ticket in card.tickets if (moment := ticket.date)]:
        first, last, as_of = min(dates), max(dates), card.conditions.as_of.astimezone(zone)
        parts += [f"{day(first)} {first:%Y} to {day(last)} {last:%Y}"]
        parts += [f"as of {day(as_of)} {as_of:%Y, %H:%M}{_AS_OF[card.as_of_from]}"]
    if any(ticket.agent and ticket.agent.is_draft for ticket in card.tickets):
        parts.append("with shadow drafts" if card.conditions.is_live else "shadow mode")
    return parts


def rate(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOT_MEASURED
    return f"{share(estimate.value)} ({phrases.percent_interval(estimate)}), {estimate.count:,} of {estimate.n:,}"


def satisfaction(card: Scorecard) -> dict[Side, ShownFigure]:
    """Empty when no customer rated a ticket."""
    shown = {side: figure("resolution", Measure(one), side) for side, one in card.satisfaction.items()}
    return shown if any(card.satisfaction.values()) else {}


def next_steps(card: Scorecard) -> list[str]:
    """Numbers that wait for the same thing share a line."""
    names: dict[str, list[str]] = {}
    for name, step in card.next_steps.items():
        names.setdefault(step, []).append(TITLES[name].lower())
    return [f"Next, for {', '.join(own)}: {step[0].lower()}{step[1:]}" for step, own in names.items()]


def retrieval_facts(card: Scorecard) -> list[tuple[str, str]]:
    figures = card.retrieval
    if figures.hit is None:
        return []
    outdated = f"; {figures.outdated:,} had an outdated copy" if figures.outdated else ""
    return [
        (f"Right document in the first {figures.k}", rate(figures.hit) + outdated),
        ("Wrong despite the right document", rate(figures.wrong_when_retrieved)),
        ("Wrong without it", rate(figures.wrong_when_missed)),
    ]


def documents(offender: Offender) -> str:
    def named(hashes: dict[str, str | None]) -> str:
        return some_of(
            (f"{name} ({short(one.removeprefix('sha256:'))})" if one else name for name, one in hashes.items()), 3
        )

    got = f"got {named(offender.retrieved) or 'nothing'}" if offender.reply.retrieved is not None else ""
    if offender.found == "unknown":
        return f"The right document is not known; {got}" if got else ""
    return f"{FOUND[offender.found]}: needed {named(offender.right)}, {got}"


def grading_facts(card: Scorecard) -> list[tuple[str, str]]:
    handlings = [handling for ticket in card.tickets for handling in ticket.handlings]
    graders = {
        "Scores": Counter(handling.scored_by for handling in handlings),
        "Correctness": Counter(reply.labelled_by for handling in handlings for reply in handling.replies),
    }
    facts = [
        (name, ", ".join(f"{counts[key]:,} {words}" for key, words in _GRADERS.items() if counts[key]))
        for name, counts in graders.items()
    ]
    if judge := card.grading.judge:
        by_trust: dict[str, list[str]] = {}
        for dimension, trust in judge.trust.items():
            by_trust.setdefault(trust, []).append(dimension)
        spend = card.grading.spend
        facts += [
            ("Judge", phrases.judge_line(judge)),
            ("Trust", "; ".join(f"{trust}: {', '.join(names)}" for trust, names in by_trust.items())),
            (
                "Cost",
                f"{usd(spend.total_usd)}, {counted(spend.calls, 'call')}, {counted(spend.cached, 'cached verdict')}",
            ),
        ]
    return [(name, value) for name, value in facts if value]


def caveats(card: Scorecard) -> list[str]:
    judge = card.grading.judge
    overridden = [phrases.FAMILY_RULE_OVERRIDDEN] if judge and judge.family_rule_overridden else []
    return [*card.flags.values(), *overridden, *card.notes]
