"""What the commands of `judge rubric` share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from judge.cli import run_flags
from judge.cli.flag_groups import with_flags
from judge.cli.output import JsonFlag, print_json, print_text
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.rubric_tools.inquiry import JudgeFlags
from judge.runs.options import RunOptions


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Asking:
    """The flags of a command that calls a judge."""

    budget: Budget = None
    set_folder: JudgeSet = None
    judge: JudgeModel = None
    api_base: ApiBase = None
    family: Family = None
    votes: run_flags.Votes = None
    allow_same_family: run_flags.AllowSameFamily = False
    dry_run: run_flags.DryRun = False
    concurrency: run_flags.Concurrency = DEFAULT_CONCURRENCY
    as_json: JsonFlag = False

    @property
    def judge_flags(self) -> JudgeFlags:
        return JudgeFlags(self.set_folder, self.judge, self.api_base, self.family)

    def options(self, default_votes: int | None = None) -> RunOptions:
        votes = default_votes if self.votes is None else self.votes
        return RunOptions(
            self.budget, votes=votes, allow_same_family=self.allow_same_family, concurrency=self.concurrency
        )


with_asking = with_flags("asking", Asking)


def show(data: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        print_text("\n".join(lines))
