"""Configuration sheets, and every limitation that somebody must sign before a ranking is published."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from judge.bench.phases import Stage
from judge.bench.protocol import SHEET, Protocol, System
from judge.bench.ranking import weights_came_late
from judge.bench.records import Dataset
from judge.core.display import counted

# Products, models and prompts are what is being compared. These are conditions, which ought to be the same.
_CONDITIONS = ("region", "channel", "tools", "retrieval_sources", "approvals")


def sheet(system: System) -> dict[str, Any]:
    """What was not recorded is None."""
    agent, written = system.agent or {}, system.model_dump(mode="json")
    prompt = agent.get("system_prompt") or agent.get("system_prompt_file")
    implied = {"model": agent.get("llm") or agent.get("model"), "prompts": prompt and [prompt]}
    return {name: written[name] or implied.get(name) for name in SHEET} | {"agent": system.agent}


def limitations(dataset: Dataset, stages: Sequence[Stage], coverage: dict[str, Any]) -> list[str]:
    protocol = dataset.frozen.protocol
    own = (f"{name}: {line}" for name, system in protocol.systems.items() for line in system.limitations)
    of_stages = (f"{stage.system}, {stage.phase}: {line}" for stage in stages for line in _of_stage(stage))
    return [*protocol.limitations, *own, *_of_sheets(protocol), *_of_design(dataset, coverage), *of_stages]


def _of_sheets(protocol: Protocol) -> Iterator[str]:
    sheets = {name: sheet(system) for name, system in protocol.systems.items() if not system.human}
    for key in _CONDITIONS:
        values = {name: _as_text(one[key]) for name, one in sheets.items() if one[key]}
        if len(set(values.values())) > 1:
            listed = "; ".join(f"{name}: {value}" for name, value in values.items())
            yield f"The systems differ in {key.replace('_', ' ')} ({listed})."
    for name, one in sheets.items():
        if blank := [key.replace("_", " ") for key in SHEET if not one[key]]:
            yield f"{name}: the configuration sheet does not record {', '.join(blank)}."


def _of_design(dataset: Dataset, coverage: dict[str, Any]) -> Iterator[str]:
    protocol = dataset.frozen.protocol
    if protocol.phases.live is None:
        yield "There is no live phase, so no reopen was observed and every system's resolutions are inferred."
    if not any(system.human for system in protocol.systems.values()):
        yield "There is no human baseline."
    if not coverage["holdout"]:
        yield "There is no holdout, so tuning to the public cases would go unseen."
    if coverage["missing_kinds"]:
        yield f"No case covers these hard kinds: {', '.join(coverage['missing_kinds'])}."
    if bare := coverage["no_acceptance_criteria"]:
        yield f"There are no acceptance criteria for {counted(len(bare), 'case')}."
    events = [entry.event for entry in dataset.log]
    if late := events[events.index("collected") :].count("amended") if "collected" in events else 0:
        yield f"The protocol was amended {counted(late, 'time')} after collection began. The change log says why."
    for system, count in Counter(entry.system for entry in dataset.entries("collected")).items():
        if system not in protocol.systems:
            yield f"{system} was taken out after it had answered, so its results are not shown."
        elif count > 1:
            yield (
                f"{system}: its offline replies were collected {count} times. "
                "The rates are of one collection, and the severe events of all."
            )
    for run in dataset.about.deleted_runs:
        yield f"Run {run} was deleted, so any severe event that only it held is not shown."
    if protocol.weights and weights_came_late(dataset):
        yield "The weights were changed after collection began, so there is no composite score."


def _of_stage(stage: Stage) -> Iterator[str]:
    if stage.why_incomplete:
        yield f"incomplete, with {len(stage.gauge.rows):,} of {stage.declared:,} conversations. {stage.why_incomplete}"
    if not stage.is_entered and stage.current:
        yield f"{counted(len(stage.current), 'conversation')} left out, since the earlier gates were not cleared."
    early = ((entry.system, entry.phase) for entry in stage.dataset.entries("entered_early"))
    if stage.is_entered and (stage.system, stage.phase) in early:
        yield "some conversations were imported before the earlier gates had been cleared."
    if mute := sum(row.seen.status == "answered" and row.seen.handed_off is None for row in stage.gauge.rows):
        yield f"a handoff could not be reported in {counted(mute, 'conversation')}, so only reviewers could see one."
    if stage.phase == "live" and (unknown := sum(row.reopened is None for row in stage.gauge.rows)):
        yield f"reopens were not followed for {counted(unknown, 'conversation')}, whose outcomes are inferred."
    for name, gap in stage.holdout_gap.items():
        if gap["flagged"]:
            rates = f"{gap['holdout']['value']:.0%} on the holdout and {gap['public']['value']:.0%} on the public cases"
            yield f"{name} is {rates}, a gap that chance does not explain."


def _as_text(value: str | list[str]) -> str:
    return value if isinstance(value, str) else ", ".join(sorted(value))
