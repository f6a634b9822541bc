"""The flags that `run` shares with `regrade` and the reports."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from judge.cli.flag_groups import with_flags
from judge.cli.output import JsonFlag
from judge.cli.run_output import Output
from judge.core.model_settings import Calls
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.runs.options import RunOptions

_JUDGING, _SELECTING, _RUNNING, _REPORTING = "Judging", "Choosing cases", "Running", "Gates and reports"
_CHEAPER = "Judging for less"


def _option(name: str, panel: str, help: str, metavar: str | None = None) -> object:
    return typer.Option(name, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


Budget = Annotated[
    str | None,
    _option(
        "--budget",
        _JUDGING,
        "Also judge, and spend at most this: dollars, or a profile. 0 allows only cached and free verdicts.",
        "USD",
    ),
]
JudgeModel = Annotated[str | None, _option("--judge", _JUDGING, "auto, embedded or a litellm model id.", "MODEL")]
DeterministicOnly = Annotated[bool, _option("--deterministic-only", _JUDGING, "Checks only, even with a budget.")]
Votes = Annotated[
    int | None, _option("--votes", _JUDGING, "Judge samples for each verdict; the majority decides.", "N")
]
AllowSameFamily = Annotated[
    bool, _option("--allow-same-family", _JUDGING, "Override the family rule. Every report will say so.")
]
CallsFlag = Annotated[
    Calls | None, _option("--calls", _CHEAPER, "combined: one request a turn. Default: judge.calls in set.yaml.")
]
Batch = Annotated[bool, _option("--batch", _CHEAPER, "Use the provider's batch API: half the price, within a day.")]
Wait = Annotated[bool, _option("--wait", _CHEAPER, "Stay until the batch's verdicts are in.")]
CancelBatch = Annotated[bool, _option("--cancel-batch", _CHEAPER, "Cancel the batch, and keep what it has answered.")]
UntilDecided = Annotated[
    bool, _option("--until-decided", _CHEAPER, "Judge a growing sample, and stop once the gates are settled at 95%.")
]
DryRun = Annotated[
    bool, _option("--dry-run", _JUDGING, "Call nothing. Show the calls needed and what they could cost.")
]

Cases = Annotated[list[str] | None, _option("--case", _SELECTING, "Only this id or glob. Repeatable.", "ID")]
Tags = Annotated[list[str] | None, _option("--tag", _SELECTING, "Only cases with this tag. Repeatable.", "NAME=VALUE")]
Holdout = Annotated[bool, _option("--holdout", _SELECTING, "Include the holdout cases.")]

Repeats = Annotated[int | None, _option("--repeats", _RUNNING, "Agent turns for each case.", "N")]
Concurrency = Annotated[
    int, typer.Option("--concurrency", help="Calls in flight.", rich_help_panel=_RUNNING, metavar="N")
]
Cluster = Annotated[
    str | None, _option("--cluster", _RUNNING, "Spread the work over a Dask scheduler's workers, or local.", "ADDRESS")
]
Seed = Annotated[int | None, _option("--seed", _RUNNING, "Seeds the order in which cases are judged.", "N")]
Label = Annotated[str | None, _option("--label", _RUNNING, "Name the run. The name then stands for it.", "TEXT")]
Resume = Annotated[
    bool, _option("--resume", _RUNNING, "Finish the latest unfinished run. The budget covers all of it.")
]

Baseline = Annotated[
    str | None,
    _option("--baseline", _REPORTING, "In place of the two rates, fail only on what this run or file didn't.", "RUN"),
]
By = Annotated[list[str] | None, _option("--by", _REPORTING, "Break the results down by this tag. Repeatable.", "TAG")]
Annotations = Annotated[
    bool | None,
    _option("--annotations/--no-annotations", _REPORTING, "Point GitHub at each failing case. On in GitHub Actions."),
]


@dataclass(kw_only=True)
class Request:
    budget: Budget = None
    judge: JudgeModel = None
    deterministic_only: DeterministicOnly = False
    votes: Votes = None
    allow_same_family: AllowSameFamily = False
    dry_run: DryRun = False
    calls: CallsFlag = None
    batch: Batch = False
    wait: Wait = False
    cancel_batch: CancelBatch = False
    until_decided: UntilDecided = False
    cases: Cases = None
    tags: Tags = None
    repeats: Repeats = None
    concurrency: Concurrency = DEFAULT_CONCURRENCY
    cluster: Cluster = None
    seed: Seed = None
    label: Label = None
    resume: Resume = False
    baseline: Baseline = None
    by: By = None
    annotations: Annotations = None
    as_json: JsonFlag = False

    def options(self, replies: Path | None = None, holdout: bool = False) -> RunOptions:
        given = {field.name: getattr(self, field.name) for field in fields(RunOptions) if hasattr(self, field.name)}
        selection: dict[str, Any] = {
            "cases": tuple(self.cases or ()),
            "tags": tuple(self.tags or ()),
            "holdout": holdout,
        }
        return RunOptions(**given | selection, replies=replies)

    def output(self, files: dict[str, Path], debug: bool) -> Output:
        return Output(files, self.by or (), self.annotations, self.as_json, debug)


with_request = with_flags("request", Request)
