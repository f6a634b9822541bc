"""Lines two runs up: what differs in their set-up, and which grades of each case can be held against each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from judge.core.case import Case
from judge.core.digests import digest
from judge.core.display import excerpt, some_of
from judge.core.grade import Grade, Result
from judge.render.phrases import short_commit
from judge.runs.metrics import by_case, is_unanswered, without_drafts
from judge.store.record import AgentInfo, JudgeInfo, RunRecord

_SETTINGS: dict[str, Any] = {"as_of": None, "retrieval_k": 5, "tools": {}, "customer": None}
Cause = Literal["judge", "inputs", "check"]
_METERED = {"max_latency_ms", "max_cost_usd", "max_total_tokens"}
_NOT_CONTENT = {"latency_ms", "cost_usd", "usage", "model", "trace_id", "metadata"}


@dataclass(frozen=True, slots=True)
class Edits:
    """The names of the things in a collection that differ."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, list[str]]:
        return {"added": self.added, "removed": self.removed, "edited": self.edited}

    def describe(self) -> str:
        return "; ".join(f"{len(ids):,} {how} ({some_of(ids, 3)})" for how, ids in self.to_json().items() if ids)


@dataclass(frozen=True, slots=True)
class Changes:
    cases: Edits
    knowledge: Edits
    rubric: Edits
    """By dimension. Empty unless a run was judged."""
    judge: tuple[str, str] | None
    """Before and after, when the two runs were not judged alike."""
    agent: tuple[str, str] | None
    settings: dict[str, tuple[Any, Any]]
    """`as_of`, `retrieval_k`, `tools`, `customer`, `policy`, `repeats` and `votes`, where they differ."""
    agent_settings: dict[str, tuple[Any, Any]]
    """As `agent_differences` gives them."""

    def lines(self) -> Iterator[tuple[str, str]]:
        """A label and a phrase for each kind of change."""
        for label, edits in (("Cases", self.cases), ("Knowledge", self.knowledge), ("Rubric", self.rubric)):
            if phrase := edits.describe():
                yield label, phrase
        # Where its settings tell what changed of the agent, its name would say so again.
        is_told = not self.agent_settings.keys().isdisjoint(("llm", "model", "python"))
        for label, pair in (("Judge", self.judge), ("Agent", None if is_told else self.agent)):
            if pair:
                yield label, " → ".join(pair) if pair[0] != pair[1] else f"{pair[0]}, with other settings"
        yield from ((name, difference(name, *pair)) for name, pair in self.agent_settings.items())
        for name, (before, after) in self.settings.items():
            is_long = isinstance(before, dict) or isinstance(after, dict)
            yield name, "edited" if is_long else f"{before or 'none'} → {after or 'none'}"

    def to_json(self) -> dict[str, Any]:
        return {
            "cases": self.cases.to_json(),
            "knowledge": self.knowledge.to_json(),
            "rubric": self.rubric.to_json(),
            "judge": _pair_json(self.judge),
            "agent": _pair_json(self.agent),
            "settings": {name: _pair_json(pair) for name, pair in self.settings.items()},
            "agent_settings": {name: _pair_json(pair) for name, pair in self.agent_settings.items()},
        }


@dataclass(frozen=True, slots=True)
class GradeFlip:
    """A grade that changed although the reply did not, so the agent is not the cause."""

    case: str
    grade: str
    before: str
    after: str
    cause: Cause
    """`inputs` are the knowledge documents and the date; `check` is the check's own code."""

    def to_json(self) -> dict[str, Any]:
        return {"case": self.case, "grade": self.grade, "a": self.before, "b": self.after, "cause": self.cause}


@dataclass(frozen=True, slots=True)
class CasePair:
    """One case's results in both runs. Every grade in them is a pass or a fail."""

    case: str
    a: list[Result]
    b: list[Result]


@dataclass(slots=True)
class Pairing:
    pairs: list[CasePair] = field(default_factory=list)
    flips: list[GradeFlip] = field(default_factory=list)
    unmeasured: list[str] = field(default_factory=list)
    """Cases that are stale, or have no reply, in one of the runs."""
    lost: list[str] = field(default_factory=list)
    """Those of them that A answered, and that have no reply in B although they are not stale."""
    undecided: dict[str, list[str]] = field(default_factory=dict)
    """By case: grades that one of the runs skipped, failed to give, or abstained on."""
    grades_left_out: dict[str, str] = field(default_factory=dict)
    """Checks and dimensions that were not graded alike in both runs, each with the reason."""


