"""judge rubric"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from judge.analysis.rubric_diff import RubricDiff, diff_decision
from judge.analysis.trial_results import TrialResult, decide
from judge.cli import rubric_flags as flags
from judge.cli import run_flags
from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, say, warn
from judge.core.budgets import Project
from judge.core.errors import ExitCode, InputError, Problem
from judge.core.inert import inert
from judge.core.secrets import redact
from judge.core.wording import counted
from judge.grading.base import Question
from judge.grading.trials import trials_of
from judge.inputs.project import find_project
from judge.inputs.rubric_files import only_dimensions, open_rubric
from judge.inputs.rubric_revisions import load_earlier
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.reports import phrases
from judge.reports.console import console
from judge.reports.progress import terminal_observer
from judge.reports.rubric import shared
from judge.reports.rubric.check import check_json, check_summary, problems_json, rubric_json
from judge.reports.rubric.diff import diff_json, print_diff
from judge.reports.rubric.prompts import preview_json, preview_lines
from judge.reports.rubric.trials import print_trials, trials_json
from judge.runner.inquiry import Answers, Inquiry
from judge.runner.options import RunOptions
from judge.runner.prompt_preview import case_questions, placeholder_questions, preview
from judge.runner.rubric_check import check_rubric
from judge.runner.rubric_judge import JudgeFlags, JudgeSource, judge_for_rubric, judge_for_run
from judge.store.labels import LabelStore
from judge.store.reader import find_run, read_run
from judge.store.record import RunRecord

app = command_app("Check a rubric, read its prompts, test its anchors, and compare two versions of it.")

_RUN_HELP = "A run's folder, its id, latest, or latest~N."


@app.command(epilog=example("judge rubric check support"))
def check(
    rubric: flags.Rubric,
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
    _show(check_json(file.rubric, found), [check_summary(file.rubric, found)], as_json)
    exit_with("fail" if found.problems else "pass")


@app.command(epilog=example("judge rubric show support --dimension grounding --run latest --case return-window"))
def show(
    rubric: flags.Rubric,
    dimensions: flags.Dimensions = None,
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help=f"{_RUN_HELP} Default: latest.")] = None,
    case: Annotated[str | None, typer.Option("--case", metavar="ID", help="Show this case's own prompts.")] = None,
    repeat: Annotated[int, typer.Option("--repeat", metavar="N", help="Which repeat of the case, from 0.")] = 0,
    set_folder: flags.JudgeSet = None,
    judge: flags.JudgeModel = None,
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
    shown = preview(questions, source.request, project)
    _show({"rubric": rubric_json(file.rubric), **preview_json(shown)}, preview_lines(shown, case is None), as_json)
    if shown.unpriced:
        say(shown.unpriced)


@app.command("test", epilog=example("judge rubric test support --set goldensets/ecommerce-v3 --budget 0.50"))
def try_anchors(
    rubric: flags.Rubric,
    dimensions: flags.Dimensions = None,
    min_agreement: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of each dimension's anchors that must be judged right.")
    ] = 1.0,
    budget: flags.Budget = None,
    set_folder: flags.JudgeSet = None,
    judge: flags.JudgeModel = None,
    api_base: flags.ApiBase = None,
    family: flags.Family = None,
    votes: run_flags.Votes = None,
    allow_same_family: run_flags.AllowSameFamily = False,
    dry_run: run_flags.DryRun = False,
    concurrency: run_flags.Concurrency = DEFAULT_CONCURRENCY,
    as_json: JsonFlag = False,
) -> None:
    """Judge each anchor with itself left out of the prompt, and bad replies that a sound judge must fail."""
    if not 0 <= min_agreement <= 1:
        raise InputError(f"--min-agreement is a share from 0 to 1, such as 0.8, not {min_agreement:g}.")
    project = find_project()
    options = RunOptions(budget, votes=votes, allow_same_family=allow_same_family, concurrency=concurrency)
    file = open_rubric(rubric, project)
    chosen = only_dimensions(file.rubric, dimensions or ()).dimensions
    if bare := [
        Problem(f"{n} has no anchors to test. Add some.", file.place(n)) for n in chosen if not chosen[n].anchors
    ]:
        raise InputError(bare)
    trials = [trial for name, dimension in chosen.items() for trial in trials_of(name, dimension)]
    source = judge_for_rubric(file.path, JudgeFlags(set_folder, judge, api_base, family), project)
    answers = _ask("rubric-test", [trial.question for trial in trials], source, options, project, dry_run, as_json)
    results = list(map(TrialResult, trials, answers.grades))
    decision = decide(results, min_agreement)
    if not as_json:
        print_trials(console(), file, results, decision)
    _conclude(
        {"decision": decision, "rubric": rubric_json(file.rubric), **trials_json(file, results)}, answers, as_json
    )
    exit_with(decision)


@app.command(epilog=example("judge rubric diff HEAD rubrics/support.yaml --run latest --budget 1.00"))
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A file, a name, a git revision of NEW, or REV:path.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A rubric's file, or its name.")],
    run: Annotated[str, typer.Option("--run", metavar="RUN", help=_RUN_HELP)] = "latest",
    budget: flags.Budget = None,
    set_folder: flags.JudgeSet = None,
    judge: flags.JudgeModel = None,
    api_base: flags.ApiBase = None,
    family: flags.Family = None,
    votes: run_flags.Votes = None,
    allow_same_family: run_flags.AllowSameFamily = False,
    dry_run: run_flags.DryRun = False,
    concurrency: run_flags.Concurrency = DEFAULT_CONCURRENCY,
    as_json: JsonFlag = False,
) -> None:
    """Judge a run's replies under two versions of a rubric: what flips, and whether people agree more."""
    project = find_project()
    file = open_rubric(new, project)
    earlier, record = load_earlier(old, file.path, project), _answered_run(run, project)
    votes = record.manifest.votes if votes is None else votes
    options = RunOptions(budget, votes=votes, allow_same_family=allow_same_family, concurrency=concurrency)
    damaged: list[str] = []
    labels = LabelStore.of_run(record.manifest, project).read(damaged)
    for damage in (*record.damage, *damaged):
        warn(damage)
    comparison = RubricDiff(record, earlier, file.rubric)
    source = judge_for_run(record, JudgeFlags(set_folder, judge, api_base, family), project)
    answers = _ask("rubric-diff", comparison.questions, source, options, project, dry_run, as_json)
    dimensions = comparison.settle(answers.grades, labels)
    decision = diff_decision(dimensions)
    if not as_json:
        print_diff(console(), comparison, dimensions, decision)
    _conclude({"decision": decision, **diff_json(comparison, dimensions)}, answers, as_json)
    exit_with(decision)


