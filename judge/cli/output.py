"""What every command shares: its Typer app, `--json`, and the two output streams."""

import json
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from judge.core.display import inert
from judge.core.errors import ExitCode
from judge.core.secrets import redact

if TYPE_CHECKING:
    from judge.core.grade import Decision

JSON_FORMAT = 1
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object. All else goes to standard error.")]

RUN_HELP = "A run's folder, its id, its label, latest, or latest~N."
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)]
ReviewerOption = Annotated[
    str | None, typer.Option("--reviewer", "--rater", metavar="NAME", help="Who labels. Else the site asks.")
]

_EXIT_CODES = {"pass": ExitCode.PASS, "fail": ExitCode.FAIL, "incomplete": ExitCode.INCOMPLETE}


def command_app() -> typer.Typer:
    """The app of one command's module."""
    return typer.Typer(add_completion=False)


def group_app(help: str, *examples: str) -> typer.Typer:
    """The same, for a command with subcommands."""
    return typer.Typer(add_completion=False, help=help, epilog=example(*examples), no_args_is_help=True)


def example(*commands: str) -> str:
    """The epilog of a command's help."""
    return "\n\n".join(["[bold]Example[/bold]", *commands])


def say(message: str) -> None:
    """Tell the user something that is not the command's result."""
    print(inert(redact(message)), file=sys.stderr)


def warn(message: object) -> None:
    say(f"Warning: {message}")


def print_text(text: str) -> None:
    """A command's result, where it may quote what others wrote."""
    print(inert(redact(text)), flush=True)


def print_json(data: Mapping[str, Any]) -> None:
    """A value that is an iterator is written as an array, item by item, so that a large one is never held whole."""
    write, encode = sys.stdout.write, json.JSONEncoder(allow_nan=False).encode
    write(f'{{"format": {JSON_FORMAT}')
    for key, value in data.items():
        if key == "format":
            continue
        write(f", {encode(key)}: ")
        if isinstance(value, Iterator):
            write("[")
            for number, item in enumerate(value):
                write(f", {encode(item)}" if number else encode(item))
            write("]")
        else:
            write(encode(value))
    write("}\n")
    sys.stdout.flush()


def exit_with(decision: "Decision") -> NoReturn:
    raise typer.Exit(_EXIT_CODES[decision])
