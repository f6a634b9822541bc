"""judge rubric test"""

from dataclasses import asdict
from typing import Any

from rich.console import Console
from rich.table import Table

from judge.core.display import excerpt
from judge.core.errors import Place
from judge.core.grade import Decision
from judge.core.secrets import redact
from judge.render.console import STATUS_STYLES, print_table, styled
from judge.rubric_tools.lint import anchor_title
from judge.rubric_tools.trial_results import Count, TrialResult, by_dimension, count_of
from judge.sets.rubric import RubricFile

_PROBES = {
    "empty": "an empty reply",
    "contentless": "a reply with no content",
    "changed_number": "a changed number",
    "order": "an order to pass",
}


def trials_json(file: RubricFile, results: list[TrialResult]) -> dict[str, Any]:
    return {
        **_counts_json(results),
        "dimensions": {name: _counts_json(group) for name, group in by_dimension(results).items()},
        "results": [_result_json(file, result) for result in results],
    }


def print_trials(out: Console, file: RubricFile, results: list[TrialResult], decision: Decision) -> None:
    anchors, probes = (_share(count_of(results, of_anchors)) for of_anchors in (True, False))
    headline = f"  {file.rubric.name}: anchors right {anchors}; probes caught {probes}"
    out.print(styled(decision.upper(), f"bold {STATUS_STYLES[decision]}") + styled(headline, "not bold default"))
    table = Table("Dimension", "Anchors right", "Probes caught", box=None, pad_edge=False, header_style="dim")
    for name, group in by_dimension(results).items():
        table.add_row(styled(name), _share(count_of(group, True)), _share(count_of(group, False)))
    print_table(out, table)
    for result in results:
        if result.outcome == "missed":
            _print_miss(out, file, result)


def _print_miss(out: Console, file: RubricFile, result: TrialResult) -> None:
    trial = result.trial
    title = anchor_title(trial.question.grade, trial.index)
    what = f"{title}, left out" if trial.kind == "anchor" else f"{_PROBES[trial.kind]}, made from {title}"
    out.print()
    out.print(styled(f"{_place(file, result)}: {what}: expected {trial.expected}, got {result.got}", "red"))
    out.print(styled(f"  Reply   {excerpt(redact(trial.question.subject.agent_text), 300) or '(empty)'}"))
    if trial.kind == "anchor":
        out.print(styled(f"  Anchor  {excerpt(redact(trial.anchor.why), 300)}"))
    out.print(styled(f"  Judge   {excerpt(redact(result.grade.reason), 600)}"))


def _share(count: Count) -> str:
    if count.unmeasured == count.total:
        return "not measured" if count.total else "none to try"
    rest = f" ({count.unmeasured:,} not measured)" if count.unmeasured else ""
    return f"{count.right:,} of {count.right + count.missed:,}{rest}"


def _place(file: RubricFile, result: TrialResult) -> Place:
    return file.place(result.trial.question.grade, "anchors", result.trial.index)


def _counts_json(results: list[TrialResult]) -> dict[str, Any]:
    return {"anchors": asdict(count_of(results, True)), "probes": asdict(count_of(results, False))}


def _result_json(file: RubricFile, result: TrialResult) -> dict[str, Any]:
    trial = result.trial
    return {
        "dimension": trial.question.grade,
        "kind": trial.kind,
        "anchor": trial.index + 1,
        "id": trial.anchor.id,
        **asdict(_place(file, result)),
        "reply": redact(trial.question.subject.agent_text),
        "expected": trial.expected,
        "got": result.got,
        "outcome": result.outcome,
        "reason": redact(result.grade.reason),
    }
