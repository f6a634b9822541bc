"""Makes an ordinary job of a set's folder or of cases in code, with whatever a program puts in place of its parts."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from judge.agents.replay import ReplayAgent, read_replies
from judge.api.arguments import Functions, Records, as_data, is_frame, name_of, records, wrong
from judge.checks.checker import Checker
from judge.core.agent_settings import AgentSettings, FunctionSettings, ReplaySettings
from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.errors import InputError, Place, Problem
from judge.core.expect import IN_CODE
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Rubric
from judge.formats.tables import Row, Table, column_name
from judge.llm.budget import Budget
from judge.runs.jobs import Job, set_job
from judge.runs.options import RunOptions
from judge.runs.plan import Source
from judge.sets.case_tables import cases_of_table
from judge.sets.cases import CaseLoader
from judge.sets.consistency import SetChecker
from judge.sets.golden_set import PartialSet, idle_tag_gates, read_draft
from judge.sets.rubric import RubricReader, draft_rubric
from judge.sets.settings import parse_settings

_DEFAULT_NAME = "cases"
_FOLDER = "in-code"
"""Under the project's home. It groups the runs, labels and calibration of a set that has no folder."""


@dataclass(frozen=True, slots=True)
class GivenParts:
    """The arguments of `judge.run` that stand for a part of a set, as they came. None is one that was not given."""

    cases: Any
    agent: Any
    replies: Any
    rubric: Any
    checks: Any
    settings: Any
    model: str | None
    family: str | None

    def names(self) -> list[str]:
        parts = ("cases", "agent", "replies", "rubric", "checks", "model", "family")
        return [name for name in parts if getattr(self, name) is not None]


def code_job(folder: Path | None, given: GivenParts, options: RunOptions, budget: Budget, resume: bool) -> Job:
    """`folder` is None when the cases are given."""
    _refuse_clashes(folder, given, options, resume)
    if folder and not given.names():
        return set_job(folder, options, budget, resume)
    project, functions = budget.project, Functions()
    checks = _checks(given.checks, functions)
    if folder:
        draft = read_draft(folder, needs_agent=given.agent is None and given.replies is None and not options.replies)
    else:
        draft = _draft(given, functions, has_replies=given.replies is not None or options.replies is not None)
    draft.loader.cases[:] = [_with_checks(case, checks) for case in draft.loader.cases]
    reference, rubric = _rubric(given.rubric, project)
    rubric = draft_rubric(draft, project, rubric)
    if draft.problems and not folder:
        raise _in_codes_terms(draft.problems)
    golden_set = _with_agent(draft.finish(), given)
    assert rubric is not None, "a missing rubric is one of the draft's problems"
    golden_set = replace(golden_set, written=golden_set.written | ({"rubric": reference} if reference else {}))
    checker = Checker(golden_set, datetime.now(UTC).date(), functions)
    if not folder:
        name = re.sub(r"[^\w-]+", "-", golden_set.name)[:60]
        golden_set = replace(golden_set, folder=project.home / _FOLDER / name)
    agent = None if given.replies is None else _replay(given, golden_set)
    return Job(Source(golden_set, rubric, agent, checker=checker, in_code=tuple(given.names())), options, budget)


def _refuse_clashes(folder: Path | None, given: GivenParts, options: RunOptions, resume: bool) -> None:
    if given.agent is not None and (given.replies is not None or options.replies):
        raise InputError("Give agent or replies, not both.")
    if folder and given.settings is not None:
        raise InputError("settings is for cases that are given in code. A folder has its own, in set.yaml.")
    if (resume or options.batch) and (names := given.names()):
        raise InputError(
            f"A run with its {' and '.join(names)} given in code can't be resumed, as a batch must be too. Run it "
            "again, which pays for no verdict twice, or judge its stored replies with: judge regrade RUN --budget USD"
        )
    if options.cluster and (given.cases is not None or given.agent is not None):
        raise InputError(
            "A cluster's workers read the set from its folder, so cases or an agent that are given in code can't be "
            "sent there. Leave cluster out, or put them in a set's folder."
        )


def _draft(given: GivenParts, functions: Functions, has_replies: bool) -> PartialSet:
    """Its paths start from the working folder."""
    place, problems = Place("settings"), list[Problem]()
    data = {"name": _DEFAULT_NAME} | as_data(given.settings or {}, place, functions)
    agent = data.get("agent") or {}
    if not isinstance(agent, dict):
        raise wrong('settings["agent"]', agent, "a dict. A function goes in agent=")
    if given.agent is not None or has_replies:
        # These stand in until the real agent is put in, so that the rest of the section is checked as usual.
        data["agent"] = agent | (
            {"replay": IN_CODE} if has_replies else {"python": f"{IN_CODE}:{name_of(given.agent)}"}
        )
    elif not agent:
        raise InputError("Nothing answers these cases. Give agent=FUNCTION, or replies=[...].")
    parsed = parse_settings(data, place, problems)
    if given.agent is None and not has_replies and any(parsed.settings.agent.files()):
        problem = "an agent that names a file or a program needs a set's folder. Pass a function as agent= instead."
        problems.append(Problem(problem, place))
    checker = SetChecker(Path.cwd(), parsed, None)
    problems += [Problem(message, place) for _, message in checker.check_settings()]
    loader, cases = CaseLoader(checker, problems), records("cases", given.cases, functions)
    for case, at in _from_columns(cases, parsed.settings.columns, problems) if is_frame(given.cases) else cases:
        if isinstance(case, dict) and type(case.get("id")) in (int, float):
            case["id"] = str(case["id"])
        loader.add(case, at)
    problems += [] if problems else idle_tag_gates(parsed, loader.cases)
    return PartialSet(Path.cwd(), parsed, loader, None, problems, [])


