"""Any program as the agent: one process a turn, JSON in and JSON out, with no shell."""

import json
import shlex
import sys
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from typing import Any

from judge.agents.base import AgentFault, Answer, Request, Send, Transport, parse_answer, timed
from judge.agents.processes import Children, find_program
from judge.agents.templates import Template
from judge.core.agent_settings import CommandSettings
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.llm.chat import ModelSource

_SHELL_WORDS = frozenset({"|", "||", "&&", ";", "<", ">", ">>", "2>&1"})


class CommandTransport(Transport):
    def __init__(self, settings: CommandSettings, golden_set: GoldenSet, models: ModelSource) -> None:
        self._arguments = _arguments(settings, golden_set.folder)
        self._body = Template(settings.body or "{{request}}", "agent.body")
        if not self._body.sends_message:
            raise InputError("agent.body never sends the customer's message. Put {{message}} where it belongs.")
        self._timeout = settings.timeout
        self._children = Children(golden_set.folder, settings.env)

    def payload(self, request: Request) -> Any:
        return self._body.fill(request)

    def session(self) -> AbstractAsyncContextManager[Send]:
        return nullcontext(self._send)

    async def _send(self, request: Request) -> Answer:
        line = json.dumps(self.payload(request)).encode() + b"\n"
        child = await self._children.spawn(self._arguments)
        try:
            async with timed(self._timeout) as clock:
                child.write(line, last=True)
                output = await child.read_all()
        except AgentFault as fault:
            fault.trace = child.take_stderr() or None
            raise
        finally:
            child.kill()
        if child.exit_code != 0:
            raise child.death()
        if not output.strip():
            raise AgentFault("the agent printed nothing to standard output", child.take_stderr())
        try:
            text = output.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise AgentFault("the agent's output is not UTF-8", raw=output.decode(errors="replace")) from None
        remedy = '. Print one JSON value, such as {"text": "Hello"}, and send logs to standard error'
        return Answer(parse_answer(text, remedy), clock())

    async def close(self) -> None:
        await self._children.close()


def _arguments(settings: CommandSettings, folder: Path) -> list[str]:
    words = list(settings.command)
    if len(words) == 1 and not find_program(words[0], folder, settings.env):
        words = _split(words[0])
    if program := find_program(words[0], folder, settings.env):
        return [program, *words[1:]]
    if (folder / words[0]).is_file():
        remedy = f"Make it so, or put its interpreter first, as in [node, {words[0]}]."
        raise InputError(f"agent.command: {words[0]} is not executable. {remedy}")
    raise InputError(f'agent.command: there is no program "{words[0]}" on PATH or in the set\'s folder.')


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        # A backslash parts folders there, and a lone apostrophe is part of a name.
        lexer.escape, lexer.quotes = "", '"' if line.count("'") % 2 else lexer.quotes
    try:
        words = list(lexer)
    except ValueError:
        raise InputError("agent.command has a quote that is never closed. Write it as a list of words.") from None
    if found := sorted(_SHELL_WORDS.intersection(words)):
        raise InputError(f'agent.command is run with no shell, so "{found[0]}" would not work. Put it in a script.')
    return words
