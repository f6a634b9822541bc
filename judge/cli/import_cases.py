"""`judge import`: make a golden set from another tool's tests, past tickets or logged conversations."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json, print_text, warn
from judge.core.display import counted, excerpt
from judge.core.errors import Place
from judge.core.secrets import redact_data
from judge.formats.files import display_path
from judge.importers.drafts import Import, Options
from judge.importers.formats import import_set
from judge.render.progress import counted_stage

app = command_app()

_PERSONAL_DATA = {
    "email": ("email address", "email addresses"),
    "phone": ("phone number",),
    "card": ("card number",),
    "bank": ("bank number",),
    "secret": ("secret",),
}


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
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The file. For conversations, one or more.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new set's folder. Nothing is overwritten.")],
    message: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column or variable with the customer's message.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read, in a workbook.")] = None,
    target: Annotated[
        str | None, typer.Option(metavar="answer|text", help="For inspect: a reference answer, or text to find.")
    ] = None,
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
    options = Options(*for_tables, policy, keep_personal_data, sample, seed, since, model, expect)
    found, files = import_set(source, paths, out, options, counted_stage)
    report = _report(found) | {"set": display_path(out), "files": list(map(display_path, files))}
    if as_json:
        print_json(redact_data(report))
    else:
        print_text("\n".join(_lines(report, source.lower())))
    for warning in found.warnings():
        warn(warning)


def _report(found: Import) -> dict[str, Any]:
    dropped = sorted(found.dropped.items(), key=lambda pair: (pair[0].place.file, pair[0].place.line or 0))
    return {
        "imported": found.imported,
        "replies": found.with_replies,
        "dropped": [_at(item.place, assertion=item.text, reason=reason) for item, reason in dropped],
        "skipped": [_at(problem.place, reason=problem.message) for problem in found.skipped],
        "warnings": list(map(str, found.warnings())),
        "replaced": found.replaced,
        "left_out": found.left_out,
    }


def _at(place: Place | None, **details: str) -> dict[str, Any]:
    return {"file": place and place.file, "row": place and place.line, **details}


def _lines(report: dict[str, Any], source: str) -> list[str]:
    lines = []
    if dropped := report["dropped"]:
        lines.append(f"Dropped {counted(len(dropped), 'assertion')}:")
        lines += [f'  {_place(item)}: "{excerpt(item["assertion"], 80)}": {item["reason"]}.' for item in dropped]
    if skipped := report["skipped"]:
        lines.append(f"Skipped {counted(len(skipped), 'row')}:")
        lines += [f"  {_place(item)}: {item['reason']}" for item in skipped]
    folder = shlex.quote(report["set"])
    recorded = f", {report['replies']:,} with a recorded reply" if report["replies"] else ""
    lines.append(f"Imported {counted(report['imported'], 'case')} into {folder}{recorded}.")
    lines += [f"--{flag} left out {counted(count, 'conversation')}." for flag, count in report["left_out"].items()]
    if report["replaced"] is not None:
        counts = [counted(count, *_PERSONAL_DATA[kind]) for kind, count in report["replaced"].items()]
        lines.append(f"Replaced {', '.join(counts)}." if counts else "Found no personal data to replace.")
    if source == "conversations":
        more = "Rules in its set.yaml are checked for free. With a provider's key, add --budget USD for the judge."
        return [*lines, f"Next: judge run {folder}", more]
    if report["replies"]:
        return [*lines, f"Next: judge run {folder}"]
    return [*lines, f'Next: put your agent\'s address in its set.yaml, then: judge try {folder} "Hello"']


def _place(item: dict[str, Any]) -> Place:
    return Place(item["file"], item["row"])
