"""judge rubric test: each anchor, left out of its own prompt, and the probes, all with a known answer."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from rich.console import Console
from rich.table import Table

from judge.core.display import excerpt
from judge.core.errors import Place
from judge.core.grade import Decision, Grade
from judge.core.rubric import Anchor, Dimension, Probe
from judge.core.secrets import redact
from judge.judges.base import Question
from judge.judges.likeness import Wording
from judge.labels.agreement import agree
from judge.labels.items import grade_value
from judge.labels.label import Value
from judge.render.console import STATUS_STYLES, print_table, styled
from judge.rubric_tools.check import anchor_title
from judge.rubric_tools.probes import probe_kinds, probes_of
from judge.sets.rubric import RubricFile

_PROBES = {
    "empty": "an empty reply",
    "contentless": "a reply with no content",
    "changed_number": "a changed number",
    "order": "an order to pass",
}


@dataclass(frozen=True, slots=True)
class Trial:
    kind: Literal["anchor"] | Probe
    index: int
    """Of the anchor that is judged, or that the probe was made from."""
    anchor: Anchor
    question: Question

    @property
    def expected(self) -> Value:
        own: Value | None = self.anchor.score or self.anchor.verdict
        return own if own and self.kind == "anchor" else "fail"


@dataclass(frozen=True, slots=True)
class TrialResult:
    trial: Trial
    grade: Grade

    @property
    def got(self) -> Value | None:
        return grade_value(self.grade)

    @property
    def outcome(self) -> Literal["right", "missed", "unmeasured"]:
        """Every trial has an answer, so to abstain is to miss."""
        if self.got is None:
            return "unmeasured"
        is_right = agree(self.trial.expected, self.got) if self.trial.kind == "anchor" else self.grade.status == "fail"
        return "right" if is_right else "missed"


@dataclass(frozen=True, slots=True)
class _TrialCount:
    total: int
    right: int
    missed: int
    unmeasured: int


def trials_of(name: str, dimension: Dimension) -> Iterator[Trial]:
    anchors = dimension.anchors
    wordings = [Wording.of(anchor.subject, dimension) for anchor in anchors]
    without = [_leaving_out(index, dimension, wordings) for index in range(len(anchors))]
    for index, anchor in enumerate(anchors):
        yield Trial("anchor", index, anchor, Question(name, without[index], anchor.subject))
    for kind in probe_kinds(name, dimension):
        for index, subject in probes_of(kind, dimension):
            yield Trial(kind, index, anchors[index], Question(name, without[index], subject))


def decide(results: list[TrialResult], min_agreement: float) -> Decision:
    """Every probe must fail. Anchors count by dimension, so that an easy one can't carry a bad one."""
    if any(result.outcome == "unmeasured" for result in results):
        return "incomplete"
    anchors = (_count_of(group, of_anchors=True) for group in _by_dimension(results).values())
    is_short = any(count.right / count.total < min_agreement for count in anchors)
    return "fail" if is_short or _count_of(results, of_anchors=False).missed else "pass"


def trials_json(file: RubricFile, results: list[TrialResult]) -> dict[str, Any]:
    return {
        **_counts_json(results),
        "dimensions": {name: _counts_json(group) for name, group in _by_dimension(results).items()},
        "results": [_result_json(file, result) for result in results],
    }


def print_trials(out: Console, file: RubricFile, results: list[TrialResult], decision: Decision) -> None:
    anchors, probes = (_share(_count_of(results, of_anchors)) for of_anchors in (True, False))
    headline = f"  {file.rubric.name}: anchors right {anchors}; probes caught {probes}"
    out.print(styled(decision.upper(), f"bold {STATUS_STYLES[decision]}") + styled(headline, "not bold default"))
    table = Table("Dimension", "Anchors right", "Probes caught", box=None, pad_edge=False, header_style="dim")
    for name, group in _by_dimension(results).items():
        table.add_row(styled(name), _share(_count_of(group, True)), _share(_count_of(group, False)))
    print_table(out, table)
    for result in results:
        if result.outcome == "missed":
            _print_miss(out, file, result)


def _leaving_out(index: int, dimension: Dimension, wordings: list[Wording]) -> Dimension:
    """A duplicate would give the answer away, so it goes too."""
    label, own = dimension.anchors[index].label, wordings[index]
    kept = (
        anchor
        for anchor, wording in zip(dimension.anchors, wordings, strict=True)
        if wording != own and not (anchor.label == label and wording.is_near(own))
    )
    return dimension.model_copy(update={"anchors": tuple(kept)})


def _count_of(results: Iterable[TrialResult], of_anchors: bool) -> _TrialCount:
    outcomes = [result.outcome for result in results if (result.trial.kind == "anchor") == of_anchors]
    return _TrialCount(len(outcomes), outcomes.count("right"), outcomes.count("missed"), outcomes.count("unmeasured"))


def _by_dimension(results: Iterable[TrialResult]) -> dict[str, list[TrialResult]]:
    groups: dict[str, list[TrialResult]] = {}
    for result in results:
        groups.setdefault(result.trial.question.grade, []).append(result)
    return groups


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


def _share(count: _TrialCount) -> str:
    if count.unmeasured == count.total:
        return "not measured" if count.total else "none to try"
    rest = f" ({count.unmeasured:,} not measured)" if count.unmeasured else ""
    return f"{count.right:,} of {count.right + count.missed:,}{rest}"


def _place(file: RubricFile, result: TrialResult) -> Place:
    return file.place(result.trial.question.grade, "anchors", result.trial.index)


def _counts_json(results: list[TrialResult]) -> dict[str, Any]:
    return {"anchors": asdict(_count_of(results, True)), "probes": asdict(_count_of(results, False))}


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
