"""judge try"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json, say, warn
from judge.core.display import usd
from judge.core.errors import ExitCode
from judge.set_tools.tryout import print_turns, try_agent

app = command_app()


@app.command(
    epilog=example(
        'judge try goldensets/ecommerce-v3 "How long do I have to return shoes?"',
        'judge try goldensets/mine "Where is my order?" "It is 1001" --context \'{"customer_id": "c-17"}\'',
    )
)
def try_message(
    invocation: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    messages: Annotated[
        list[str], typer.Argument(metavar="MESSAGE", help="What the customer writes. Several are one conversation.")
    ],
    budget: Annotated[
        str | None, typer.Option(metavar="USD", help="The most to spend, or a profile. An llm agent needs it.")
    ] = None,
    context: Annotated[
        str | None, typer.Option(metavar="JSON", help="An object that is added to the set's default context.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Send the agent a message, and show its raw answer beside the reply that is read from it."""
    debug = invocation.meta.get("debug", False)
    trial = try_agent(folder, messages, context, budget, debug)
    conversation = trial.conversation
    fault = conversation.error or conversation.skipped
    if as_json:
        summary = {"error": fault, "warnings": trial.warnings, "spent_usd": trial.spent_usd}
        print_json({"turns": [turn.to_json() for turn in trial.turns], **summary})
    else:
        print_turns(trial.turns)
    for warning in trial.warnings:
        warn(warning)
    if trial.spent_usd:
        say(f"Spent {usd(trial.spent_usd)}.")
    if fault:
        say(f"{conversation.trace}\n" * bool(debug and conversation.trace) + f"No reply: {fault}")
        raise typer.Exit(ExitCode.INCOMPLETE)
    if any(exchange.reply.is_empty for exchange in conversation.exchanges):
        say("The reply has no text, card, handoff, request or action, so it would fail the check `answered`.")
        raise typer.Exit(ExitCode.FAIL)
