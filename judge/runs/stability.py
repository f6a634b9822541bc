"""How much the agent and the judge waver, each measured apart from the other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from judge.core.estimate import Estimate
from judge.core.grade import Grade, Result
from judge.core.rubric import Rubric
from judge.runs.tally import by_case
from judge.stats.intervals import clustered_rate, wilson


@dataclass(frozen=True, slots=True)
class UnstableCase:
    """Some of its repeats passed, and some failed."""

    case: str
    passed: int
    failed: int
    grades: tuple[str, ...]
    """Those that failed."""
    cause: Literal["agent", "judge"]
    """The judge, when whatever it failed it also passed in another repeat."""

    def to_json(self) -> dict[str, Any]:
        counts = {"passed": self.passed, "failed": self.failed}
        return {"case": self.case, **counts, "grades": list(self.grades), "cause": self.cause}


def unstable_cases(results: Iterable[Result]) -> list[UnstableCase]:
    """The least reliable first."""
    found = filter(None, map(_unstable, by_case(results).values()))
    return sorted(found, key=lambda case: case.passed / (case.passed + case.failed))


def agent_flip_rate(results: Iterable[Result], unstable: Iterable[UnstableCase]) -> Estimate | None:
    """Of the cases with two or more decided repeats, the share in which the agent passed some and failed others."""
    repeated = sum(len(_decided(repeats)) > 1 for repeats in by_case(results).values())
    return wilson(sum(case.cause == "agent" for case in unstable), repeated)


def flip_rates(results: Iterable[Result], rubric: Rubric) -> dict[str, Estimate]:
    """By dimension: of the replies that got two or more votes, the share on which the votes disagreed."""
    splits: dict[str, dict[str, dict[object, bool]]] = defaultdict(lambda: defaultdict(dict))
    for result in results:
        for grade in result.grades.values():
            if len(votes := _votes(grade, rubric)) > 1:
                # Repeats that say the same share their cached votes, so those count once.
                splits[grade.base_name][result.case][grade.name, grade.subject] = len(set(votes)) > 1
    rates = {
        name: clustered_rate([(sum(replies.values()), len(replies)) for replies in cases.values()])
        for name, cases in splits.items()
    }
    return {name: rate for name, rate in rates.items() if rate}


def _decided(repeats: Sequence[Result]) -> list[Result]:
    return [result for result in repeats if result.status != "incomplete"]


def _unstable(repeats: Sequence[Result]) -> UnstableCase | None:
    decided = _decided(repeats)
    passed = sum(result.status == "pass" for result in decided)
    if passed in (0, len(decided)):
        return None
    grades = [grade for result in decided for grade in result.grades.values()]
    failed = [grade for grade in grades if grade.status == "fail"]
    accepted = {(grade.name, grade.subject) for grade in grades if grade.subject and grade.status == "pass"}
    is_the_judges = all((grade.name, grade.subject) in accepted for grade in failed)
    names = tuple(dict.fromkeys(grade.name for grade in failed))
    return UnstableCase(decided[0].case, passed, len(decided) - passed, names, "judge" if is_the_judges else "agent")


def _votes(grade: Grade, rubric: Rubric) -> list[str]:
    """The votes that were cast, with scores as the verdicts that they stand for."""
    if not grade.votes:
        return []
    dimension = rubric.dimensions.get(grade.base_name)
    cast = [vote for vote in grade.votes if vote not in ("error", "skipped")]
    if dimension is None:
        return cast
    return [("pass" if int(vote) >= dimension.pass_at else "fail") if vote.isdecimal() else vote for vote in cast]
