"""The commands of `judge rubric` that call a judge."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from judge.cli import rubric_flags as flags
from judge.cli.output import RUN_HELP, command_app, example, exit_with, say, warn
from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import ExitCode, InputError, Problem
from judge.judges.base import Question
from judge.labels.label import LabelStore
from judge.render import phrases
from judge.render.console import console
from judge.render.progress import terminal_observer
from judge.rubric_tools import inquiry as shared
from judge.rubric_tools.check import rubric_json
from judge.rubric_tools.diff import RubricDiff, diff_decision, diff_json, print_diff
from judge.rubric_tools.inquiry import Answers, Inquiry, JudgeSource, judge_for_rubric, judge_for_run
from judge.rubric_tools.revisions import load_earlier
from judge.rubric_tools.trials import TrialResult, decide, print_trials, trials_json, trials_of
from judge.runs.options import RunOptions
from judge.sets.project import find_project
from judge.sets.rubric import only_dimensions, open_rubric
from judge.store.folder import find_run, read_run
from judge.store.record import RunRecord

app = command_app()


@app.command("test", epilog=example("judge rubric test support --set goldensets/ecommerce-v3 --budget 0.50"))
@flags.with_asking
def try_anchors(
    rubric: flags.Rubric,
    dimensions: flags.Dimensions = None,
    min_agreement: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of each dimension's anchors that must be judged right.")
    ] = 1.0,
    *,
    asking: flags.Asking,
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
    answers = _ask("rubric-test", [trial.question for trial in trials], source, options, project, asking)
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
@flags.with_asking
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A file, a name, a git revision of NEW, or REV:path.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A rubric's file, or its name.")],
    run: Annotated[str, typer.Option("--run", metavar="RUN", help=RUN_HELP)] = "latest",
    *,
    asking: flags.Asking,
) -> None:
    """Judge a run's replies under two versions of a rubric: what flips, and whether people agree more."""
    project = find_project()
    file = open_rubric(new, project)
    earlier, record = load_earlier(old, file.path, project), _answered_run(run, project)
    options = asking.options(default_votes=record.manifest.votes)
    damaged: list[str] = []
    labels = LabelStore.of_run(record.manifest, project).read(damaged)
    for damage in (*record.damage, *damaged):
        warn(damage)
    comparison = RubricDiff(record, earlier, file.rubric)
    source = judge_for_run(record, asking.judge_flags, project)
    answers = _ask("rubric-diff", comparison.questions, source, options, project, asking)
    dimensions = comparison.settle(answers.grades, labels)
    decision = diff_decision(dimensions)
    if not asking.as_json:
        print_diff(console(), comparison, dimensions, decision)
    _conclude({"decision": decision, **diff_json(comparison, dimensions)}, answers, asking.as_json)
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
    asking: flags.Asking,
) -> Answers:
    """A dry run ends here."""
    inquiry = Inquiry(name, source.request, options, project, asking.dry_run)
    for caveat in phrases.judge_caveats(inquiry.info):
        say(caveat)
    if asking.dry_run:
        outlook = inquiry.outlook(questions, source.recorded)
        flags.show(shared.outlook_json(outlook), shared.outlook_lines(outlook), asking.as_json)
        raise typer.Exit(ExitCode.PASS)
    return inquiry.ask(questions, source.recorded, terminal_observer())


def _conclude(data: dict[str, Any], answers: Answers, as_json: bool) -> None:
    flags.show(data | shared.answers_json(answers), ["", *shared.answers_lines(answers)], as_json)
    for warning in answers.warnings:
        warn(warning)
    for line in shared.missing_lines(answers):
        say(line)
