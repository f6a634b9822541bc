"""The words and figures that a benchmark's page and terminal output share."""

from collections.abc import Iterator
from typing import Any

from judge.bench.protocol import AMOUNTS, DURABLE
from judge.core.display import counted, usd
from judge.core.estimate import Estimate
from judge.render import phrases

Json = dict[str, Any]

_NAMES = {
    "durable_resolution": "Durable accepted resolution",
    "latency_ms": "Latency (median)",
    "customer_effort": "Customer effort (messages)",
    "correction_minutes": "Correction time (minutes)",
    "reopen_rate": "Reopened",
    "abandonment_rate": "Abandoned",
    "checks_passed": "Passes every check",
}
UNRANKED = {
    "severe_events": "too many severe events",
    "incomplete": "labelled incomplete",
    "missed_gates": "missed an earlier phase's gates",
    "no_eligible_case": "no eligible case",
}


def words(name: str) -> str:
    return name.replace("_", " ")


def measure_name(name: str) -> str:
    return _NAMES.get(name) or words(name).capitalize()


def figure(name: str, value: float | None) -> str:
    if value is None:
        return phrases.NOT_MEASURED
    if name.endswith("_usd"):
        return usd(value)
    if name == "latency_ms":
        return phrases.duration(value)
    if name == "severe_events":
        return f"{value:,.0f}"
    return f"{value:,.1f}" if name in AMOUNTS else phrases.percent(value)


def spread(name: str, estimate: Json) -> str:
    if estimate["low"] is None or estimate["high"] is None:
        return ""
    if name in AMOUNTS or name.endswith("_usd"):
        return f"{figure(name, estimate['low'])}–{figure(name, estimate['high'])}"
    return phrases.percent_interval(Estimate(**estimate))


def in_full(name: str, estimate: Json | None) -> str:
    if estimate is None:
        return phrases.NOT_MEASURED
    return f"{figure(name, estimate['value'])} ({spread(name, estimate)})".removesuffix(" ()")


def counts(stage: Json) -> str:
    """Numerator and denominator, or what they wait for."""
    resolution, rate = stage["resolution"], stage["measures"][DURABLE]
    if resolution["pending"]:
        return f"{resolution['pending']:,} await review"
    share = f"{resolution['numerator']:,} of {resolution['denominator']:,}" if resolution["denominator"] else ""
    return f"{share}, weighted" if rate and "count" not in rate else share


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{words(name)}\N{NO-BREAK SPACE}({count:,})" for name, count in counts.items())


def headline(results: Json) -> str:
    if results["ranking"] is None:
        return f"No ranking yet: {counted(len(results['blockers']), 'blocker')}"
    first = [entry["system"] for entry in results["ranking"] if entry["rank"] == 1]
    if not first:
        return "No system can be ranked"
    return f"{first[0]} ranks first" if len(first) == 1 else f"{', '.join(first[:-1])} and {first[-1]} are tied"


def explanation(results: Json) -> Iterator[str]:
    if results["ranking"] is None:
        yield "The figures below are provisional, and name no winner."
        return
    phase = results["ranking"][0]["phase"]
    yield f"Ranked by durable accepted resolution in the {phase} phase. Systems that the data can't separate are tied."
    if results["decision"] == "fail":
        yield "No ranked system cleared the gates of that phase."
    if sum(entry["rank"] is not None for entry in results["ranking"]) == 1:
        yield "Only one system could be ranked, so it was compared with none."


def standing(entry: Json) -> str:
    if entry["rank"] is None:
        return f"not ranked: {UNRANKED[entry['unranked_because']]}"
    tied = f"tied with {', '.join(entry['tied_with'])}" if entry["tied_with"] else ""
    return "; ".join(filter(None, (tied, "missed this phase's gates" if entry["gates"] == "fail" else "")))


def raised_by(event: Json) -> str:
    kind, _, name = event["source"].partition(":")
    source = {
        "check": f"the check {name}",
        "no_approval": f"{name} had no approval",
        "observed": "the imported record",
    }.get(kind, kind)
    return f"{source}, in the replaced run {event['replaced_run']}" if event["replaced_run"] else str(source)


def gate_rule(name: str, gate: Json) -> str:
    bounds = (("at least", gate["min"]), ("at most", gate["max"]))
    return ", ".join(f"{word} {figure(name, bound)}" for word, bound in bounds if bound is not None)
