"""judge rubric"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from judge.cli import run_flags
from judge.cli.flag_groups import with_flags
from judge.cli.output import RUN_HELP, JsonFlag, example, exit_with, group_app, print_json, print_text, say, warn
from judge.core.budgets import Project
from judge.core.errors import ExitCode, InputError, Problem, problems_json
from judge.judges.base import Question
from judge.labels.label import Label, LabelStore
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render import phrases
from judge.render.console import console
from judge.render.progress import terminal_observer
from judge.rubric_tools.check import check_json, check_rubric, check_summary, rubric_json
from judge.rubric_tools.diff import RubricDiff, answered_run, diff_decision, diff_json, print_diff
from judge.rubric_tools.inquiry import (
    Answers,
    Inquiry,
    JudgeFlags,
    JudgeSource,
    answers_json,
    answers_lines,
    judge_for_rubric,
    judge_for_run,
    missing_lines,
    outlook_json,
    outlook_lines,
)
from judge.rubric_tools.preview import case_questions, placeholder_questions, preview, preview_json, preview_lines
from judge.rubric_tools.revisions import load_earlier
from judge.rubric_tools.trials import TrialResult, decide, print_trials, trials_json, trials_of
from judge.rubric_tools.tune import Tuning
from judge.rubric_tools.tune_report import search_outlook, tuning_json, tuning_lines
from judge.runs.options import RunOptions
from judge.sets.project import find_project
from judge.sets.rubric import only_dimensions, open_rubric
from judge.store.folder import find_run, read_run
from judge.store.record import RunRecord


def _judging(name: str, metavar: str, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Judging", show_default=False)


RubricArgument = Annotated[str, typer.Argument(metavar="RUBRIC", help="A rubric's file, or its name.")]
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


def _print(data: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        print_text("\n".join(lines))


app = group_app(
    "Check a rubric, read its prompts, test and tune its anchors, and compare two versions of it.",
    "judge rubric check support",
)


@app.command(epilog=example("judge rubric check support"))
def check(
    rubric: RubricArgument,
    sets: Annotated[
        list[Path] | None,
        typer.Option("--set", metavar="SET", help="Whose holdout cases to look for. Default: every set that uses it."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find too few anchors, duplicates, contradictions and copies of holdout cases. It costs nothing."""
    try:
        project = find_project()
        file = open_rubric(rubric, project)
        found = check_rubric(file, sets or (), project)
    except InputError as error:
        if as_json:
            print_json({"problems": problems_json(error.problems), "warnings": []})
        raise
    for warning in found.warnings:
        warn(warning)
    for problem in found.problems:
        say(str(problem))
    _print(check_json(file.rubric, found), [check_summary(file.rubric, found)], as_json)
    exit_with("fail" if found.problems else "pass")


@app.command(epilog=example("judge rubric show support --dimension grounding --run latest --case return-window"))
def show(
    rubric: RubricArgument,
    dimensions: Dimensions = None,
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help=f"{RUN_HELP} Default: latest.")] = None,
    case: Annotated[str | None, typer.Option("--case", metavar="ID", help="Show this case's own prompts.")] = None,
    repeat: Annotated[int, typer.Option("--repeat", metavar="N", help="Which repeat of the case, from 0.")] = 0,
    set_folder: JudgeSet = None,
    judge: JudgeModel = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the exact prompts that an LLM judge gets, with their size and cost. It calls nothing."""
    project, judge_flags = find_project(), JudgeFlags(set_folder, judge)
    file = open_rubric(rubric, project)
    chosen = only_dimensions(file.rubric, dimensions or ())
    if case is not None:
        record = read_run(find_run(run or "latest", project.home))
        questions = case_questions(chosen, record, case, repeat, with_criteria=not dimensions)
        source = judge_for_run(record, judge_flags, project)
    elif run is None:
        questions, source = list(placeholder_questions(chosen)), judge_for_rubric(file.path, judge_flags, project)
    else:
        raise InputError("--run needs --case ID, to say whose prompts to show.")
    shown = preview(questions, source, project)
    _print({"rubric": rubric_json(file.rubric), **preview_json(shown)}, preview_lines(shown, case is None), as_json)
    if shown.unpriced:
        say(shown.unpriced)


@app.command("test", epilog=example("judge rubric test support --set goldensets/ecommerce-v3 --budget 0.50"))
@with_asking
def try_anchors(
    rubric: RubricArgument,
    dimensions: Dimensions = None,
    min_agreement: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of each dimension's anchors that must be judged right.")
    ] = 1.0,
    *,
    asking: Asking,
) -> None:
    """Judge each anchor with itself left out of the prompt, and bad replies that a sound judge must fail."""
    if not 0 <= min_agreement <= 1:
        raise InputError(f"--min-agreement is a share from 0 to 1, such as 0.8, not {min_agreement:g}.")
    project, options = find_project(), asking.options()
    file = open_rubric(rubric, project)
    chosen = only_dimensions(file.rubric, dimensions or ()).dimensions
    if bare := [
        Problem(f"{n} has no anchors to test. Add some.", file.place(n)) for n in chosen if not chosen[n].anchors
    ]:
        raise InputError(bare)
    trials = [trial for name, dimension in chosen.items() for trial in trials_of(name, dimension)]
    source = judge_for_rubric(file.path, asking.judge_flags, project)
    questions = [trial.question for trial in trials]
    inquiry = _open("rubric-test", questions, source, options, project, asking)
    answers = inquiry.conduct(inquiry.ask(questions, terminal_observer()))
    results = list(map(TrialResult, trials, answers.grades))
    decision = decide(results, min_agreement)
    if not asking.as_json:
        print_trials(console(), file, results, decision)
    _conclude(
        {"decision": decision, "rubric": rubric_json(file.rubric), **trials_json(file, results)},
        answers,
        asking.as_json,
    )
    exit_with(decision)


@app.command(epilog=example("judge rubric diff HEAD rubrics/support.yaml --run latest --budget 1.00"))
@with_asking
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A file, a name, a git revision of NEW, or REV:path.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A rubric's file, or its name.")],
    run: Annotated[str, typer.Option("--run", metavar="RUN", help=RUN_HELP)] = "latest",
    *,
    asking: Asking,
) -> None:
    """Judge a run's replies under two versions of a rubric: what flips, and whether people agree more."""
    project = find_project()
    file = open_rubric(new, project)
    earlier, record = load_earlier(old, file.path, project), answered_run(run, project, warn)
    options = asking.options(default_votes=record.manifest.votes)
    labels = _saved_labels(record, project)
    comparison = RubricDiff(record, earlier, file.rubric)
    source = judge_for_run(record, asking.judge_flags, project)
    inquiry = _open("rubric-diff", comparison.questions, source, options, project, asking)
    answers = inquiry.conduct(inquiry.ask(comparison.questions, terminal_observer()))
    dimensions = comparison.settle(answers.grades, labels)
    decision = diff_decision(dimensions)
    if not asking.as_json:
        print_diff(console(), comparison, dimensions, decision)
    _conclude({"decision": decision, **diff_json(comparison, dimensions)}, answers, asking.as_json)
    exit_with(decision)


