"""Every figure of a benchmark. `judge bench run` and `judge bench verify` both come through here."""

from collections.abc import Collection, Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any

from judge.bench.outcomes import REVIEWERS, Review
from judge.bench.packets import coverage
from judge.bench.phases import stages_of
from judge.bench.protocol import ACCEPTANCE, NO_SEVERE_EVENT
from judge.bench.publication import Blocker, PublicationGate, configuration_sheet, limitations
from judge.bench.ranking import rank, winner_of
from judge.bench.records import Dataset, LogEntry
from judge.core.digests import digest
from judge.core.estimate import estimate_json
from judge.stats.agreement import nominal_alpha
from judge.stats.intervals import wilson

# The last digits of a float differ between machines, and a package must verify on any.
_PLACES = 6


class Results:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.stages = stages_of(dataset)
        self.rows = [row for stage in self.stages for row in stage.rows]
        asked = {seen.case for seen in dataset.observations if seen.phase == "offline" and not seen.replaced_run}
        self.coverage = coverage([case for case in dataset.cases if case.id in asked])
        self.limitations = limitations(dataset, self.stages, self.coverage)

    @cached_property
    def signed_digest(self) -> str:
        """What a sign-off vouches for. Each conversation's outcome is in it, since the paired tests rest on those."""
        signed = [self.dataset.frozen.digest(), self.limitations]
        outcomes = [[*row.seen.identity, row.outcome] for row in self.rows]
        return digest(signed if self.dataset.is_format_1 else [*signed, self._figures, outcomes])

    @cached_property
    def _figures(self) -> dict[str, Any]:
        severe = [
            row.place | asdict(event) | {"replaced_run": row.seen.replaced_run or None}
            for row in self.rows
            for event in row.events
        ]
        systems = {name: self._system(name) for name in self.dataset.frozen.protocol.systems}
        return dict(
            _rounded({"severe": severe, "systems": systems, "coverage": self.coverage, "review": self._review()})
        )

    @property
    def sign_off(self) -> LogEntry | None:
        signed = [entry for entry in self.dataset.entries("signed_off") if entry.digest == self.signed_digest]
        return signed[-1] if signed else None

    @cached_property
    def blockers(self) -> list[Blocker]:
        return PublicationGate(self.dataset, self.stages).blockers(self.sign_off is not None, len(self.limitations))

    def to_json(self) -> dict[str, Any]:
        frozen, sign_off = self.dataset.frozen, self.sign_off
        protocol = frozen.protocol
        ranking, comparisons = (None, None) if self.blockers else rank(self.stages, self.dataset)
        winner, why_none = winner_of(ranking)
        cleared = any(entry["rank"] and entry["gates"] == "pass" for entry in ranking or ())
        results = {
            "format": 1,
            "protocol": {"name": protocol.name, "version": protocol.version, "digest": frozen.digest()},
            "decision": "incomplete" if ranking is None else "pass" if cleared else "fail",
            **({} if self.dataset.is_format_1 else {"winner": winner, "no_winner_because": why_none}),
            "ranking": ranking,
            "comparisons": comparisons,
            "blockers": list(map(asdict, self.blockers)),
            **self._figures,
            "limitations": self.limitations,
            "sign_off": sign_off and {"by": sign_off.by, "at": sign_off.at.isoformat()},
            "conflicts_of_interest": protocol.conflicts_of_interest,
        }
        return dict(_rounded(results))

    def conflicts(self) -> Iterator[dict[str, Any]]:
        """Where reviewers differed from each other or an adjudicator, or accepted what a check had failed."""
        for row in filter(lambda row: row.is_due, self.rows):
            for name, human in row.review.labels.items():
                first = row.review.first[name]
                if first.is_disputed or human.is_disputed or human.adjudication:
                    ruling = (human.adjudication or human.reviews[0]).value if not human.needs_adjudication else "open"
                    views = " / ".join(str(review.value) for review in (first if first.is_disputed else human).reviews)
                    yield row.place | {"about": name, "views": views, "settled_as": ruling}
            if row.outcome == "accepted" and row.seen.checks_passed is False:
                yield row.place | {"about": "checks", "views": "checks fail / reviewers pass", "settled_as": "pass"}

    def _system(self, name: str) -> dict[str, Any]:
        system = self.dataset.frozen.protocol.systems[name]
        phases = {stage.phase: stage.to_json() for stage in self.stages if stage.system == name}
        return {"human": system.human, "configuration": configuration_sheet(system), "phases": phases}

    def _review(self) -> dict[str, Any]:
        due = {row.seen.digest: row.review for row in self.rows if row.is_due}
        unresolved = [
            row.place | {"dimension": name}
            for row in self.rows
            if row.is_due and row.review.is_done
            for name in (*ACCEPTANCE, NO_SEVERE_EVENT)
            if row.review.verdicts.get(name, True) is None
        ]
        given = [label for review in due.values() for human in review.labels.values() for label in human.labels]
        cited = wilson(sum(bool(label.reason) for label in given), len(given))
        return {
            "due": len(due),
            "done": sum(review.is_done for review in due.values()),
            "reviewers": len({label.rater for label in self.dataset.labels}),
            "triaged": sum(row.seen.always_reviewed == "triaged" for row in self.rows),
            "dimensions": {name: _agreement(name, due.values()) for name in self.dataset.rubric.dimensions},
            "unresolved": unresolved,
            **({} if self.dataset.is_format_1 else {"cited": estimate_json(cited)}),
        }


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, _PLACES) if abs(value) >= 0.001 else float(f"{value:.3g}") + 0.0
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return [_rounded(item) for item in value] if isinstance(value, list | tuple) else value


def _agreement(name: str, reviews: Collection[Review]) -> dict[str, Any]:
    """Of the first labels, on the replies that two or more people scored. No correction can raise it."""
    scored = [one for one in reviews if name in one.first and len(one.first[name].reviews) >= REVIEWERS]
    first, latest = [one.first[name] for one in scored], [one.labels[name] for one in scored]
    return {
        "agreement": estimate_json(wilson(sum(not label.is_disputed for label in first), len(first))),
        "alpha": nominal_alpha([label.votes for label in first]),
        "adjudicated": sum(label.is_disputed and not label.needs_adjudication for label in latest),
    }