def changes_between(a: RunRecord, b: RunRecord) -> Changes:
    before, after = a.manifest, b.manifest
    judges = [manifest.judge.digest if manifest.judge else None for manifest in (before, after)]
    agents = _agent_name(a), _agent_name(b)
    then, now = _settings(a), _settings(b)
    return Changes(
        cases=_case_edits(a.inputs.cases, b.inputs.cases),
        knowledge=_edits(_documents(a), _documents(b)),
        rubric=_edits(before.rubric.dimensions, after.rubric.dimensions) if any(judges) else Edits(),
        judge=(_judge_name(before.judge), _judge_name(after.judge)) if judges[0] != judges[1] else None,
        agent=agents if agents[0] != agents[1] else None,
        settings={name: (then[name], now[name]) for name in then if then[name] != now[name]},
        agent_settings=agent_differences(before.agent, after.agent),
    )


def agent_differences(before: AgentInfo, after: AgentInfo) -> dict[str, tuple[Any, Any]]:
    """Its settings by dotted name, `files`, `reported_models` and `commit`. What a run did not record is left out."""
    then, now = (before.settings, after.settings) if before.settings and after.settings else ({}, {})
    pairs = {name: (then.get(name), now.get(name)) for name in then | now}
    for name in ("files", "reported_models", "commit"):
        if getattr(before, name) and getattr(after, name):
            pairs[name] = getattr(before, name), getattr(after, name)
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def difference(name: str, before: object, after: object) -> str:
    """One of `agent_differences`, in words."""
    if name == "commit":
        return f"{short_commit(str(before))} → {short_commit(str(after))}"
    texts = [
        " ".join(map(str, v)) if isinstance(v, list) else "unset" if v is None else str(v) for v in (before, after)
    ]
    shown = [excerpt(text, 60) for text in texts]
    return "edited" if name == "files" or shown[0] == shown[1] else " → ".join(shown)


def pair_up(a: RunRecord, b: RunRecord, changes: Changes) -> Pairing:
    before, after = (by_case(without_drafts(run, run.results())) for run in (a, b))
    edited, pairing = set(changes.cases.edited), Pairing(grades_left_out=_unlike_grades(a, b, changes))
    for case in (case for case in after if case in before and case not in edited):
        pair = CasePair(case, _answered(before[case]), _answered(after[case]))
        if not (pair.a and pair.b):
            pairing.unmeasured.append(case)
            if pair.a and not _is_stale(after[case]):
                pairing.lost.append(case)
            continue
        pair = _without_unlike(pair, pairing)
        pairing.pairs.append(_without_flips(pair, a, b, pairing.flips))
    return pairing


def _edits(before: Mapping[str, object], after: Mapping[str, object]) -> Edits:
    return Edits(
        added=[name for name in after if name not in before],
        removed=[name for name in before if name not in after],
        edited=[name for name in after if name in before and before[name] != after[name]],
    )


def _case_edits(before: Mapping[str, Case], after: Mapping[str, Case]) -> Edits:
    """A new tag or note is not an edit."""
    edits = _edits(before, after)
    edited = [case for case in edits.edited if before[case].content_digest() != after[case].content_digest()]
    return Edits(edits.added, edits.removed, edited)


def _documents(record: RunRecord) -> dict[str, str]:
    return {name: document.digest for name, document in (record.inputs.knowledge or {}).items()}


def _settings(record: RunRecord) -> dict[str, Any]:
    written = {name: record.inputs.settings.get(name, default) for name, default in _SETTINGS.items()}
    written["policy"] = {name: policy.digest for name, policy in record.inputs.policies.items()} or None
    return written | {"repeats": record.manifest.repeats, "votes": record.manifest.votes}


def _judge_name(judge: JudgeInfo | None) -> str:
    return judge.model if judge else "none"


def _agent_name(record: RunRecord) -> str:
    agent = record.manifest.agent
    function = (agent.settings or record.inputs.settings["agent"]).get("python") if agent.kind == "python" else None
    return " ".join(filter(None, (agent.kind, function, agent.model and f"({agent.model})")))


