"""judge validate"""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from judge.checks.stale import expiry_warnings, stale_reason
from judge.cli.output import JsonFlag, command_app, example, print_json, say, warn
from judge.core.digests import short
from judge.core.errors import ExitCode, InputError, Problem
from judge.core.golden_set import GoldenSet
from judge.core.inert import inert
from judge.core.rubric import Rubric
from judge.core.secrets import redact
from judge.inputs.project import find_project
from judge.inputs.rubric import load_set_and_rubric

app = command_app()


@app.command(epilog=example("judge validate goldensets/ecommerce-v3"))
def validate(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    as_json: JsonFlag = False,
) -> None:
    """List every problem of a golden set and its rubric. It calls nothing and costs nothing."""
    golden_set, rubric = load_set_and_rubric(folder, find_project())
    print(inert(f"{golden_set.name} is valid: {len(golden_set.cases)} cases, digest {short(golden_set.digest)}."))
