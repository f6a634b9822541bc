"""judge init"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json
from judge.set_tools.new_project import DEFAULT_NAME, start_project

app = command_app()


@app.command(epilog=example("judge init support-evals", "judge init . --agent http --name my-shop --workflow"))
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where the project goes. No file is overwritten.")
    ] = Path(),
    agent: Annotated[
        Literal["http", "openai", "command", "python", "llm", "replay"] | None,
        typer.Option(help="Start a set for your own agent, in place of the examples."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--name",
            metavar="NAME",
            help=f"The name of that set (default: {DEFAULT_NAME}), or of the one that the workflow runs.",
        ),
    ] = None,
    workflow: Annotated[bool, typer.Option("--workflow", help="Also write a GitHub Actions workflow.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start a project: budgets, rubrics, and the example golden sets or one for your own agent."""
    project = start_project(folder, agent, name, workflow)
    if as_json:
        print_json({"folder": str(folder), "set": project.golden_set, "written": project.written, "kept": project.kept})
    else:
        print("\n".join(project.lines()))
