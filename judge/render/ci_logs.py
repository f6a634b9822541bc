"""Keeps other people's text from being obeyed as a command by the CI system that reads our output."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

# GitHub obeys `::` at the start of a line and `##[` anywhere; Azure `##vso[`, and TeamCity `##teamcity[`.
_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|#(?=#(?:vso|teamcity)?\[)", re.MULTILINE | re.IGNORECASE)


def defused(text: str) -> str:
    """A command's first character is spelled as JSON would, so that JSON still reads the same."""
    if "::" not in text and "##" not in text:
        return text
    return _COMMAND.sub(lambda match: f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}", text)


@contextmanager
def commands_defused() -> Iterator[None]:
    """Whatever is printed meanwhile is defused, unless it goes to a terminal."""
    with redirect_stdout(_for_a_log(sys.stdout)), redirect_stderr(_for_a_log(sys.stderr)):
        yield


def print_command(line: str, stream: TextIO) -> None:
    """A command of our own, which the CI system is meant to obey."""
    print(line, file=stream.original if isinstance(stream, _Defusing) else stream)


def _for_a_log(stream: TextIO) -> TextIO:
    return stream if stream.isatty() else cast(TextIO, _Defusing(stream))


class _Defusing:
    def __init__(self, stream: TextIO) -> None:
        self.original = stream

    def write(self, text: str) -> int:
        self.original.write(defused(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)
