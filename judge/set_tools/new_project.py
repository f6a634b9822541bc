"""Starts a project: which files `judge init` writes, and what it tells the user to do next."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from judge.core.budgets import Budgets
from judge.core.display import counted, some_of, usd
from judge.core.errors import InputError, Place, did_you_mean
from judge.core.model_settings import EMBEDDED
from judge.formats.files import write_text
from judge.judges.choice import judge_kind
from judge.llm.catalog import key_variables
from judge.runs.dry_run import typical_cost_by_mode
from judge.set_tools.starter import agent_place, starter_files
from judge.set_tools.workflow import nightly_judge, workflow_text
from judge.sets.project import bundled, find_project
from judge.sets.rubric import load_rubric

_EXAMPLE = "goldensets/ecommerce-v3"
DEFAULT_NAME = "my-agent"
_WORKFLOW = ".github/workflows/judge.yml"


class NewProject(NamedTuple):
    folder: Path
    golden_set: str
    started: str | None
    """The kind of agent for which a set was just written."""
    written: list[str]
    kept: list[str]
    judge: str
    """The one that a new workflow names."""

    def lines(self) -> list[str]:
        return [*_outcome(self), *_saving(self), *_next(self.folder, self.golden_set, self.started)]


def start_project(folder: Path, agent: str | None, name: str | None, workflow: bool) -> NewProject:
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file. Name a folder, new or existing.", Place(str(folder)))
    if name is not None and (not name.strip(".") or Path(name).name != name):
        raise InputError(f'--name "{name}" must be a plain name, such as my-shop.')
    if name and not (agent or workflow):
        raise InputError("--name is for a set of your own. Add --agent KIND to start one.")
    own = _own_set(folder, name) if workflow and not agent else None
    golden_set = own or (f"goldensets/{name or DEFAULT_NAME}" if agent else _EXAMPLE)
    extras = () if own else ("rubrics",) if agent else ("rubrics", "goldensets", "examples")
    files = dict(_bundled_files("budgets.toml", *extras))
    if agent:
        files |= {
            f"{golden_set}/{file}": text.encode() for file, text in starter_files(agent, name or DEFAULT_NAME).items()
        }
    kept = [file for file in files if _is_taken(folder, file)]
    written = [file for file in files if file not in kept]
    for file in written:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(files[file])
    started, judge = agent if f"{golden_set}/set.yaml" in written else None, EMBEDDED
    if workflow and _is_taken(folder, _WORKFLOW):
        kept.append(_WORKFLOW)
    elif workflow:
        # Last, as its judge depends on the set.
        judge = nightly_judge(folder / golden_set, find_project(folder).budgets)
        write_text(folder / _WORKFLOW, workflow_text(golden_set, judge))
        written.append(_WORKFLOW)
    return NewProject(folder, golden_set, started, written, kept, judge)


def _own_set(folder: Path, name: str | None) -> str | None:
    """Where the user has a set, a workflow that ran the example would stay green whatever their agent did."""
    files = (path for pattern in ("*/set.y*ml", "goldensets/*/set.y*ml") for path in folder.glob(pattern))
    sets = sorted({path.parent.relative_to(folder).as_posix() for path in files})
    examples = {f"goldensets/{path.name}" for path in bundled("goldensets").iterdir()}
    chosen = [path for path in sets if (Path(path).name == name if name else path not in examples)]
    if name and not chosen:
        hint = did_you_mean(name, (Path(path).name for path in sets)) or " Add --agent KIND to start it."
        raise InputError(f'There is no set "{name}" for the workflow to run.{hint}')
    if len(chosen) > 1:
        raise InputError(f"There are several sets: {some_of(chosen, 10)}. Say which the workflow runs, with --name.")
    return next(iter(chosen), None)


def _bundled_files(*names: str) -> Iterator[tuple[str, bytes]]:
    root = bundled("")
    for name in names:
        for path in sorted([root / name, *(root / name).rglob("*")]):
            relative = path.relative_to(root)
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in relative.parts):
                yield relative.as_posix(), path.read_bytes()


def _is_taken(folder: Path, file: str) -> bool:
    """A set that exists is left whole: a starter's cases must not be mixed into it."""
    parts = Path(file).parts
    return (folder / file).exists() or (parts[0] == "goldensets" and (folder / Path(*parts[:2]) / "set.yaml").exists())


def _outcome(project: NewProject) -> Iterator[str]:
    folder, golden_set, started, written, kept, judge = project
    where = "this folder" if folder == Path() else folder
    yield f"Wrote {counted(len(written), 'file')} to {where}." + (f" Kept {len(kept)} already there." if kept else "")
    if started:
        yield f"In {golden_set}, put your {agent_place(started)} and your own cases in cases.yaml."
    if _WORKFLOW in written:
        yield f'{_WORKFLOW} runs {golden_set}, at night within the profile "nightly" of budgets.toml.'
        secret = f" and the secret {key_variables(judge)[0]}, for {judge}" if judge_kind(judge).calls_provider else ""
        yield f"It needs the repository variable JUDGE_GIT_URL{secret}: see its comments."
    elif _WORKFLOW in kept:
        yield f"{_WORKFLOW} was not changed. Delete it to have it written again."


def _saving(project: NewProject) -> Iterator[str]:
    if f"{project.golden_set}/set.yaml" in project.written:
        model = Budgets().auto.judges[0]
        costs = typical_cost_by_mode(model, load_rubric(bundled("rubrics/support.yaml")), cases=100)
        yield (
            f"Judging 100 replies with {model} costs about {usd(costs['per_dimension'])}, "
            f'or {usd(costs["combined"])} with "judge: {{calls: combined}}" in set.yaml.'
        )


def _next(folder: Path, golden_set: str, started: str | None) -> Iterator[str]:
    yield "\nNext:"
    if folder.resolve() != Path.cwd().resolve():
        yield f"  cd {shlex.quote(str(folder))}"
    run, try_it = f"judge run {shlex.quote(golden_set)}", f'judge try {shlex.quote(golden_set)} "Where is my order?"'
    if started == "llm":
        steps = {f"{try_it} --budget 0.10": "one turn", f"{run} --deterministic-only --budget 0.50": "the checks"}
    elif started in (None, "replay"):
        steps = {run: "free checks"}
    else:
        steps = {try_it: "one turn, to see that it connects", run: "free checks"}
    steps[f"{run} --budget 5.00"] = "the judge as well"
    width = max(map(len, steps))
    yield from (f"  {command:{width}}   # {purpose}" for command, purpose in steps.items())
