"""The Python API. It does what the commands of the same names do."""

from collections.abc import Sequence
from decimal import Decimal
from os import PathLike
from pathlib import Path

from judge.core.model_settings import Calls
from judge.core.secrets import remember_environment
from judge.llm.budget import Budget
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.runs.jobs import open_run, set_job
from judge.runs.options import RunOptions
from judge.runs.summary import Run
from judge.sets.project import find_project


def run(
    golden_set: str | PathLike[str],
    *,
    budget: str | float | Decimal | None = None,
    judge: str | None = None,
    deterministic_only: bool = False,
    allow_same_family: bool = False,
    replies: str | PathLike[str] | None = None,
    cases: str | Sequence[str] = (),
    tags: str | Sequence[str] = (),
    holdout: bool = False,
    repeats: int | None = None,
    votes: int | None = None,
    seed: int | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    cluster: str | None = None,
    resume: bool = False,
    baseline: str | PathLike[str] | Run | None = None,
    calls: Calls | None = None,
    batch: bool = False,
    wait: bool = False,
    until_decided: bool = False,
) -> Run:
    """Put a golden set to its agent and check the replies; with a `budget`, judge them too.

    A failed gate is not an exception: read `decision`. Bad input raises `InputError` before anything is spent.
    """
    options = RunOptions(
        budget=budget,
        judge=judge,
        deterministic_only=deterministic_only,
        allow_same_family=allow_same_family,
        replies=None if replies is None else Path(replies),
        cases=(cases,) if isinstance(cases, str) else tuple(cases),
        tags=(tags,) if isinstance(tags, str) else tuple(tags),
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
        baseline=None if baseline is None else str(baseline.folder if isinstance(baseline, Run) else baseline),
    )
    remember_environment()
    return set_job(Path(golden_set), options, Budget(budget, find_project()), resume).run()


def load_run(run: str | PathLike[str] = "latest") -> Run:
    """Read a stored run, by its folder, its id or `latest`."""
    return open_run(Path(run), find_project())
