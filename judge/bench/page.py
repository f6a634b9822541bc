"""A package's HTML report. It shows results.json and works nothing out."""

from dataclasses import dataclass, replace

from judge.bench import wording
from judge.bench.protocol import DURABLE, Phase
from judge.bench.records import Dataset
from judge.bench.wording import Json
from judge.core.estimate import Estimate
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
