"""What `run` and `regrade` are asked for: the flags that both take."""

from dataclasses import dataclass
from pathlib import Path

from judge.cli import run_flags as flags
from judge.cli.flag_groups import with_flags
from judge.cli.output import JsonFlag
from judge.cli.report_files import report_files
from judge.cli.run_output import Output
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.runs.options import RunOptions


@dataclass(kw_only=True)
class Request:
    budget: flags.Budget = None
    judge: flags.JudgeModel = None
    deterministic_only: flags.DeterministicOnly = False
    votes: flags.Votes = None
    allow_same_family: flags.AllowSameFamily = False
    dry_run: flags.DryRun = False
    cases: flags.Cases = None
    tags: flags.Tags = None
    repeats: flags.Repeats = None
    concurrency: flags.Concurrency = DEFAULT_CONCURRENCY
    cluster: flags.Cluster = None
    seed: flags.Seed = None
    resume: flags.Resume = False
    baseline: flags.Baseline = None
    by: flags.By = None
    html: flags.Html = None
    markdown: flags.Markdown = None
    junit: flags.Junit = None
    csv: flags.Csv = None
    annotations: flags.Annotations = None
    as_json: JsonFlag = False

    def options(self, replies: Path | None = None, holdout: bool = False) -> RunOptions:
        return RunOptions(
            budget=self.budget,
            judge=self.judge,
            deterministic_only=self.deterministic_only,
            allow_same_family=self.allow_same_family,
            replies=replies,
            cases=tuple(self.cases or ()),
            tags=tuple(self.tags or ()),
            holdout=holdout,
            repeats=self.repeats,
            votes=self.votes,
            seed=self.seed,
            concurrency=self.concurrency,
            cluster=self.cluster,
            baseline=self.baseline,
        )

    def output(self, debug: bool) -> Output:
        files = report_files(self.html, self.markdown, self.junit, self.csv)
        return Output(files, self.by or (), self.annotations, self.as_json, debug)


with_request = with_flags("request", Request)
