"""judge validate"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json, say, warn
from judge.core.display import counted, inert
from judge.core.errors import ExitCode, InputError, problems_json
from judge.set_tools.validation import check_set, set_json, summary_line, warnings_of

app = command_app()

_MOST_WARNINGS = 50


@app.command(epilog=example("judge validate goldensets/ecommerce-v3"))
def validate(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    as_json: JsonFlag = False,
) -> None:
    """List every problem of a golden set and its rubric. It calls nothing and costs nothing."""
    try:
        golden_set, rubric, replay = check_set(folder)
    except InputError as error:
        say(f"{error}\n\n{counted(len(error.problems), 'problem')}.")
        if as_json:
            print_json({"valid": False, "problems": problems_json(error.problems), "warnings": []})
        raise typer.Exit(ExitCode.BAD_INPUT) from None
    warnings = list(warnings_of(golden_set, replay))
    for warning in warnings[:_MOST_WARNINGS]:
        warn(warning)
    if len(warnings) > _MOST_WARNINGS:
        say(f"{counted(len(warnings) - _MOST_WARNINGS, 'more warning')}: --json lists them all.")
    if as_json:
        print_json({**set_json(golden_set, rubric), "problems": [], "warnings": problems_json(warnings)})
    else:
        print(inert(summary_line(golden_set, rubric)))
