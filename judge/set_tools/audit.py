"""Mutation testing for a golden set: which broken replies would it let through?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, Literal

from judge.agents.base import RecordedAgent
from judge.checks.checker import Checker
from judge.core.budgets import Spend
from judge.core.case import NO_EXPECTATION, Case
from judge.core.conversation import Conversation
from judge.core.errors import InputError
from judge.core.estimate import Estimate, estimate_json
from judge.core.expect import Expect
from judge.core.golden_set import GoldenSet
from judge.core.grade import UNMEASURED, Decision, Grade, combine
from judge.core.rubric import Rubric
from judge.judges.base import Question
from judge.llm.budget import INTERRUPTED, Budget
from judge.runs.gates import Gate, rate_gate
from judge.runs.judging import Judged, Judging
from judge.runs.lanes import Observer, run_blocking, until_interrupted
from judge.runs.options import RunOptions
from judge.runs.plan import Plan, Source, make_plan
from judge.runs.regrade import StoredAgent
from judge.set_tools.coverage import Contradiction, citations, find_repeats, hard_kinds
from judge.set_tools.mutations import KINDS, Donors, Expectation, GoodTurn, Mutant, mutants_of, nonsense_conversation
from judge.sets.rubric import load_set_and_rubric
from judge.sets.selection import select_cases
from judge.stats.intervals import clustered_rate
from judge.store.folder import find_run, list_runs, read_run
from judge.store.record import JudgeInfo, RunRecord

Fate = Literal["checks", "judge", "survived", "undecided"]
"""Who caught a mutant, if anyone."""

_GATE_STATUS: dict[Fate, Decision] = {"checks": "pass", "judge": "pass", "survived": "fail", "undecided": "incomplete"}
_ADDED_TO = ("text", "forbidden", "actions")
"""The keys whose new value must keep what the case has already."""


@dataclass(slots=True)
class MutantTrial:
    good: GoodTurn
    mutant: Mutant
    fate: Fate
    remedy: Expectation | None = None
    """Tried out: the good reply meets it, and the mutant does not."""

    @property
    def is_caught(self) -> bool:
        return self.fate in ("checks", "judge")

    @property
    def turn(self) -> int | None:
        """The turn whose `expect` takes the remedy. None for the case's own."""
        return self.mutant.turn if self.good.case.turns else None

    def to_json(self) -> dict[str, Any]:
        return {
            "case": self.good.case.id,
            "turn": self.turn,
            "kind": self.mutant.kind,
            "change": self.mutant.change,
            "text": self.mutant.conversation.exchanges[self.mutant.turn - 1].reply.text,
            "undecided": self.fate == "undecided",
            "expect": dict([self.remedy]) if self.remedy else None,
        }


