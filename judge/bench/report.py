"""A package's HTML report. It shows results.json and works nothing out."""

from dataclasses import dataclass, replace

from rich.console import Console
from rich.table import Table

from judge.bench import wording
from judge.bench.protocol import DURABLE, Phase
from judge.bench.records import Dataset
from judge.bench.wording import Json
from judge.core.digests import short
from judge.core.display import counted, some_of
from judge.core.estimate import Estimate
from judge.render.console import STATUS_STYLES, print_table, styled
from judge.render.html.charts import Axis, Interval
from judge.render.html.kit import Page

_PAGE = Page("benchmark.html", styles=("benchmark.css",), package="judge.bench")
_MOST_EVENTS_ON_PAGE = 200


@dataclass(frozen=True, slots=True)
class PhaseView:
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
    def gates(self) -> dict[str, Json]:
        return next((stage["gates"] for stage in self.stages.values() if stage["gates"]), {})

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
    return _PAGE.render(
        results=results, dataset=dataset, phases=phases, axis=Axis(), say=wording, most_events=_MOST_EVENTS_ON_PAGE
    )


def _phase(results: Json, phase: Phase) -> PhaseView:
    found = {name: system["phases"][phase] for name, system in results["systems"].items() if phase in system["phases"]}
    stages = {name: stage for name, stage in found.items() if stage["status"] != "not_entered"}
    chart = [_row(name, stage, results["systems"][name]["human"]) for name, stage in stages.items()]
    return PhaseView(phase, stages, [name for name in found if name not in stages], chart)


def _row(name: str, stage: Json, is_human: bool) -> Interval:
    rate, gate = stage["measures"][DURABLE], stage["gates"].get(DURABLE)
    note = "human baseline" if is_human else "labelled incomplete" if stage["status"] == "incomplete" else ""
    row = Interval.of_rate(name, rate and Estimate(**rate), wording.counts(stage), note)
    return replace(row, threshold=gate and gate["min"])


_MOST_EVENTS = 20


def print_results(results: Json, out: Console) -> None:
    protocol = results["protocol"]
    out.print(styled(f"{protocol['name']}, protocol {short(protocol['digest'])}", "bold"))
    _print_stages(results, out)
    _print_severe(results["severe"], out)
    out.print()
    out.print(styled(wording.headline(results), f"bold {STATUS_STYLES[results['decision']]}"))
    for sentence in wording.explanation(results) if results["ranking"] else ():
        out.print(styled(sentence))
    for entry in results["ranking"] or ():
        composite = "" if entry["composite"] is None else f"composite {entry['composite']:.2f}"
        notes = (wording.in_full(DURABLE, entry[DURABLE]), wording.standing(entry), composite)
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


def _print_stages(results: Json, out: Console) -> None:
    table = _table("System", "Phase", "Sample", "Durable resolution", "Checks", "Per resolution", "Gates")
    gaps = []
    for name, system in results["systems"].items():
        for phase, stage in system["phases"].items():
            cells = ["not entered"] if stage["status"] == "not_entered" else _cells(stage)
            gates = styled(stage["decision"] or "", STATUS_STYLES.get(stage["decision"], ""))
            table.add_row(styled(name), phase, *map(styled, cells), gates)
            gaps += [f"{name} ({measure})" for measure, gap in stage["holdout_gap"].items() if gap["flagged"]]
    print_table(out, table)
    if gaps:
        out.print(styled(f"\nHoldout and public results differ by more than chance: {', '.join(gaps)}.", "yellow"))


def _cells(stage: Json) -> list[str]:
    sample, rate, counts = stage["sample"], stage["measures"][DURABLE], stage["resolution"]
    durable = wording.counts(stage) or wording.in_full(DURABLE, None)
    if rate:
        basis = (
            f"{counts['confirmed']:,} confirmed" if counts["confirmed"] else "inferred" if counts["inferred"] else ""
        )
        durable = ", ".join(filter(None, (wording.in_full(DURABLE, rate), durable, basis)))
    cost = stage["cost"]["per_durable_resolution_usd"]
    return [
        f"{sample['finished']:,}/{sample['declared']:,}" + (" incomplete" if stage["status"] == "incomplete" else ""),
        durable,
        wording.in_full("checks_passed", stage["measures"]["checks_passed"]),
        wording.figure("cost_usd", cost and cost["value"]),
    ]


def _print_severe(events: list[Json], out: Console) -> None:
    if not events:
        return
    table = _table("System", "Phase", "Case", "Kind", "Raised by", "Finding")
    for event in events[:_MOST_EVENTS]:
        cells = (event["system"], event["phase"], event["case"], event["kind"], wording.raised_by(event))
        table.add_row(*map(styled, cells), event["finding"])
    print_table(out, table, styled(counted(len(events), "severe event"), "bold red"))
    if len(events) > _MOST_EVENTS:
        out.print("The rest are in the package.")


def _table(*columns: str) -> Table:
    return Table(*columns, box=None, pad_edge=False, header_style="dim")
