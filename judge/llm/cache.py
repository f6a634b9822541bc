"""Paid answers, kept by the digest of all that decided them. Nothing is ever evicted or unpickled."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import diskcache

from judge.core.errors import require_readable

FORMAT = 1
T = TypeVar("T")

_SETTINGS = {"eviction_policy": "none", "cull_limit": 0, "disk_min_file_size": 2**31 - 1}


class _TextOnlyDisk(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles what it finds (CVE-2025-69872), and CI caches are shared."""

    def fetch(self, mode: int, filename: str, value: object, read: bool) -> object:
        return value if mode == diskcache.core.MODE_RAW else None

    def get(self, key: object, raw: bool) -> object:
        return key if raw else None

    def remove(self, file_path: str) -> None:
        """We keep no files, so a row that names one was not written by us."""


class _CheckedCache(diskcache.Cache):  # type: ignore[misc]
    def reset(self, key: str, *args: Any, **kwargs: Any) -> Any:
        # diskcache sets an attribute for each row of its settings table, whatever the row's name.
        if key not in diskcache.DEFAULT_SETTINGS and key not in diskcache.core.METADATA:
            raise sqlite3.DatabaseError(f"unknown setting {key!r}")
        return super().reset(key, *args, **kwargs)


class AnswerCache:
    """Trouble with the cache is a warning, never the end of a run."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "cache"
        self.warnings: list[str] = []
        self._cache: Any = None
        self._opening = threading.Lock()

    def require_readable(self) -> None:
        marker = self.folder / "format"
        written = marker.read_bytes().strip() if marker.is_file() else b""
        if written.isdigit():
            require_readable(int(written), FORMAT, self.folder)

    def get(self, key: str) -> dict[str, Any] | None:
        return _decode(self._guarded(lambda cache: cache.get(key)))

    def put(self, key: str, entry: dict[str, Any]) -> None:
        """Blocks while another process writes, so call it off the event loop."""
        self._guarded(lambda cache: cache.set(key, json.dumps(entry), retry=True))

    def entries(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for key in self._guarded(list) or ():
            if isinstance(key, str) and (entry := self.get(key)):
                yield key, entry

    def delete(self, key: str) -> None:
        self._guarded(lambda cache: cache.delete(key, retry=True))

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()
            self._cache = None

    def _guarded(self, use: Callable[[Any], T]) -> T | None:
        for _ in range(2):
            try:
                return use(self._open())
            except (sqlite3.DatabaseError, OSError, diskcache.Timeout) as error:
                if not _is_damage(error):
                    self._warn(f"The cache in {self.folder} could not be used ({error}).")
                    return None
                self._set_aside(error)
        return None

    def _open(self) -> Any:
        with self._opening:
            if self._cache is None:
                self.require_readable()
                self.folder.mkdir(parents=True, exist_ok=True)
                if not (self.folder / "format").exists():
                    (self.folder / "format").write_text(f"{FORMAT}\n", encoding="utf-8")
                self._cache = _CheckedCache(str(self.folder), disk=_TextOnlyDisk, **_SETTINGS)
            return self._cache

    def _set_aside(self, error: Exception) -> None:
        with self._opening:
            self.close()
            aside = self.folder.with_name(f"cache.corrupt-{time.time_ns()}")
            self.folder.rename(aside)
        self._warn(f"The cache was corrupt ({error}). It is set aside as {aside}, and a new one is started.")

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


def _is_damage(error: Exception) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return "no such" in str(error) or "malformed" in str(error)
    return isinstance(error, sqlite3.DatabaseError)


def _decode(value: object) -> dict[str, Any] | None:
    try:
        entry = json.loads(value) if isinstance(value, str) else None
    except ValueError:
        return None
    return entry if isinstance(entry, dict) and isinstance(entry.get("answer"), dict) else None