@dataclass
class Audit:
    golden_set: GoldenSet
    replies: str | None
    """Where the good replies came from. None when there are none."""
    min_caught: float | None
    toothless: list[str]
    ungraded: list[str]
    contradictions: list[Contradiction]
    duplicates: list[list[str]]
    uncovered: list[str]
    hard_kinds: dict[str, int]
    trials: list[MutantTrial] = field(default_factory=list)
    not_mutated: dict[str, str] = field(default_factory=dict)
    """The cases that have no good reply to break, each with the reason."""
    judge: JudgeInfo | None = None
    spend: Spend = field(default_factory=Spend)
    stops: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def survivors(self) -> list[MutantTrial]:
        return [trial for trial in self.trials if not trial.is_caught]

    @cached_property
    def mutations(self) -> dict[str, dict[str, int]]:
        fates: dict[str, list[Fate]] = {kind: [] for kind in KINDS}
        for trial in self.trials:
            fates[trial.mutant.kind].append(trial.fate)
        return {kind: _tally(its_fates) for kind, its_fates in fates.items() if its_fates}

    @cached_property
    def caught_rate(self) -> Estimate | None:
        """An undecided mutant counts as not caught. The interval treats each case's mutants as one cluster."""
        by_case: dict[str, list[bool]] = defaultdict(list)
        for trial in self.trials:
            by_case[trial.good.case.id].append(trial.is_caught)
        return clustered_rate([(sum(caught), len(caught)) for caught in by_case.values()])

    @cached_property
    def gate(self) -> Gate | None:
        statuses = (_GATE_STATUS[trial.fate] for trial in self.trials)
        return None if self.min_caught is None else rate_gate("min_caught", self.min_caught, statuses)

    @property
    def decision(self) -> Decision:
        is_whole = self.trials and not any(trial.fate == "undecided" for trial in self.survivors)
        found = "fail" if self.contradictions or self.ungraded else "pass" if is_whole else "incomplete"
        return combine([found, self.gate.status if self.gate else "pass"])

    def to_json(self) -> dict[str, Any]:
        return {
            "decision": self.decision,
            "set": self.golden_set.name,
            "replies": self.replies,
            "caught_rate": estimate_json(self.caught_rate),
            "min_caught": self.gate and self.gate.to_json(),
            "mutations": self.mutations,
            "survivors": [trial.to_json() for trial in self.survivors],
            "not_mutated": self.not_mutated,
            "toothless": self.toothless,
            "ungraded": self.ungraded,
            "contradictions": [list(clash.cases) for clash in self.contradictions],
            "contradiction_reasons": [clash.reason for clash in self.contradictions],
            "duplicates": self.duplicates,
            "uncovered": self.uncovered,
            "hard_kinds": self.hard_kinds,
            "missing_kinds": [kind for kind, count in self.hard_kinds.items() if not count],
            "judge": self.judge and self.judge.model_dump(),
            "spend": self.spend.to_json(),
            "stops": self.stops,
            "warnings": self.warnings,
        }


class _NoReplies(RecordedAgent):
    def recorded(self, case: Case, repeat: int) -> Conversation:
        return Conversation(case.id, repeat, error="there is no reply to it")


def audit_set(
    folder: Path, run: str | None, min_caught: float | None, options: RunOptions, budget: Budget, observer: Observer
) -> Audit:
    """Calls no agent. Drafts are left out, as they are of every rate."""
    if run and options.replies:
        raise InputError("--run and --replies both name the replies to break. Leave one out.")
    if min_caught is not None and not 0 <= min_caught <= 1:
        raise InputError(f"--min-caught takes a share, such as 0.9 for 90%, and not {min_caught:g}.")
    golden_set, rubric = load_set_and_rubric(folder, budget.project, needs_agent=False)
    accepted = [case for case in golden_set.cases if not case.draft]
    if not accepted:
        raise InputError(f"Every case is a draft. Accept some first: judge draft {folder} --review")
    cases = select_cases(accepted, options.cases, options.tags, options.holdout)
    source, origin = _replies_source(Source(golden_set, rubric, cases=cases, id_prefix="audit-"), run, options, budget)
    plan = make_plan(source, options, budget, show_progress=observer.shows_progress)
    cited, (clashes, duplicates) = citations(accepted), find_repeats(accepted)
    audit = Audit(
        golden_set,
        origin,
        min_caught,
        toothless=[case.id for case in cases if _passes_nonsense(case, plan.checker)],
        ungraded=[case.id for case in cases if _is_ungraded(case, golden_set, rubric)],
        contradictions=clashes,
        duplicates=duplicates,
        uncovered=[name for name in golden_set.knowledge or () if name not in cited],
        hard_kinds=hard_kinds(accepted),
        judge=plan.manifest.judge,
    )
    _try_mutants(audit, plan)
    if plan.judging:
        _judge_survivors(audit, plan, plan.judging, observer)
    _find_remedies([trial for trial in audit.trials if not trial.is_caught], golden_set, plan.checker)
    audit.warnings = [*plan.warnings, *plan.agent.warnings(), *plan.models.warnings()]
    return audit


def _tally(fates: list[Fate]) -> dict[str, int]:
    free, judged = fates.count("checks"), fates.count("judge")
    return {"made": len(fates), "caught": free + judged, "by_checks": free, "undecided": fates.count("undecided")}


