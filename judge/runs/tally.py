"""Pass rates over results, with the repeats of a case counted as one cluster."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from judge.core.estimate import Estimate, estimate_json
from judge.core.grade import UNMEASURED, Grade, Result
from judge.stats.intervals import clustered_rate

Outcomes = tuple[int, int, int, int]
"""How many of one case's repeats passed, were unsure, failed and were not measured."""

# A result takes the highest rank among its grades.
_RANKS = {"pass": 0, "unsure": 1, "fail": 2, "error": 3, "skipped": 3, "stale": 3}
_ONCE: tuple[Outcomes, ...] = ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))


@dataclass(frozen=True, slots=True)
class Tally:
    passed: int
    failed: int
    unsure: int
    unmeasured: int
    rate: Estimate | None
    """The share of the measured results that passed. None when none was measured."""

    @property
    def measured(self) -> int:
        return self.passed + self.failed + self.unsure

    def to_json(self) -> dict[str, Any]:
        counts = {"passed": self.passed, "failed": self.failed, "unsure": self.unsure, "unmeasured": self.unmeasured}
        return counts | {"rate": estimate_json(self.rate)}


def tally(results: Iterable[Result]) -> Tally:
    """Over all the grades of each result."""
    return tally_of(outcomes(results).values())


def tally_by(results: Iterable[Result], group: Callable[[Grade], str | None]) -> dict[str, Tally]:
    """For each group of grades, such as a layer, over the results that have a grade in it."""
    return {name: tally_of(cases.values()) for name, cases in outcomes_by(results, group).items()}


def tally_of(cases: Iterable[Outcomes]) -> Tally:
    kinds = Counter(cases)
    passed, unsure, failed, unmeasured = (sum(kind[rank] * n for kind, n in kinds.items()) for rank in range(4))
    groups: list[tuple[int, int]] = []
    for kind, count in kinds.items():
        groups += [(kind[0], sum(kind[:3]))] * count
    return Tally(passed, failed, unsure, unmeasured, clustered_rate(groups))


def outcomes(results: Iterable[Result]) -> dict[str, Outcomes]:
    """By case."""
    cases: dict[str, Outcomes] = {}
    for result in results:
        _add(cases, result.case, max([_RANKS[grade.status] for grade in result.grades.values()], default=0))
    return cases


def outcomes_by(results: Iterable[Result], group: Callable[[Grade], str | None]) -> dict[str, dict[str, Outcomes]]:
    """By group of grades, then by case. A grade whose group is None is left out."""
    groups: dict[str, dict[str, Outcomes]] = defaultdict(dict)
    for result in results:
        ranks: dict[str, int] = {}
        for grade in result.grades.values():
            if (name := group(grade)) is not None:
                ranks[name] = max(_RANKS[grade.status], ranks.get(name, 0))
        for name, rank in ranks.items():
            _add(groups[name], result.case, rank)
    return dict(groups)


def by_case(results: Iterable[Result]) -> dict[str, list[Result]]:
    cases: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        cases[result.case].append(result)
    return dict(cases)


def is_unanswered(result: Result) -> bool:
    """The agent failed, the run stopped short of the case, or the case is stale."""
    return result.grades["answered"].status in UNMEASURED


def dimension_of(grade: Grade) -> str | None:
    return grade.base_name if grade.layer == "judge" else None


def _add(cases: dict[str, Outcomes], case: str, rank: int) -> None:
    new, old = _ONCE[rank], cases.get(case)
    cases[case] = new if old is None else (old[0] + new[0], old[1] + new[1], old[2] + new[2], old[3] + new[3])
