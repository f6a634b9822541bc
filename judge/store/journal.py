"""Append-only records that belong in version control, such as labels and calibrations."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from judge.core.errors import Place, require_readable
from judge.formats.files import display_path
from judge.store import layout
from judge.store.lines import encode_line

T = TypeVar("T")

FORMAT = 1
_MERGE_MARKS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def append(path: Path, records: Iterable[dict[str, Any]], home: Path) -> None:
    """All on disk when it returns, else none. Lines stand alone, so two copies of a file merge by keeping both."""
    content = b"".join(encode_line({"format": FORMAT} | record) for record in records)
    home.mkdir(parents=True, exist_ok=True)
    layout.keep_out_of_git(home)
    # The lock is kept in the home, so that it is never committed with the file.
    with FileLock(home / ".journal.lock"), path.open("a+b", buffering=0) as file:
        if size := file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            content = content if file.read(1) == b"\n" else b"\n" + content
        try:
            while content:
                content = content[file.write(content) :]
            os.fsync(file.fileno())
        except OSError as error:
            file.truncate(size)
            raise OSError(error.errno, error.strerror, display_path(path)) from error


def read(path: Path, read_record: Callable[[dict[str, Any]], T], damaged: list[str] | None = None) -> Iterator[T]:
    """Both sides of a merge conflict are read. A damaged line is left out, and noted in `damaged`."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip() or line.startswith(_MERGE_MARKS):
                continue
            try:
                record = json.loads(line)
                require_readable(max(1, record["format"]), FORMAT, path)
                yield read_record(record)
            except (ValueError, LookupError, TypeError):
                if damaged is not None:
                    damaged.append(f"{Place(str(path), number)}: this line is damaged, so it is left out.")


def can_append(path: Path) -> bool:
    return os.access(path, os.W_OK) if path.exists() else path.parent.is_dir() and os.access(path.parent, os.W_OK)
