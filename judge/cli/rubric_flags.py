"""The arguments and flags that the `judge rubric` commands share."""

from pathlib import Path
from typing import Annotated

import typer


def _judging(name: str, metavar: str, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Judging", show_default=False)


Rubric = Annotated[str, typer.Argument(metavar="RUBRIC", help="A rubric's file, or its name.")]
Dimensions = Annotated[
    list[str] | None, typer.Option("--dimension", metavar="NAME", help="Only this dimension. Repeatable.")
]
Budget = Annotated[
    str | None,
    _judging("--budget", "USD", "Spend at most this: dollars, or a profile. 0 allows only cached and free verdicts."),
]
JudgeSet = Annotated[Path | None, _judging("--set", "SET", "Take the judge's settings from this golden set.")]
JudgeModel = Annotated[str | None, _judging("--judge", "MODEL", "A litellm model id.")]
ApiBase = Annotated[str | None, _judging("--api-base", "URL", "The judge's endpoint, such as a local server's.")]
Family = Annotated[str | None, _judging("--family", "NAME", "Who made the judge, when its name does not tell.")]
