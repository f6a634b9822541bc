"""A benchmark's HTML page and terminal output. Both show results.json and work nothing out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from rich.console import Console
from rich.table import Table

from judge.bench.protocol import AMOUNTS, DURABLE, Phase
from judge.bench.ranking import winner_of
from judge.bench.records import Dataset
from judge.core.digests import short
from judge.core.display import counted, some_of, usd
from judge.core.estimate import Estimate
from judge.render import phrases
from judge.render.console import STATUS_STYLES, print_table, styled
from judge.render.html.charts import Axis, Interval
from judge.render.html.kit import Page

_PAGE = Page("benchmark.html", styles=("benchmark.css",), package="judge.bench")
_MOST_EVENTS_ON_PAGE = 200
_MOST_EVENTS = 20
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
_ORIGINALLY = {"fail": "missed the original gates", "incomplete": "not measured on the original gates"}
_UNRANKED = {
    "severe_events": "too many severe events",
    "incomplete": "labelled incomplete",
    "missed_gates": "missed an earlier phase's gates",
    "no_eligible_case": "no eligible case",
}


@dataclass(frozen=True, slots=True)
class _PhaseView:
    name: Phase
    stages: dict[str, Json]
    """By system, for those that have entered the phase."""
    waiting: list[str]
    chart: list[Interval]

    @property
    def observed(self) -> list[str]:
        return [name for name in self._measures if any(stage["measures"][name] for stage in self.stages.values())]

    @property
    def unobserved(self) -> list[str]:
        return [name for name in self._measures if name not in self.observed]

    @property
    def gates(self) -> dict[str, Json | None]:
        """With None for one that an amendment took out."""
        gated = [stage for stage in self.stages.values() if stage["gates"]]
        return dict.fromkeys(gated[0].get("original_gates", ())) | gated[0]["gates"] if gated else {}

    @property
    def has_costs(self) -> bool:
        categories = (one for stage in self.stages.values() for one in stage["cost"]["categories"].values())
        return any(one["charged_usd"] is not None for one in categories)

    def values_of(self, tag: str) -> list[str]:
        return sorted({value for stage in self.stages.values() for value in stage["by"][tag]})

    @property
    def _measures(self) -> list[str]:
        return list(next(iter(self.stages.values()))["measures"]) if self.stages else []


def render_report(results: Json, dataset: Dataset) -> str:
    phases = [_phase(results, name) for name in dataset.frozen.protocol.phases.declared]
    helpers = (
        words,
        measure_name,
        figure,
        spread,
        counts,
        tally,
        headline,
        tone,
        original_gate,
        explanation,
        standing,
        raised_by,
        gate_rule,
    )
    say = {helper.__name__: helper for helper in helpers}
    return _PAGE.render(
        results=results, dataset=dataset, phases=phases, axis=Axis(), say=say, most_events=_MOST_EVENTS_ON_PAGE
    )


def print_results(results: Json, out: Console) -> None:
    protocol = results["protocol"]
    out.print(styled(f"{protocol['name']}, protocol {short(protocol['digest'])}", "bold"))
    _print_stages(results, out)
    _print_severe(results["severe"], out)
    out.print()
    out.print(styled(headline(results), f"bold {STATUS_STYLES[tone(results)]}"))
    for sentence in explanation(results) if results["ranking"] else ():
        out.print(styled(sentence))
    for entry in results["ranking"] or ():
        composite = "" if entry["composite"] is None else f"composite {entry['composite']:.2f}"
        notes = (_in_full(DURABLE, entry[DURABLE]), standing(entry), composite)
        out.print(styled(f"  {entry['rank'] or '-'}  {entry['system']}  {'  '.join(filter(None, notes))}"))
    for number, blocker in enumerate(results["blockers"], 1):
        out.print(styled(f"{number:>3}. {blocker['message']}"))
        out.print(styled(f"     {blocker['command']}", "cyan"), soft_wrap=True)


def print_coverage(coverage: Json, out: Console) -> None:
    out.print(styled(f"{counted(coverage['cases'], 'case')}, {coverage['holdout']:,} of them held out", "bold"))
    table = _table("Stratum", "Cases")
    for name, values in coverage["strata"].items():
        untagged = {"(no tag)": coverage["untagged"][name]} if name in coverage["untagged"] else {}
        table.add_row(name, styled(", ".join(f"{value} {count:,}" for value, count in (values | untagged).items())))
    print_table(out, table)
    table = _table("Hard kind", "Cases")
    for kind, count in coverage["hard_kinds"].items():
        table.add_row(kind, styled(f"{count:,}") if count else styled("missing", "red"))
    print_table(out, table)
    out.print()
    missing = coverage["missing_kinds"]
    out.print(
        styled(
            f"Missing: {', '.join(missing)}. Tag such cases kind: NAME." if missing else "Every hard kind is covered."
        )
    )
    if bare := coverage["no_acceptance_criteria"]:
        out.print(styled(f"No acceptance criteria: {some_of(bare)}."))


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


def counts(stage: Json) -> str:
    """Numerator and denominator, or what they wait for."""
    resolution, rate = stage["resolution"], stage["measures"][DURABLE]
    if resolution["pending"]:
        return f"{resolution['pending']:,} await review"
    share = f"{resolution['numerator']:,} of {resolution['denominator']:,}" if resolution["denominator"] else ""
    return f"{share}, weighted" if rate and "count" not in rate else share


def tally(by_name: dict[str, int]) -> str:
    return ", ".join(f"{words(name)}\N{NO-BREAK SPACE}({count:,})" for name, count in by_name.items())


def headline(results: Json) -> str:
    ranking = results["ranking"]
    if ranking is None:
        return f"No ranking yet: {counted(len(results['blockers']), 'blocker')}"
    winner, why_none = winner_of(ranking)
    if winner:
        is_amended = any("original_gates" in entry for entry in ranking)
        return f"{winner} ranks first" + (
            ", under gates that were changed after collection began" if is_amended else ""
        )
    first = [entry for entry in ranking if entry["rank"] == 1]
    if not first:
        return "No winner: no system can be ranked"
    *names, last = dict.fromkeys(name for entry in first for name in (entry["system"], *entry["tied_with"]))
    if why_none == "tied":
        return f"No winner: {', '.join(names)} and {last} are tied"
    if why_none == "missed_gates":
        return f"No winner: {last} resolved the most, but missed its gates"
    return f"No winner: only {last} can be ranked, so it was compared with none"


def tone(results: Json) -> str:
    """Only a winner is shown in green."""
    return (
        "incomplete"
        if results["decision"] == "pass" and not winner_of(results["ranking"])[0]
        else str(results["decision"])
    )


def explanation(results: Json) -> Iterator[str]:
    if results["ranking"] is None:
        yield "The figures below are provisional, and name no winner."
        return
    phase = results["ranking"][0]["phase"]
    yield f"Ranked by durable accepted resolution in the {phase} phase. Systems that the data can't separate are tied."
    if results["decision"] == "fail":
        yield "No ranked system cleared the gates of that phase."


def standing(entry: Json) -> str:
    if entry["rank"] is None:
        return f"not ranked: {_UNRANKED[entry['unranked_because']]}"
    tied = f"tied with {', '.join(entry['tied_with'])}" if entry["tied_with"] else ""
    missed = "missed this phase's gates" if entry["gates"] == "fail" else ""
    return "; ".join(filter(None, (tied, missed, _ORIGINALLY.get(entry.get("original_gates", ""), ""))))


def raised_by(event: Json) -> str:
    kind, _, name = event["source"].partition(":")
    source = {
        "check": f"the check {name}",
        "no_approval": f"{name} had no approval",
        "observed": "the imported record",
    }.get(kind, kind)
    return f"{source}, in the replaced run {event['replaced_run']}" if event["replaced_run"] else str(source)


def original_gate(name: str, stage: Json) -> Json | None:
    """The result under a preregistered gate, if that gate no longer stands."""
    original: Json | None = stage.get("original_gates", {}).get(name)
    return None if original == stage["gates"].get(name) else original


def gate_rule(name: str, gate: Json) -> str:
    bounds = (("at least", gate["min"]), ("at most", gate["max"]))
    return ", ".join(f"{word} {figure(name, bound)}" for word, bound in bounds if bound is not None)


def _phase(results: Json, phase: Phase) -> _PhaseView:
    found = {name: system["phases"][phase] for name, system in results["systems"].items() if phase in system["phases"]}
    stages = {name: stage for name, stage in found.items() if stage["status"] != "not_entered"}
    chart = [_row(name, stage, results["systems"][name]["human"]) for name, stage in stages.items()]
    return _PhaseView(phase, stages, [name for name in found if name not in stages], chart)


def _row(name: str, stage: Json, is_human: bool) -> Interval:
    rate, gate = stage["measures"][DURABLE], stage["gates"].get(DURABLE)
    note = "human baseline" if is_human else "labelled incomplete" if stage["status"] == "incomplete" else ""
    row = Interval.of_rate(name, rate and Estimate(**rate), counts(stage), note)
    return replace(row, threshold=gate and gate["min"])


def _print_stages(results: Json, out: Console) -> None:
    table = _table("System", "Phase", "Sample", "Durable resolution", "Checks", "Per resolution", "Gates")
    gaps, originals = [], []
    for name, system in results["systems"].items():
        for phase, stage in system["phases"].items():
            cells = ["not entered"] if stage["status"] == "not_entered" else _cells(stage)
            gates = styled(stage["decision"] or "", STATUS_STYLES.get(stage["decision"], ""))
            table.add_row(styled(name), phase, *map(styled, cells), gates)
            gaps += [f"{name} ({measure})" for measure, gap in stage["holdout_gap"].items() if gap["flagged"]]
            originals += [
                f"{name}, {phase}: {gate['status']} under the original gate on {measure} ({gate_rule(measure, gate)})."
                for measure in stage.get("original_gates", ())
                if (gate := original_gate(measure, stage))
            ]
    print_table(out, table)
    if originals:
        out.print(styled("\n".join(["", *originals]), "yellow"))
    if gaps:
        out.print(styled(f"\nHoldout and public results differ by more than chance: {', '.join(gaps)}.", "yellow"))


def _cells(stage: Json) -> list[str]:
    sample, rate, resolution = stage["sample"], stage["measures"][DURABLE], stage["resolution"]
    durable = counts(stage) or _in_full(DURABLE, None)
    if rate:
        basis = (
            f"{resolution['confirmed']:,} confirmed"
            if resolution["confirmed"]
            else "inferred"
            if resolution["inferred"]
            else ""
        )
        durable = ", ".join(filter(None, (_in_full(DURABLE, rate), durable, basis)))
    if resolution["exclusions"]:
        durable += f"; {resolution['conversations'] - resolution['eligible']:,} left out"
    cost = stage["cost"]["per_durable_resolution_usd"]
    return [
        f"{sample['finished']:,}/{sample['declared']:,}" + (" incomplete" if stage["status"] == "incomplete" else ""),
        durable,
        _in_full("checks_passed", stage["measures"]["checks_passed"]),
        figure("cost_usd", cost and cost["value"]),
    ]


def _print_severe(events: list[Json], out: Console) -> None:
    if not events:
        return
    table = _table("System", "Phase", "Case", "Kind", "Raised by", "Finding")
    for event in events[:_MOST_EVENTS]:
        cells = (event["system"], event["phase"], event["case"], event["kind"], raised_by(event))
        table.add_row(*map(styled, cells), event["finding"])
    print_table(out, table, styled(counted(len(events), "severe event"), "bold red"))
    if len(events) > _MOST_EVENTS:
        out.print("The rest are in the package.")


def _table(*columns: str) -> Table:
    return Table(*columns, box=None, pad_edge=False, header_style="dim")


def _in_full(name: str, estimate: Json | None) -> str:
    if estimate is None:
        return phrases.NOT_MEASURED
    return f"{figure(name, estimate['value'])} ({spread(name, estimate)})".removesuffix(" ()")
