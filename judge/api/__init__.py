"""The Python API. It does what the commands of the same names do."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from decimal import Decimal
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Protocol

from judge.api.arguments import require, selectors, with_clear_errors, wrong
from judge.api.job import GivenParts, code_job
from judge.api.notebook import as_html, notebook_observer
from judge.comparisons import compare as comparing
from judge.comparisons.report import print_comparison
from judge.core.estimate import Estimate
from judge.core.model_settings import Calls
from judge.core.secrets import remember_environment
from judge.llm.budget import Budget
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render.run_summary import print_run
from judge.runs.jobs import open_run
from judge.runs.options import RunOptions
from judge.runs.summary import Run
from judge.sets.project import find_project

Location = str | PathLike[str]
_Outcome = bool | str | Mapping[str, Any] | None
Check = Callable[[dict[str, Any], dict[str, Any]], _Outcome | Awaitable[_Outcome]]

# Runs know nothing of rendering, so they get their notebook form here, where every program gets its runs.
Run._repr_html_ = lambda run: as_html(partial(print_run, run))  # type: ignore[attr-defined]


class Frame(Protocol):
    """A DataFrame of pandas or polars."""

    @property
    def columns(self) -> Any: ...


class RunComparison:
    """What `judge compare` finds. Every key of `to_json()` is an attribute."""

    def __init__(self, a: Run, b: Run) -> None:
        self._found = found = comparing.compare(a, b)
        self.a, self.b = a, b
        self.verdict: comparing.Verdict = found.verdict
        self.p_value: float | None = found.p_value
        self.compared: int = found.compared
        self.difference: Estimate | None = found.overall.difference if found.overall else None
        self.regressed: list[str] = [change.case for change in found.regressed]
        self.fixed: list[str] = [change.case for change in found.fixed]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (data := self.to_json()):
            raise AttributeError(f"a comparison has no attribute {name!r}")
        return data[name]

    def __repr__(self) -> str:
        return f"<RunComparison: {self.verdict}, {len(self.regressed)} regressed, {len(self.fixed)} fixed>"

    def to_json(self) -> dict[str, Any]:
        """The object that `judge compare --json` prints."""
        return self._found.to_json()

    def _repr_html_(self) -> str:
        return as_html(partial(print_comparison, self._found))


@with_clear_errors
def run(
    golden_set: Location | Iterable[Mapping[str, Any]] | Frame,
    *,
    agent: Callable[[dict[str, Any]], object] | None = None,
    replies: Location | Iterable[Mapping[str, Any]] | Iterable[str] | Frame | None = None,
    model: str | None = None,
    family: str | None = None,
    checks: Check | Iterable[Check] | Mapping[str, Check] | None = None,
    rubric: Location | Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    label: str | None = None,
    budget: str | float | Decimal | None = None,
    judge: str | None = None,
    deterministic_only: bool = False,
    allow_same_family: bool = False,
    cases: str | Iterable[str] = (),
    tags: str | Iterable[str] | Mapping[str, object] = (),
    holdout: bool = False,
    repeats: int | None = None,
    votes: int | None = None,
    seed: int | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    cluster: str | None = None,
    resume: bool = False,
    baseline: Location | Run | None = None,
    calls: Calls | None = None,
    batch: bool = False,
    wait: bool = False,
    until_decided: bool = False,
) -> Run:
    """Put a set's folder, or cases, to an agent and check the replies; with a `budget`, judge them too.

    A failed gate is not an exception: read `decision`. Bad input raises `InputError` before anything is spent.
    """
    require("text", model=model, family=family, label=label, judge=judge, cluster=cluster, calls=calls)
    require("a whole number", repeats=repeats, votes=votes, seed=seed, concurrency=concurrency)
    require("a dict", settings=settings)
    if concurrency is None:
        raise wrong("concurrency", concurrency, "a whole number")
    if golden_set is None:
        raise wrong("The first argument", golden_set, "a path, a list of dicts or a DataFrame")
    folder, replies_file = (Path(one) if isinstance(one, str | PathLike) else None for one in (golden_set, replies))
    options = RunOptions(
        label=label,
        budget=budget,
        judge=judge,
        deterministic_only=deterministic_only,
        allow_same_family=allow_same_family,
        replies=replies_file,
        cases=selectors("cases", cases, "ids to select (the cases themselves are the first argument)"),
        tags=selectors("tags", tags, 'a dict, or texts such as "risk=high"'),
        holdout=holdout,
        repeats=repeats,
        votes=votes,
        seed=seed,
        concurrency=concurrency,
        cluster=cluster,
        calls=calls,
        batch=batch,
        wait=wait,
        until_decided=until_decided,
        baseline=None if baseline is None else _reference("baseline", baseline),
    )
    given = GivenParts(
        None if folder else golden_set,
        agent,
        None if replies_file else replies,
        rubric,
        checks,
        settings,
        model,
        family,
    )
    remember_environment()
    return code_job(folder, given, options, Budget(budget, find_project()), resume).run(notebook_observer())


@with_clear_errors
def load_run(run: Location = "latest") -> Run:
    """Read a stored run, by its folder, its id, its label or `latest`."""
    return open_run(_reference("run", run), find_project())


@with_clear_errors
def compare(a: Run | Location, b: Run | Location = "latest") -> RunComparison:
    """Whether B is better or worse than A, or the difference is noise. Each is a run, or what `load_run` takes."""
    return RunComparison(*(one if isinstance(one, Run) else load_run(one) for one in (a, b)))


def _reference(name: str, run: object) -> str:
    if not isinstance(run, Run | str | PathLike):
        raise wrong(name, run, "a run, or its folder, id or label")
    return str(run.folder) if isinstance(run, Run) else str(fspath(run))
