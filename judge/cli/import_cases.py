"""`judge import`: make a golden set from another tool's tests, past tickets or logged conversations."""

from pathlib import Path
from typing import Annotated, Any

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json, print_text, warn
from judge.core.secrets import redact_data
from judge.formats.files import display_path
from judge.importers.drafts import ImportOptions
from judge.importers.formats import import_report, import_set, report_lines
from judge.render.progress import counted_stage

app = command_app()


def _for_tickets(help: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="For tickets")


def _for_conversations(help: str, metavar: str | None, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="For conversations", **limits)


@app.command(
    epilog=example(
        "judge import promptfoo promptfooconfig.yaml --message question --out goldensets/shop",
        "judge import tickets export.csv --out goldensets/last-month",
        "judge import conversations day.jsonl --policy policy.md --sample 200 --out goldensets/monday",
    )
)
def import_cases(
    source: Annotated[
        str, typer.Argument(metavar="FORMAT", help="promptfoo, deepeval, ragas, inspect, tickets or conversations.")
    ],
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="The file. For tickets and conversations, one or more.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new set's folder. Nothing is overwritten.")],
    message: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column or variable with the customer's message.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read, in a workbook.")] = None,
    target: Annotated[
        str | None, typer.Option(metavar="answer|text", help="For inspect: a reference answer, or text to find.")
    ] = None,
    tool_arguments: Annotated[
        bool,
        typer.Option("--tool-arguments", help="For deepeval: expect the tools' arguments too, not only their names."),
    ] = False,
    ticket: Annotated[str | None, _for_tickets("The ticket's id.")] = None,
    reply: Annotated[str | None, _for_tickets("The team's reply, when a row is a ticket.")] = None,
    role: Annotated[str | None, _for_tickets("Who wrote it, when a row is a message.")] = None,
    customer_role: Annotated[
        list[str] | None, _for_tickets("A role that means the customer. Repeatable.", "VALUE")
    ] = None,
    time: Annotated[str | None, _for_tickets("When a message was sent. Also for conversations.")] = None,
    date_order: Annotated[
        str | None, _for_tickets("How to read 03/04/2026. Also for conversations.", "dmy|mdy")
    ] = None,
    tag: Annotated[
        list[str] | None, _for_tickets("A column to keep as a tag. Repeatable. Also for conversations.")
    ] = None,
    policy: Annotated[
        Path | None, _for_conversations("What the agent must keep to. Default: its system prompt.", "FILE")
    ] = None,
    expect: Annotated[Path | None, _for_conversations("Rules and checks for every case, in YAML.", "FILE")] = None,
    model: Annotated[str | None, _for_conversations("What wrote the replies, if the log doesn't say.", "NAME")] = None,
    since: Annotated[str | None, _for_conversations("Leave out those that began before this.", "DATE")] = None,
    sample: Annotated[int | None, _for_conversations("Take this many, at random.", "N", min=1)] = None,
    seed: Annotated[int | None, _for_conversations("Draws another sample. Default: 0.", "N")] = None,
    keep_personal_data: Annotated[
        bool, _for_conversations("Don't replace emails, phones and the like.", None, "--keep-personal-data")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Make a golden set from another tool's tests, past tickets or logged conversations."""
    roles, tags = tuple(customer_role or ()), tuple(tag or ())
    for_tables = (message, sheet, target, ticket, reply, role, roles, time, date_order, tags)
    options = ImportOptions(*for_tables, policy, keep_personal_data, sample, seed, since, model, expect, tool_arguments)
    found, files = import_set(source, paths, out, options, counted_stage)
    report = import_report(found) | {"set": display_path(out), "files": list(map(display_path, files))}
    if as_json:
        print_json(redact_data(report))
    else:
        print_text("\n".join(report_lines(report, source.lower())))
    for warning in found.warnings():
        warn(warning)
