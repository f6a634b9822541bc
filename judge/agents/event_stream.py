"""A parser of server-sent events, fed with bytes as they arrive."""

import codecs
import re
from collections.abc import Iterator

_LINE_END = re.compile(r"\r\n|\r|\n")


class EventParser:
    """Gives each event as its name and its data, however the bytes were split."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
        self._line: list[str] = []
        self._after_return = False
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> Iterator[tuple[str, str]]:
        text = self._decoder.decode(chunk)
        if not text:
            return
        # A line that ended in CR has been dealt with, and its LF may only come now.
        fresh = text.removeprefix("\n") if self._after_return else text
        self._after_return = text.endswith("\r")
        *ends, rest = _LINE_END.split(fresh)
        for end in ends:
            line, self._line = "".join([*self._line, end]), []
            yield from self._take(line)
        if rest:
            self._line.append(rest)

    @property
    def is_mid_line(self) -> bool:
        return bool(self._line or self._decoder.getstate()[0])

    def finish(self) -> Iterator[tuple[str, str]]:
        """The last event, from a server that left out the blank line after it."""
        yield from self.feed(b"\r\r")

    def _take(self, line: str) -> Iterator[tuple[str, str]]:
        if not line:
            # Browsers drop a named event with no data, but servers send `event: done` like that.
            if self._data or self._name:
                yield self._name or "message", "\n".join(self._data)
            self._name, self._data = "", []
            return
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.removeprefix(" ")