def _pair_json(pair: tuple[Any, Any] | None) -> dict[str, Any] | None:
    return {"a": pair[0], "b": pair[1]} if pair else None


def _unlike_grades(a: RunRecord, b: RunRecord, changes: Changes) -> dict[str, str]:
    reasons = {"evidence": "retrieval_k changed"} if "retrieval_k" in changes.settings else {}
    judges = [judge for judge in (a.manifest.judge, b.manifest.judge) if judge]
    if changes.judge:
        grades = (grade for run in (a, b) for result in run.graded.values() for grade in result.grades.values())
        why = "the judge changed" if len(judges) > 1 else "only one of the runs was judged"
        return reasons | {grade.base_name: why for grade in grades if grade.layer == "judge"}
    reasons |= {name: "calibration has stopped the judge on it" for judge in judges for name in judge.stopped}
    for how, names in changes.rubric.to_json().items():
        reasons |= dict.fromkeys(names, f"it was {how} in the rubric")
    return reasons


def _answered(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if not is_unanswered(result)]


def _is_stale(results: Iterable[Result]) -> bool:
    return any(grade.status == "stale" for result in results for grade in result.grades.values())


def _without_unlike(pair: CasePair, pairing: Pairing) -> CasePair:
    """A grade that can't be used on one side is dropped from both."""
    grades = [grade for result in (*pair.a, *pair.b) for grade in result.grades.values()]
    left_out = pairing.grades_left_out
    unlike = {grade.name for grade in grades if grade.base_name in left_out} if left_out else set()
    undecided = {grade.name for grade in grades if grade.status not in ("pass", "fail")} - unlike
    if undecided:
        pairing.undecided[pair.case] = sorted(undecided)
    if not (dropped := unlike | undecided):
        return pair
    a, b = (
        [replace(r, grades={name: g for name, g in r.grades.items() if name not in dropped}) for r in results]
        for results in (pair.a, pair.b)
    )
    return CasePair(pair.case, a, b)


def _without_flips(pair: CasePair, a: RunRecord, b: RunRecord, flips: list[GradeFlip]) -> CasePair:
    """Where both runs graded the same reply differently, the first run's grade stands for both."""
    for name in _disputed((*pair.a, *pair.b)):
        seen: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (record, results) in enumerate(((a, pair.a), (b, pair.b))):
            for index, result in enumerate(results):
                if name in result.grades:
                    seen[_replies(record, result, result.grades[name].turn)][side].append(index)
        for in_a, in_b in seen.values():
            before, after = [pair.a[i].grades[name] for i in in_a], [pair.b[i].grades[name] for i in in_b]
            if differing := next(((x, y) for x in before for y in after if x.status != y.status), None):
                flips.append(_flip(pair.case, *differing))
                pair = CasePair(pair.case, _regraded(pair.a, in_a, before[0]), _regraded(pair.b, in_b, before[0]))
    return pair


def _disputed(results: Sequence[Result]) -> list[str]:
    """The grades that both pass and fail. An agent's speed and cost are its own, whatever it says."""
    failed = {name for result in results for name, grade in result.grades.items() if grade.status == "fail"}
    if not failed:
        return []
    grades = (grade for result in results for grade in result.grades.values() if grade.status == "pass")
    passed = {grade.name for grade in grades if grade.layer == "judge" or grade.base_name not in _METERED}
    return sorted(failed & passed)


def _replies(record: RunRecord, result: Result, last_turn: int | None) -> tuple[object, ...]:
    exchanges = record.conversations[result.case, result.repeat].exchanges[:last_turn]
    return tuple((turn.message, digest(turn.reply.model_dump(mode="json", exclude=_NOT_CONTENT))) for turn in exchanges)


def _regraded(results: Sequence[Result], indexes: Sequence[int], grade: Grade) -> list[Result]:
    return [
        replace(result, grades=result.grades | {grade.name: grade}) if index in indexes else result
        for index, result in enumerate(results)
    ]


def _flip(case: str, before: Grade, after: Grade) -> GradeFlip:
    cause: Cause = "check" if before.base_name == "python" else "inputs"
    if before.layer == "judge" and before.subject == after.subject:
        cause = "judge"
    return GradeFlip(case, before.name, before.status, after.status, cause)
