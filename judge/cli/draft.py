"""judge draft"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, print_text, say, warn
from judge.core.errors import InputError
from judge.llm.budget import Budget
from judge.render.console import console, styled
from judge.render.progress import terminal_observer
from judge.set_tools.draft_review import review_drafts
from judge.set_tools.drafting import DEFAULT_COUNT, DraftOptions, draft_cases, load_for_drafts
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge draft goldensets/my-shop --budget 0.50", "judge draft goldensets/my-shop --review"))
def draft(
    folder: Annotated[
        Path, typer.Argument(metavar="SET", help="The golden set's folder, with articles in knowledge/.")
    ],
    *,
    count: Annotated[int, typer.Option(metavar="N", help="Write at most this many.")] = DEFAULT_COUNT,
    budget: Annotated[
        str | None, typer.Option(metavar="USD", help="Have a model write them, and spend at most this.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="The model that writes. Default: the set's judge.")
    ] = None,
    languages: Annotated[
        list[str] | None,
        typer.Option("--language", metavar="CODE", help="The customers' language. Repeatable. Default: the set's."),
    ] = None,
    evidence: Annotated[
        bool, typer.Option(help="Expect the document to be retrieved. Off for an agent that does not report that.")
    ] = True,
    review: Annotated[bool, typer.Option("--review", help="Write nothing new: accept or reject each draft.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Draft cases from the set's documents into cases/drafts.yaml. They gate nothing until you accept them."""
    options = DraftOptions(count, model, tuple(languages or ()), evidence)
    if review:
        if budget is not None or options != DraftOptions():
            raise InputError("--review writes no drafts, so it takes none of the flags for writing them.")
        out = console(stderr=as_json)
        reviewed = review_drafts(load_for_drafts(folder), out, lambda prompt: out.input(styled(prompt, "bold")))
        out.print(styled(f"\n{reviewed.line()}"))
        if as_json:
            print_json(asdict(reviewed))
        return
    drafting = draft_cases(folder, options, Budget(budget, find_project()), terminal_observer())
    for warning in drafting.warnings:
        warn(warning)
    (say if as_json else print_text)("\n".join(drafting.lines()))
    if as_json:
        print_json(drafting.to_json())
    exit_with(drafting.decision)