def _answered_run(reference: str, project: Project) -> RunRecord:
    record = read_run(find_run(reference, project.home))
    answered = sum(conversation.is_whole for conversation in record.conversations.values())
    if not answered:
        raise InputError(f"Run {record.manifest.id} has no replies to judge. Choose another with --run.")
    if unanswered := len(list(record.planned())) - answered:
        warn(f"Left out, as the run has no reply to judge: {counted(unanswered, 'result')}.")
    return record


def _ask(
    name: str,
    questions: Sequence[Question],
    source: JudgeSource,
    options: RunOptions,
    project: Project,
    dry_run: bool,
    as_json: bool,
) -> Answers:
    """A dry run ends here."""
    inquiry = Inquiry(name, source.request, options, project, dry_run)
    for caveat in phrases.judge_caveats(inquiry.info):
        say(caveat)
    if dry_run:
        outlook = inquiry.outlook(questions, source.recorded)
        _show(shared.outlook_json(outlook), shared.outlook_lines(outlook), as_json)
        raise typer.Exit(ExitCode.PASS)
    return inquiry.ask(questions, source.recorded, terminal_observer())


def _conclude(data: dict[str, Any], answers: Answers, as_json: bool) -> None:
    _show(data | shared.answers_json(answers), ["", *shared.answers_lines(answers)], as_json)
    for warning in answers.warnings:
        warn(warning)
    for line in shared.missing_lines(answers):
        say(line)


def _show(data: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        print(inert(redact("\n".join(lines))), flush=True)
