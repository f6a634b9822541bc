"""A run's figures: pass rates, by tag too, retrieval, latency and how much agent and judge waver."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, Literal

from judge.checks.knowledge import retrieval_scores
from judge.core.case import Case
from judge.core.estimate import Estimate, estimate_json
from judge.core.golden_set import LATENCY_METRICS, RETRIEVAL_METRICS
from judge.core.grade import UNMEASURED, Grade, Result
from judge.core.rubric import Rubric
from judge.stats.intervals import bounded_mean, clustered_quantile, clustered_rate, pass_power, wilson
from judge.store.record import RunRecord

Outcomes = tuple[int, int, int, int]
"""How many of one case's repeats passed, were unsure, failed and were not measured."""
# A result takes the highest rank among its grades.
_RANKS = {"pass": 0, "unsure": 1, "fail": 2, "error": 3, "skipped": 3, "stale": 3}
_ONCE: tuple[Outcomes, ...] = ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))
Metrics = dict[str, Estimate | None]
LAYERS = ("retrieval", "check", "judge")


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
        return asdict(self) | {"rate": estimate_json(self.rate)}


@dataclass(frozen=True, slots=True)
class TagGroup:
    """The cases that have one value of a tag."""

    cases: int
    overall: Tally
    layers: dict[str, Tally]
    dimensions: dict[str, Tally]

    def to_json(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            **self.overall.to_json(),
            "layers": {name: tally.to_json() for name, tally in self.layers.items()},
            "dimensions": {name: tally.to_json() for name, tally in self.dimensions.items()},
        }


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
        return asdict(self) | {"grades": list(self.grades)}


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
            if (name := group(grade)) is not None and (rank := _RANKS[grade.status]) > ranks.get(name, -1):
                ranks[name] = rank
        for name, rank in ranks.items():
            _add(groups[name], result.case, rank)
    return dict(groups)


def without_drafts(record: RunRecord, results: Iterable[Result]) -> list[Result]:
    """The results that count, in every gate, rate, baseline and comparison."""
    cases = record.inputs.cases
    return [result for result in results if not cases[result.case].draft]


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


def measure(record: RunRecord, results: Sequence[Result]) -> Metrics:
    """`results` are the record's, or a part of them. What was not measured is None."""
    return pass_metrics(record, results) | retrieval_metrics(record, results) | latency_metrics(record, results)


def pass_metrics(record: RunRecord, results: Iterable[Result]) -> Metrics:
    cases = outcomes(results).values()
    counts = [(passed, passed + unsure + failed) for passed, unsure, failed, _ in cases]
    powers = {
        f"pass^{k}": bounded_mean([pass_power(passes, trials, k) for passes, trials in counts if trials >= k])
        for k in range(1, record.manifest.repeats + 1)
    }
    coverage = clustered_rate([(sum(case) - case[3], sum(case)) for case in cases])
    return {"pass_rate": tally_of(cases).rate, "coverage": coverage, **powers}


def retrieval_metrics(record: RunRecord, results: Iterable[Result]) -> Metrics:
    by_case: dict[str, list[dict[str, float]]] = defaultdict(list)
    for result in results:
        if any(g.layer == "retrieval" and g.status not in UNMEASURED for g in result.grades.values()):
            conversation = record.conversations[result.case, result.repeat]
            if scores := retrieval_scores(record.inputs.cases[result.case], conversation):
                by_case[result.case].append(scores)
    means = [repeats[0] if len(repeats) == 1 else _mean_scores(repeats) for repeats in by_case.values()]
    return {name: bounded_mean([scores[name] for scores in means]) for name in RETRIEVAL_METRICS}


def latency_metrics(record: RunRecord, results: Sequence[Result]) -> Metrics:
    timed = {clock: timings(record, results, clock) for clock in dict(LATENCY_METRICS.values())}
    return {name: clustered_quantile(timed[clock].values(), q) for name, (clock, q) in LATENCY_METRICS.items()}


def timings(record: RunRecord, results: Iterable[Result], clock: str) -> dict[str, list[float]]:
    """By case, each turn's `latency_ms` or `first_text_ms`."""
    by_case: dict[str, list[float]] = defaultdict(list)
    for result in results:
        conversation = record.conversations.get((result.case, result.repeat))
        for turn in conversation.exchanges if conversation else ():
            if (value := getattr(turn, clock)) is not None:
                by_case[result.case].append(value)
    return dict(by_case)


def tag_breakdowns(cases: Iterable[Case], results: Sequence[Result]) -> dict[str, dict[str, TagGroup]]:
    """By the tag's name, then its value, both sorted."""
    members: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case in cases:
        for tag in case.tags.items():
            members[tag].append(case.id)
    if not members:
        return {}
    overall, found = outcomes(results), outcomes_by(results, lambda grade: grade.layer)
    layers = {layer: found[layer] for layer in LAYERS if layer in found}
    dimensions = outcomes_by(results, dimension_of) if "judge" in layers else {}
    breakdowns: dict[str, dict[str, TagGroup]] = defaultdict(dict)
    for (name, value), ids in sorted(members.items()):
        whole = tally_of(map(overall.__getitem__, ids))
        breakdowns[name][value] = TagGroup(len(ids), whole, _tallies(layers, ids), _tallies(dimensions, ids))
    return dict(breakdowns)


def judges_agreement(record: RunRecord, earlier: RunRecord) -> dict[str, Any] | None:
    """How often two judges gave the same grade for the same reply and dimension. None unless there are two."""
    now, then = record.manifest, earlier.manifest
    if not (now.judge and then.judge) or now.judge.digest == then.judge.digest:
        return None
    alike: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for key in record.graded.keys() & earlier.graded.keys():
        for grade in record.graded[key].grades.values():
            other, name = earlier.graded[key].grades.get(grade.name), grade.base_name
            is_same_question = name in now.rubric.dimensions and now.rubric.dimensions[
                name
            ] == then.rubric.dimensions.get(name)
            if (
                other
                and is_same_question
                and other.subject == grade.subject
                and UNMEASURED.isdisjoint((grade.status, other.status))
            ):
                for group in ("", name):
                    alike[group][key[0]].append(grade.status == other.status)
    rates = {
        name: estimate_json(clustered_rate([(sum(same), len(same)) for _, same in sorted(cases.items())]))
        for name, cases in sorted(alike.items())
    }
    overall = rates.pop("", None)
    other_judge = {"run": then.id, "model": then.judge.model, "calls": then.judge.calls}
    return other_judge | {"overall": overall, "dimensions": rates} if overall else None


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


def _add(cases: dict[str, Outcomes], case: str, rank: int) -> None:
    new, old = _ONCE[rank], cases.get(case)
    cases[case] = new if old is None else (old[0] + new[0], old[1] + new[1], old[2] + new[2], old[3] + new[3])


def _mean_scores(repeats: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: fmean(scores[name] for scores in repeats) for name in RETRIEVAL_METRICS}


def _tallies(groups: Mapping[str, Mapping[str, Outcomes]], ids: Sequence[str]) -> dict[str, Tally]:
    within = {name: list(filter(None, map(cases.get, ids))) for name, cases in groups.items()}
    return {name: tally_of(cases) for name, cases in within.items() if cases}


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
