"""Files that survive a kill and a full disk: append-only JSON Lines, whole replacements and locks."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import orjson
from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from judge.core.errors import InputError, Place
from judge.core.model import Model
from judge.core.secrets import holds_secret, redact_data

T = TypeVar("T")
_CHUNK = 1 << 16
_LINES_AT_ONCE = 200
_AS_A_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATETIME


class LineWriter:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("ab", buffering=0)
        self._records: list[dict[str, Any]] = []
        self._waiting = bytearray()
        self._file.truncate(_whole_length(path))

    def add(self, record: dict[str, Any]) -> None:
        """The record must stay as it is until `flush`, which makes it safe from a kill."""
        self._records.append(record)

    def flush(self) -> None:
        self._waiting += _encode_all(self._records)
        self._records.clear()
        try:
            while self._waiting:
                del self._waiting[: self._file.write(self._waiting)]
        except OSError as error:
            error.filename = str(self._path)
            raise

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                self.flush()


def encode_line(record: dict[str, Any]) -> bytes:
    """A model in the record is stored as it was written."""
    return _encode_all([record])


def write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    left = iter(records)
    with path.open("wb") as file:
        while lines := _encode_all(islice(left, _LINES_AT_ONCE)):
            file.write(lines)


def read_lines(path: Path, read: Callable[[dict[str, Any]], T], damaged: list[str] | None = None) -> Iterator[T]:
    """A torn last line is passed over. Other damage is noted in `damaged`, or is an error when that is None."""
    if damaged is not None and not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield read(json.loads(line))
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                place = Place(str(path), number)
                if damaged is None:
                    raise InputError("this line is damaged. Restore the file, or run the set again.", place) from error
                if line.endswith(b"\n") and line.strip():
                    damaged.append(f"{place}: this line is damaged, so what it held counts as not measured.")


def replace_file(path: Path, content: bytes) -> None:
    """The file is whole, old or new, whenever we are stopped."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, when_held: Callable[[], None]) -> Iterator[None]:
    """If another process has the lock, calls `when_held`, and then waits unless that raises."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        when_held()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _encode_all(records: Iterable[dict[str, Any]]) -> bytes:
    lines = list(map(_encode, records))
    if not holds_secret(together := b"".join(lines)):
        return together
    return b"".join(_encode(redact_data(json.loads(line))) if holds_secret(line) else line for line in lines)


def _encode(record: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(record, _jsonable, _AS_A_LINE)
    except orjson.JSONEncodeError:
        # It refuses an integer over 64 bits, and a lone surrogate, which here comes out as its JSON escape.
        text = json.dumps(record, ensure_ascii=False, separators=(",", ":"), default=_jsonable)
        return f"{text}\n".encode(errors="backslashreplace")


def _jsonable(value: object) -> Any:
    return value.as_written() if isinstance(value, Model) else to_jsonable_python(value)


def _whole_length(path: Path) -> int:
    """The length up to the last line end, so that appending does not glue a record to a torn one."""
    with path.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end > 0:
            start = file.seek(max(0, end - _CHUNK))
            if (newline := file.read(end - start).rfind(b"\n")) >= 0:
                return start + newline + 1
            end = start
    return 0
