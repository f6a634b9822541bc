"""judge promote"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, RunArgument, command_app, example, print_json, print_text, warn
from judge.runs.jobs import open_run
from judge.set_tools.promotion import promote as promote_cases
from judge.sets.project import find_project

app = command_app()


@app.command(
    epilog=example(
        "judge promote latest chat-04 --into goldensets/regressions",
        "judge promote latest --theme 1 --into goldensets/regressions",
    )
)
def promote(
    reference: RunArgument,
    case: Annotated[str | None, typer.Argument(metavar="CASE", help="The id of the case that went wrong.")] = None,
    *,
    into: Annotated[Path, typer.Option(metavar="SET", help="The golden set that gets the new case.")],
    turn: Annotated[int | None, typer.Option(metavar="N", min=1, help="Default: the first that failed.")] = None,
    theme: Annotated[int | None, typer.Option(metavar="N", help="Every case of this theme, in place of CASE.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep a conversation up to its bad turn as a new case, which fails until the agent is put right."""
    promotion = promote_cases(open_run(reference, find_project()), case, turn, theme, into)
    for warning in promotion.warnings:
        warn(warning)
    if as_json:
        print_json(promotion.to_json())
    else:
        print_text("\n".join(promotion.lines()))