def _from_columns(rows: Records, meanings: Mapping[str, str], problems: list[Problem]) -> Records:
    """A DataFrame is read as a spreadsheet is, but that a column `expect` may hold whole dicts."""
    expects = [row.pop("expect", {}) for row, _ in rows]
    headers = {column_name(header): header for row, _ in rows for header in row}
    cells = [{column_name(key): _as_cell(cell) for key, cell in row.items() if cell != ""} for row, _ in rows]
    table = Table(Place("cases"), headers, [Row(place, row) for row, (_, place) in zip(cells, rows, strict=True)])
    try:
        cases = list(cases_of_table(table, meanings, problems))
    except InputError as error:
        raise _in_codes_terms([*problems, *error.problems]) from None
    for (case, _), expect in zip(cases, expects, strict=False):
        if expect:
            case["expect"] = expect | case.get("expect", {}) if isinstance(expect, dict) else expect
    return cases


def _in_codes_terms(problems: Iterable[Problem]) -> InputError:
    """Unsorted, since cases[10] comes after cases[9]."""
    reworded = (replace(problem, message=problem.message.replace("set.yaml", "settings")) for problem in problems)
    return InputError(dict.fromkeys(reworded))


def _as_cell(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _checks(given: Any, functions: Functions) -> tuple[str, ...]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [] if given is None else [given]
    named = list(given.items()) if isinstance(given, Mapping) else [(None, check) for check in several]
    for index, (name, check) in enumerate(named):
        if not callable(check):
            raise wrong(f"checks[{index if name is None else repr(name)}]", check, "a function of (reply, case)")
    return tuple(functions.add(check, name and str(name)) for name, check in named)


def _with_checks(case: Case, checks: tuple[str, ...]) -> Case:
    if not (added := [check for check in checks if check not in case.expect.python]):
        return case
    return case.model_copy(update={"expect": case.expect.model_copy(update={"python": (*case.expect.python, *added)})})


def _rubric(given: Any, project: Project) -> tuple[str | None, Rubric | None]:
    """With the reference by which a regrade finds it again."""
    if given is None:
        return None, None
    if isinstance(given, Mapping):
        path = Path.cwd() / "rubric"
        text = json.dumps(as_data(given, Place("rubric")), ensure_ascii=False)
        return IN_CODE, RubricReader(project, {path: text}).read(path).rubric
    if not isinstance(given, str | PathLike):
        raise wrong("rubric", given, "a name, a path or a dict")
    reader = RubricReader(project)
    path = reader.find(str(given), Path.cwd())
    return str(given) if path.stem == str(given) else str(path.resolve()), reader.read(path).rubric


def _with_agent(golden_set: GoldenSet, given: GivenParts) -> GoldenSet:
    """A function or replies take over what the set says of its agent, as far as that applies to them."""
    before, written = golden_set.settings.agent, dict(golden_set.written["agent"])
    lineage = {"model": before.llm or before.model, "family": before.family}
    if given.model or given.family:
        lineage = {"model": given.model, "family": given.family}
    if given.agent is None and given.replies is None:
        agent = before.model_copy(update=lineage if given.model or given.family else {})
    else:
        # Another kind's mapping is of answers in another shape.
        keeps_shape = given.agent is not None and before.kind == "python"
        keys = (FunctionSettings if keeps_shape else AgentSettings).model_fields.keys() - {"llm", "replay", "function"}
        kept: dict[str, Any] = before.model_dump(include=keys) | lineage
        written = {key: value for key, value in written.items() if key in keys}
        if given.agent is None:
            agent, written["replay"] = ReplaySettings(replay=IN_CODE, **kept), IN_CODE
        else:
            agent = FunctionSettings(function=_checked(given.agent), **kept)
            written["python"] = f"{IN_CODE}:{name_of(given.agent)}"
        unset = {section: found for section, found in golden_set.unset.items() if section != "agent"}
        golden_set = replace(golden_set, unset=unset)
    if given.model or given.family:
        written = {key: value for key, value in (written | lineage).items() if value is not None}
    settings = golden_set.settings.model_copy(update={"agent": agent})
    return replace(golden_set, settings=settings, written=golden_set.written | {"agent": written})


def _checked(agent: Any) -> Callable[[Any], Any]:
    wanted = 'a function of one argument, the request, such as  lambda request: bot(request["message"])'
    if not callable(agent):
        raise InputError(f"agent is of type {type(agent).__name__}. It must be {wanted}")
    try:
        inspect.signature(agent).bind({})
    except TypeError as error:
        raise InputError(f"agent can't be called: {error}. It must be {wanted}") from None
    except ValueError:
        pass  # A built-in may have no signature to read.
    return agent  # type: ignore[no-any-return]


def _replay(given: GivenParts, golden_set: GoldenSet) -> ReplayAgent:
    found = records("replies", given.replies)
    if all(isinstance(reply, str | None) for reply, _ in found) and given.cases is not None:
        if len(found) != len(golden_set.cases):
            counts = f"{len(found):,} for {len(golden_set.cases):,} cases"
            raise InputError(f"replies that are plain texts go in the order of the cases, but there are {counts}.")
        found = [
            ({"case": case.id, "reply": text}, at)
            for (text, at), case in zip(found, golden_set.cases, strict=True)
            if text is not None
        ]
    remedy = 'a reply must be a dict, such as {"case": "a", "text": "Hello"}.'
    if problems := [Problem(remedy, place) for reply, place in found if not isinstance(reply, dict)]:
        raise InputError(problems)
    rows = [Row(place, {column_name(key): cell for key, cell in reply.items()}) for reply, place in found]
    return ReplayAgent(read_replies("replies", rows, golden_set.settings.agent), golden_set.places.keys())
