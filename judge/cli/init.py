"""judge init"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json
from judge.cli.starter import starter_files
from judge.core.errors import InputError, Place
from judge.core.wording import counted, some_of
from judge.inputs.bundled import bundled

app = command_app()

EXAMPLE = "goldensets/ecommerce-v3"
_WORKFLOW = ".github/workflows/judge.yml"


@app.command(epilog=example("judge init support-evals", "judge init . --agent http --name my-shop --workflow"))
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where the project goes. No file is overwritten.")
    ] = Path(),
    agent: Annotated[
        Literal["http", "openai", "command", "python", "llm", "replay"] | None,
        typer.Option(help="Start a set for your own agent, in place of the examples."),
    ] = None,
    name: Annotated[str, typer.Option(help="The name of that set, or of the one that the workflow runs.")] = "my-agent",
    workflow: Annotated[bool, typer.Option("--workflow", help="Also write a GitHub Actions workflow.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start a project: budgets, rubrics, and the example golden sets or one for your own agent."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file. Name a folder, new or existing.", Place(str(folder)))
    if not name.strip(".") or Path(name).name != name:
        raise InputError(f'--name "{name}" must be a plain name, such as my-shop.')
    own = _own_set(folder, name) if workflow and not agent else None
    golden_set = own or (f"goldensets/{name}" if agent else EXAMPLE)
    extras = () if own else ("rubrics",) if agent else ("rubrics", "goldensets", "examples")
    files = dict(_bundled_files("budgets.toml", *extras))
    if agent:
        files |= {f"{golden_set}/{file}": text.encode() for file, text in starter_files(agent, name).items()}
    if workflow:
        from judge.cli.workflow import workflow_text

        files[_WORKFLOW] = workflow_text(golden_set).encode()
    kept = [file for file in files if _is_taken(folder, file)]
    written = [file for file in files if file not in kept]
    for file in written:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(files[file])
    if as_json:
        print_json({"folder": str(folder), "set": golden_set, "written": written, "kept": kept})
    else:
        print("\n".join(_next_steps(folder, golden_set, written, kept)))


def _own_set(folder: Path, name: str) -> str | None:
    """Where the user has a set, a workflow that ran the example would stay green whatever their agent did."""
    files = (path for pattern in ("*/set.y*ml", "goldensets/*/set.y*ml") for path in folder.glob(pattern))
    examples = {f"goldensets/{path.name}" for path in bundled("goldensets").iterdir()}
    sets = sorted({path.parent.relative_to(folder).as_posix() for path in files} - examples)
    chosen = [path for path in sets if Path(path).name == name] or sets
    if len(chosen) > 1:
        raise InputError(f"There are several sets: {some_of(sets, 10)}. Say which the workflow runs, with --name.")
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


def _next_steps(folder: Path, golden_set: str, written: list[str], kept: list[str]) -> Iterator[str]:
    where = "this folder" if folder == Path() else folder
    yield f"Wrote {counted(len(written), 'file')} to {where}." + (f" Kept {len(kept)} already there." if kept else "")
    if _WORKFLOW in written:
        yield f'{_WORKFLOW} runs {golden_set}, at night within the profile "nightly" of budgets.toml.'
    if golden_set != EXAMPLE and f"{golden_set}/set.yaml" in written:
        yield f"Point {golden_set}/set.yaml at your agent, and put your own cases in cases.yaml."
    yield "\nNext:"
    if folder.resolve() != Path.cwd().resolve():
        yield f"  cd {shlex.quote(str(folder))}"
    if golden_set != EXAMPLE:
        yield f'  judge try {shlex.quote(golden_set)} "Where is my order?"   # one turn, to see that it connects'
    yield f"  judge run {shlex.quote(golden_set)}                 # free checks"
    yield f"  judge run {shlex.quote(golden_set)} --budget 5.00   # the judge as well"