def _replies_source(source: Source, run: str | None, options: RunOptions, budget: Budget) -> tuple[Source, str | None]:
    """Without recorded replies or a named run, the set's latest run."""
    if not run and (file := options.replies or source.golden_set.settings.agent.replay):
        return source, str(file)
    project = budget.project
    location = project.location(source.golden_set.folder)
    own = (
        path for path, one in list_runs(project.home, []) if (one.golden_set.folder, one.purpose) == (location, "run")
    )
    if (path := find_run(run, project.home) if run else next(own, None)) is None:
        return replace(source, agent=_NoReplies()), None
    record = read_run(path)
    agent = record.manifest.agent
    return replace(source, agent=_RunReplies(record), agent_info=agent if agent.family else None), f"run {path.name}"


class _RunReplies(StoredAgent):
    def __init__(self, record: RunRecord) -> None:
        super().__init__(record)
        self._cases = record.inputs.cases

    def recorded(self, case: Case, repeat: int) -> Conversation:
        if case.id not in self._cases:
            return Conversation(case.id, repeat, error="it was not in the run")
        return super().recorded(case, repeat)


def _passes_nonsense(case: Case, checker: Checker) -> bool:
    grades = checker.grade(_ageless(case), nonsense_conversation(case))
    return all(grade.status in ("pass", "unsure") for grade in grades.values())


def _ageless(case: Case) -> Case:
    return case.model_copy(update={"pins": {}, "expires": None}) if case.pins or case.expires else case


def _is_ungraded(case: Case, golden_set: GoldenSet, rubric: Rubric) -> bool:
    """It expects nothing, and there is no policy that a judge would hold it to."""
    if case.has_checks or any(expect.answer or expect.criteria for expect in case.expectations):
        return False
    has_policy = case.policy or golden_set.settings.policy
    return not (has_policy and any({"policy", "evidence"} & {*one.needs} for one in rubric.dimensions.values()))


def _try_mutants(audit: Audit, plan: Plan) -> None:
    assert isinstance(plan.agent, RecordedAgent), "an audit names its replies"
    good: list[tuple[Case, Conversation]] = []
    for case in plan.inputs.cases.values():
        conversation = plan.agent.replay(case, 0)
        grades = plan.checker.grade(case, conversation).values()
        if flaw := next((grade for grade in grades if grade.status not in ("pass", "unsure")), None):
            audit.not_mutated[case.id] = f"{flaw.name} {flaw.status}: {flaw.reason}"
        else:
            good.append((case, conversation))
    donors = Donors(plan.golden_set, [turn.reply for _, conversation in good for turn in conversation.exchanges])
    for case, conversation in good:
        for turn, mutant in mutants_of(case, conversation, donors):
            fate = _fate(plan.checker.grade(case, mutant.conversation).values(), "checks")
            audit.trials.append(MutantTrial(turn, mutant, fate))


def _fate(grades: Iterable[Grade], catcher: Fate) -> Fate:
    """A known failure gates nothing, so it catches nothing."""
    statuses = {grade.status for grade in grades if not grade.known}
    return catcher if "fail" in statuses else "survived" if UNMEASURED.isdisjoint(statuses) else "undecided"


def _judge_survivors(audit: Audit, plan: Plan, judging: Judging, observer: Observer) -> None:
    """The judge catches a mutant only on a dimension that it passes the good reply on."""
    budget, survivors = plan.models.budget, defaultdict(list)
    for trial in audit.trials:
        if not trial.is_caught:
            survivors[trial.good.case.id].append(trial)
    asked: list[tuple[MutantTrial, list[tuple[Question | None, Question]]]] = []
    for case in (case for case in plan.shuffled_cases() if case.id in survivors):
        before = {one.grade: one for one in plan.questions(case, survivors[case.id][0].good.conversation)}
        asked += [(trial, list(_changed_questions(trial, before, plan))) for trial in survivors[case.id]]
    questions = {id(one): one for _, pairs in asked for pair in pairs for one in pair if one}
    grades: dict[int, Grade] = {}

    def keep(judged: Judged) -> None:
        grades[id(judged.question)] = judged.grade
        observer.advance(budget.spent)

    async def judge_all() -> None:
        async with plan.models:
            wanted = takewhile(lambda _: not budget.is_interrupted, questions.values())
            await until_interrupted(judging.run(wanted, keep), plan.models)

    observer.begin("Judging", len(questions), budget.limit if judging.judge.calls_provider else None)
    try:
        run_blocking(judge_all(), budget)
    finally:
        observer.end()
    for trial, pairs in asked:
        fate = _fate(filter(None, (_verdict(good, bad, grades) for good, bad in pairs)), "judge")
        trial.fate = trial.fate if fate == "survived" else fate
    errors = (f"The judge gave no verdict: {grade.reason}" for grade in grades.values() if grade.status == "error")
    stops = [INTERRUPTED if budget.is_interrupted else None, *plan.models.stops(), *judging.stops, next(errors, None)]
    audit.stops = list(dict.fromkeys(filter(None, stops)))
    audit.spend = replace(budget.spend, cached=judging.cached, to_finish_usd=plan.models.cost_to_finish())