@app.command(epilog=example("judge rubric tune support --run latest --budget 2.00"))
@with_asking
def tune(
    rubric: RubricArgument,
    run: Annotated[str, typer.Option("--run", metavar="RUN", help=f"{RUN_HELP} People have labelled it.")] = "latest",
    dimensions: Annotated[
        list[str] | None,
        typer.Option("--dimension", metavar="NAME", help="Default: the one on which the judge differs most."),
    ] = None,
    most: Annotated[int, typer.Option("--max-changes", min=1, metavar="N", help="Anchors to add or drop.")] = 3,
    apply: Annotated[bool, typer.Option("--apply", help="Write the change, if its gain is more than noise.")] = False,
    *,
    asking: Asking,
) -> None:
    """Find the few anchors to add or drop that raise agreement with people, and test them on unseen labels."""
    project = find_project()
    file, record = open_rubric(rubric, project), answered_run(run, project, warn)
    tuning = Tuning(file, rubric, dimensions or (), record, _saved_labels(record, project), project)
    if tuning.labels_needed:
        _print(tuning_json(tuning), tuning_lines(tuning), asking.as_json)
        exit_with(tuning.decision)
    if asking.dry_run:
        say(search_outlook(tuning, most))
    source, options = judge_for_run(record, asking.judge_flags, project), asking.options(record.manifest.votes)
    inquiry = _open("rubric-tune", tuning.first_questions, source, options, project, asking)
    answers = inquiry.conduct(tuning.run(inquiry, terminal_observer(), most))
    if apply:
        tuning.apply()
    if not asking.as_json:
        print_text("\n".join(tuning_lines(tuning)))
    _conclude(tuning_json(tuning), answers, asking.as_json)
    exit_with(tuning.decision)


def _open(
    name: str, questions: Sequence[Question], source: JudgeSource, options: RunOptions, project: Project, asking: Asking
) -> Inquiry:
    """A dry run ends here, with what `questions` would take."""
    inquiry = Inquiry(name, source, options, project, asking.dry_run)
    for caveat in phrases.judge_caveats(inquiry.info):
        say(caveat)
    if asking.dry_run:
        outlook = inquiry.outlook(questions)
        _print(outlook_json(outlook), outlook_lines(outlook), asking.as_json)
        raise typer.Exit(ExitCode.PASS)
    return inquiry


def _saved_labels(record: RunRecord, project: Project) -> list[Label]:
    damaged = list(record.damage)
    labels = LabelStore.of_run(record.manifest, project).read(damaged)
    for damage in damaged:
        warn(damage)
    return labels


def _conclude(data: dict[str, Any], answers: Answers, as_json: bool) -> None:
    _print(data | answers_json(answers), ["", *answers_lines(answers)], as_json)
    for warning in answers.warnings:
        warn(warning)
    for line in missing_lines(answers):
        say(line)
