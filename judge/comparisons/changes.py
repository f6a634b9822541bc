"""What differs between two runs, other than their results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from judge.core.case import Case
from judge.core.display import some_of
from judge.store.manifest import JudgeInfo
from judge.store.record import RunRecord

_SETTINGS: dict[str, Any] = {"as_of": None, "retrieval_k": 5, "tools": {}, "customer": None}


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

    def lines(self) -> Iterator[tuple[str, str]]:
        """A label and a phrase for each kind of change."""
        for label, edits in (("Cases", self.cases), ("Knowledge", self.knowledge), ("Rubric", self.rubric)):
            if phrase := edits.describe():
                yield label, phrase
        for label, pair in (("Judge", self.judge), ("Agent", self.agent)):
            if pair:
                yield label, " → ".join(pair) if pair[0] != pair[1] else f"{pair[0]}, with other settings"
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
        }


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
    )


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
    function = record.inputs.settings["agent"].get("python") if agent.kind == "python" else None
    return " ".join(filter(None, (agent.kind, function, agent.model and f"({agent.model})")))


def _pair_json(pair: tuple[Any, Any] | None) -> dict[str, Any] | None:
    return {"a": pair[0], "b": pair[1]} if pair else None