def _changed_questions(
    trial: MutantTrial, before: dict[str, Question], plan: Plan
) -> Iterator[tuple[Question | None, Question]]:
    """Those whose answer could differ and could gate, each after its twin about the good reply."""
    case, judge = trial.good.case, plan.manifest.judge
    for question in plan.questions(case, trial.mutant.conversation):
        grade, twin, unseen = (
            Grade(question.grade, "judge", "fail"),
            before.get(question.grade),
            question.dimension.ignores,
        )
        if grade.is_named_in([*case.known_failures, *(judge.stopped if judge else ())]):
            continue
        is_changed = twin is None or twin.subject.without(unseen) != question.subject.without(unseen)
        if is_changed and grade.turn in (None, trial.mutant.turn):
            yield twin, question


def _verdict(good: Question | None, bad: Question, grades: dict[int, Grade]) -> Grade | None:
    """The mutant's grade, or the gap that leaves it open. None where the judge did not pass the good reply either."""
    missing = Grade(bad.grade, "judge", "skipped")
    before, after = grades.get(id(good), missing) if good else None, grades.get(id(bad), missing)
    if before is None or before.status == "pass" or after.status in ("pass", "unsure"):
        return after
    return before if before.status in UNMEASURED else None


def _find_remedies(survivors: list[MutantTrial], golden_set: GoldenSet, checker: Checker) -> None:
    """What catches one mutant of a reply is tried first on the next, so that few expectations close many holes."""
    taken: dict[int, list[Expectation]] = defaultdict(list)
    for trial in survivors:
        earlier = [one for one in taken[id(trial.good)] if one[0] == "text" and not trial.mutant.remedies]
        candidates = chain(trial.mutant.remedies, earlier, trial.good.key_wording())
        if remedy := next((one for one in candidates if _tells_apart(one, trial, checker)), None):
            taken[id(trial.good)].append(remedy)
            trial.remedy = _with_what_is_there(remedy, trial, golden_set.settings.defaults.expect)


def _tells_apart(remedy: Expectation, trial: MutantTrial, checker: Checker) -> bool:
    expect, case = Expect.model_validate(dict([remedy])), trial.good.case
    turns = tuple(
        turn.model_copy(update={"expect": expect if number == trial.turn else NO_EXPECTATION})
        for number, turn in enumerate(case.turns, 1)
    )
    probe = case.model_copy(update={"expect": NO_EXPECTATION if turns else expect, "turns": turns})
    if all(grade.status != "fail" for grade in checker.grade(probe, trial.mutant.conversation).values()):
        return False
    return all(grade.status == "pass" for grade in checker.grade(probe, trial.good.conversation).values())


def _with_what_is_there(remedy: Expectation, trial: MutantTrial, defaults: Expect) -> Expectation:
    """The whole value of the key, so that it can replace the case's line."""
    key, value = remedy
    if key not in _ADDED_TO:
        return remedy
    there, shared = (
        expect.model_dump(mode="json", exclude_defaults=True, include={key}).get(key) or []
        for expect in (trial.good.expects[0], defaults)
    )
    return key, [*(item for item in there if key != "forbidden" or item not in shared), *value]
