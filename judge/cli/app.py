"""The `judge` command: finds the subcommand, and turns every error into a message and an exit code."""

import atexit
import gc
import io
import os
import signal
import sys
import traceback
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from judge.cli.output import say
from judge.core import secrets
from judge.core.errors import ExitCode, JudgeError, did_you_mean
from judge.core.version import VERSION
from judge.render.ci_logs import commands_defused

# Each module has a Typer `app`. Only the one in use is imported, which keeps start-up quick.
_COMMANDS = {
    "Set up": {
        "init": "init",
        "validate": "validate",
        "try": "try_message",
        "import": "import_cases",
        "schema": "schema",
    },
    "Grow the set": {"draft": "draft", "audit": "audit"},
    "Run and read": {"run": "run", "regrade": "regrade", "runs": "runs", "show": "show", "report": "report"},
    "Learn from failures": {"themes": "themes", "promote": "promote"},
    "Track changes": {"compare": "compare", "baseline": "baseline", "history": "history"},
    "Trust the judge": {"rubric": "rubric", "review": "review", "labels": "labels", "calibrate": "calibrate"},
    "Decide": {"shadow": "shadow", "ship": "ship", "bench": "bench"},
    "Money": {"spend": "spend", "cache": "cache"},
}
_MODULES = {name: (panel, module) for panel, commands in _COMMANDS.items() for name, module in commands.items()}


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _MODULES:
            ctx.fail(f'No such command "{cmd_name}".{did_you_mean(cmd_name, _MODULES)}')
        panel, module = _MODULES[cmd_name]
        command: Any = get_command(import_module(f"judge.cli.{module}").app)
        command.name, command.rich_help_panel = cmd_name, panel
        _drop_type_names(command)
        return command

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _drop_type_names(self)
        # Taken out here, so that it works before or after any subcommand.
        ctx.meta["debug"] = "--debug" in args
        return super().parse_args(ctx, [arg for arg in args if arg != "--debug"])

    def invoke(self, ctx: Any) -> Any:
        secrets.remember_environment()
        with commands_defused():
            return self._invoke_explained(ctx)

    def _invoke_explained(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.Abort, typer.TyperException):
            raise
        except BrokenPipeError:
            # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(ExitCode.INCOMPLETE) from None
        except (Exception, KeyboardInterrupt) as error:
            if ctx.meta["debug"]:
                say(traceback.format_exc())
            message, code = _explain(error)
            say(message)
            raise typer.Exit(code) from error


def _drop_type_names(command: Any) -> None:
    """Typer's help shows `<bool>` after a switch and `<path>` after an argument, and has no setting against it."""
    for parameter in command.get_params(command.context_class(command)):
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: ""
    for subcommand in getattr(command, "commands", {}).values():
        _drop_type_names(subcommand)


def _explain(error: BaseException) -> tuple[str, ExitCode]:
    if isinstance(error, JudgeError):
        return str(error), error.exit_code
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted.", ExitCode.INCOMPLETE
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}. Fix that and run the command again.", ExitCode.INCOMPLETE
    problem = f"{type(error).__name__}: {error}"
    return f"This is a bug in judge ({problem}). Run again with --debug, and report what it prints.", ExitCode.BUG


app = typer.Typer(cls=_LazyGroup, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"judge {VERSION}")
        raise typer.Exit


@app.callback(epilog="Exit codes: 0 pass, 1 a gate failed, 2 bad input, 3 incomplete, 4 a bug in judge.")
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Print tracebacks. Works with every command.")] = False,
) -> None:
    """Test a customer-support chat agent against a golden set, within a hard budget."""


def main() -> None:
    """Sets the interpreter up too, which the Python API leaves to its host."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console in a legacy code page must not crash on a customer's emoji.
            stream.reconfigure(errors="backslashreplace")
    # Where no run is under way to wind down, SIGTERM ends the command as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports and cases make many objects and little garbage. At the default of 700 they are rescanned all the time.
    gc.set_threshold(2_000_000)
    # Nor need they be scanned once more on the way out.
    atexit.register(gc.freeze)
    app(prog_name="judge")
