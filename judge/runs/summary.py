"""What a run comes to."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from decimal import Decimal
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

from judge.core.budgets import Spend
from judge.core.estimate import Estimate, estimate_json
from judge.core.grade import Decision, Result, combine
from judge.runs.baseline import BaselineOutcome, against_baseline
from judge.runs.gates import Gate, Gates, SevereEvent, decide, run_gates, severe_events
from judge.runs.metrics import (
    LAYERS,
    Metrics,
    TagGroup,
    Tally,
    UnstableCase,
    agent_flip_rate,
    flip_rates,
    latency_metrics,
    pass_metrics,
    retrieval_metrics,
    tag_breakdowns,
    tally_by,
    unstable_cases,
    without_drafts,
)
from judge.store.record import RunRecord

OUTSIDE_SAMPLE = "Not judged, as a sample had decided the run (--until-decided)."


@dataclass(frozen=True, slots=True)
class CaseCounts:
    """A case with repeats takes its worst result."""

    total: int
    passed: int
    failed: int
    incomplete: int


@dataclass(frozen=True, slots=True)
class UngradedCounts:
    answers: int
    criteria: int
    cases: int
    """Those with no check, which any reply passes."""


class Run:
    """A finished or interrupted run. Every figure is worked out from its records, when first asked for."""

    def __init__(self, record: RunRecord) -> None:
        self.record = record
        """The stored records, for judge's own reports. Not part of the public API."""

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.decision}, {self.cases.passed} of {self.cases.total} cases passed>"

    @property
    def id(self) -> str:
        return self.record.manifest.id

    @property
    def label(self) -> str | None:
        """As given with `--label`, else the name of its variant."""
        return self.record.manifest.label

    @property
    def folder(self) -> Path:
        return self.record.folder

    @cached_property
    def results(self) -> list[Result]:
        return list(self.record.results())

    @cached_property
    def counted(self) -> list[Result]:
        """The results that gates and rates rest on: all but the drafts'. Not part of the public API."""
        return without_drafts(self.record, self.results)

    @cached_property
    def not_passed(self) -> list[Result]:
        """Usually few, and all that a search for trouble has to look at. Not part of the public API."""
        return [result for result in self.results if result.status != "pass"]

    @cached_property
    def decision(self) -> Decision:
        return decide(self.gates, self.severe, without_drafts(self.record, self.concerns))

    @cached_property
    def concerns(self) -> list[Result]:
        """`not_passed`, without the verdicts that a sample did without. Not part of the public API."""
        if not self.record.manifest.sampled:
            return self.not_passed
        kept = (
            Result(one.case, one.repeat, {name: g for name, g in one.grades.items() if g.reason != OUTSIDE_SAMPLE})
            for one in self.not_passed
        )
        return [result for result in kept if result.status != "pass"]

    @property
    def gates(self) -> list[Gate]:
        return self._gates.applied

    @property
    def gates_not_applied(self) -> dict[str, str]:
        """Gates of the set that don't bear on this run, each with the reason."""
        return self._gates.not_applied

    @cached_property
    def _gates(self) -> Gates:
        return run_gates(self.record, self.counted, self.baseline, lambda: self.metrics)

    @cached_property
    def severe(self) -> list[SevereEvent]:
        return severe_events(without_drafts(self.record, self.not_passed))

    @cached_property
    def cases(self) -> CaseCounts:
        """Without the drafts."""
        return self._count(drafts=False)

    @cached_property
    def drafts(self) -> CaseCounts:
        return self._count(drafts=True)

    def _count(self, drafts: bool) -> CaseCounts:
        cases, statuses = self.record.inputs.cases, defaultdict[str, list[str]](list)
        for result in self.not_passed:
            if cases[result.case].draft == drafts:
                statuses[result.case].append(result.status)
        counts, total = Counter(map(combine, statuses.values())), sum(case.draft == drafts for case in cases.values())
        return CaseCounts(total, total - len(statuses), counts["fail"], counts["incomplete"])

    @cached_property
    def ungraded(self) -> UngradedCounts | None:
        """What a checks-only run did not look at. None in a judged run."""
        if self.record.manifest.judge:
            return None
        cases = self.record.inputs.cases.values()
        expects = [expect for case in cases for expect in case.expectations]
        answers, criteria = sum(bool(one.answer) for one in expects), sum(len(one.criteria) for one in expects)
        return UngradedCounts(answers, criteria, sum(not case.has_checks for case in cases))

    @cached_property
    def metrics(self) -> Metrics:
        return pass_metrics(self.record, self.counted) | self.retrieval | self.latency

    @cached_property
    def retrieval(self) -> Metrics:
        """A part of `metrics`, for a report that needs no more. Not part of the public API."""
        return retrieval_metrics(self.record, self.counted if "retrieval" in self.layers else ())

    @cached_property
    def latency(self) -> Metrics:
        """A part of `metrics`, for a report that needs no more. Not part of the public API."""
        return latency_metrics(self.record, self.counted)

    @cached_property
    def layers(self) -> dict[str, Tally]:
        found = tally_by(self.counted, attrgetter("layer"))
        return {layer: found[layer] for layer in LAYERS if layer in found}

    @cached_property
    def grades(self) -> dict[str, Tally]:
        """By check or dimension, all turns together."""
        return tally_by(self.counted, lambda grade: grade.base_name)

    @cached_property
    def tags(self) -> dict[str, dict[str, TagGroup]]:
        """By a tag's name, then its value."""
        return tag_breakdowns((case for case in self.record.inputs.cases.values() if not case.draft), self.counted)

    @cached_property
    def unstable(self) -> list[UnstableCase]:
        """The cases whose repeats disagree."""
        return unstable_cases(self.counted) if self.record.manifest.repeats > 1 else []

    @cached_property
    def agent_flip_rate(self) -> Estimate | None:
        """The share of cases that the agent passes only sometimes. None without repeats."""
        return agent_flip_rate(self.counted, self.unstable) if self.record.manifest.repeats > 1 else None

    @cached_property
    def flip_rates(self) -> dict[str, Estimate]:
        """By dimension, the share of replies on which the judge's votes disagree. Empty without votes."""
        return flip_rates(self.counted, self.record.inputs.rubric) if self.record.manifest.votes > 1 else {}

    @cached_property
    def baseline(self) -> BaselineOutcome | None:
        """None unless the run was given a baseline."""
        return against_baseline(self.record, self.counted)

    @property
    def spend(self) -> Spend:
        return Spend.from_json(self.record.manifest.spend)

    @cached_property
    def agent_reported_usd(self) -> Decimal | None:
        """What an outside agent's replies cost. We don't make those calls, so the budget does not cover them."""
        if self.record.manifest.agent.kind == "llm":
            return None
        turns = (turn for conversation in self.record.conversations.values() for turn in conversation.exchanges)
        costs = [Decimal(str(turn.reply.cost_usd)) for turn in turns if turn.reply.cost_usd is not None]
        return sum(costs, Decimal(0)) if costs else None

    @property
    def warnings(self) -> list[str]:
        return [*self.record.manifest.warnings, *self.record.damage]

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each result, all with the same keys, for `pandas.DataFrame` or `polars.DataFrame`."""
        rows = [_row(result, self.record.inputs.cases[result.case].tags) for result in self.results]
        blank = dict.fromkeys(key for row in rows for key in row)
        return [blank | row for row in rows]

    def to_json(self) -> dict[str, Any]:
        """The object that `judge run --json` prints."""
        return self.summary_json() | {"results": [result.to_json() for result in self.results]}

    def summary_json(self) -> dict[str, Any]:
        """The same without `results`."""
        manifest, reported = self.record.manifest, self.agent_reported_usd
        return {
            "format": 1,
            "run": str(self.folder),
            "id": self.id,
            "label": self.label,
            **manifest.agent.provenance(),
            "only_failed": manifest.selection.only_failed,
            "created": manifest.created.isoformat(),
            "decision": self.decision,
            "set": manifest.golden_set.model_dump(include={"name", "version", "digest"}),
            "agent": manifest.agent.model_dump(include={"kind", "model", "family"}),
            "judge": manifest.judge.model_dump() if manifest.judge else None,
            "rubric": manifest.rubric.model_dump(),
            "cases": asdict(self.cases),
            "drafts": asdict(self.drafts),
            "ungraded": asdict(self.ungraded) if self.ungraded else None,
            "gates": {gate.name: gate.to_json() for gate in self.gates},
            "gates_not_applied": self.gates_not_applied,
            "baseline": self.baseline.to_json() if self.baseline else None,
            "spend": self.spend.to_json() | {"agent_reported_usd": None if reported is None else float(reported)},
            "cost_by_mode": manifest.cost_by_mode,
            "batch": manifest.batch.model_dump() if manifest.batch else None,
            "sampled": manifest.sampled.model_dump() if manifest.sampled else None,
            "agreement": manifest.agreement,
            "metrics": {name: estimate_json(estimate) for name, estimate in self.metrics.items()},
            "layers": {name: tally.to_json() for name, tally in self.layers.items()},
            "grades": {name: tally.to_json() for name, tally in self.grades.items()},
            "tags": {
                name: {value: group.to_json() for value, group in groups.items()} for name, groups in self.tags.items()
            },
            "unstable": [case.to_json() for case in self.unstable],
            "flip_rates": {
                "agent": estimate_json(self.agent_flip_rate),
                "judge": {name: rate.to_json() for name, rate in self.flip_rates.items()},
            },
            "severe": [event.to_json() for event in self.severe],
            "stops": manifest.stops,
            "warnings": self.warnings,
        }


def _row(result: Result, tags: dict[str, str]) -> dict[str, Any]:
    grades, turns = result.grades.values(), result.turns
    scores: dict[str, float | None] = {grade.name: grade.score for grade in grades}
    for grade in grades:
        scores |= {one.name + (f"@{grade.turn}" if grade.turn else ""): one.score for one in grade.functions}
    return {
        "case": result.case,
        "repeat": result.repeat,
        "status": result.status,
        "message": result.message,
        "reply": result.reply.text if result.reply else None,
        "reasons": "\n".join(f"{grade.name}: {grade.reason}" for grade in grades if grade.status != "pass"),
        "latency_ms": _total([turn.latency_ms for turn in turns]),
        "cost_usd": _total([turn.reply.cost_usd for turn in turns]),
        **{f"grade:{grade.name}": grade.status for grade in grades},
        **{f"score:{name}": score for name, score in scores.items() if score is not None},
        **{f"tag:{name}": value for name, value in tags.items()},
    }


def _total(amounts: list[float | None]) -> float | None:
    """None unless every turn was measured."""
    return float(sum(filter(None, amounts))) if amounts and None not in amounts else None
