"""judge rubric"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli import rubric_flags as flags
from judge.cli import rubric_judging
from judge.cli.output import RUN_HELP, JsonFlag, example, exit_with, group_app, print_json, say, warn
from judge.core.errors import InputError, problems_json
from judge.rubric_tools.check import check_json, check_rubric, check_summary, rubric_json
from judge.rubric_tools.inquiry import JudgeFlags, judge_for_rubric, judge_for_run
from judge.rubric_tools.preview import case_questions, placeholder_questions, preview, preview_json, preview_lines
from judge.sets.project import find_project
from judge.sets.rubric import only_dimensions, open_rubric
from judge.store.folder import find_run, read_run

app = group_app(
    "Check a rubric, read its prompts, test its anchors, and compare two versions of it.", "judge rubric check support"
)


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
    flags.show(check_json(file.rubric, found), [check_summary(file.rubric, found)], as_json)
    exit_with("fail" if found.problems else "pass")


@app.command(epilog=example("judge rubric show support --dimension grounding --run latest --case return-window"))
def show(
    rubric: flags.Rubric,
    dimensions: flags.Dimensions = None,
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help=f"{RUN_HELP} Default: latest.")] = None,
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
    flags.show({"rubric": rubric_json(file.rubric), **preview_json(shown)}, preview_lines(shown, case is None), as_json)
    if shown.unpriced:
        say(shown.unpriced)


app.add_typer(rubric_judging.app)
