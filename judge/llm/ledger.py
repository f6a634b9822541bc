"""The durable record of every model call. A call is written here, at its worst-case cost, before it is made."""

import os
import socket
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import ROUND_CEILING, Decimal
from pathlib import Path
from typing import Literal

from judge.core.budgets import Limits
from judge.core.errors import IncompleteError, require_readable
from judge.llm.chat import Purpose, Usage

FORMAT = 1
Scope = Literal["run", "day", "month"]
Basis = Literal["reserved", "metered", "estimated", "refused"]
"""`reserved` is a call that never came back. Like `estimated`, it is charged its whole reservation."""
BatchRecord = tuple[str, str]
"""Whose batch a call is, and what collecting it takes. It changes in one transaction with the call's charge."""
_NANO = 10**9
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, run TEXT NOT NULL, purpose TEXT NOT NULL, model TEXT NOT NULL,
    basis TEXT NOT NULL, reserved_nano INTEGER NOT NULL, charged_nano INTEGER NOT NULL,
    input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER, cache_write_tokens INTEGER,
    reasoning_tokens INTEGER, host TEXT NOT NULL, pid INTEGER NOT NULL, due REAL NOT NULL);
CREATE INDEX IF NOT EXISTS calls_by_run ON calls (run);
CREATE INDEX IF NOT EXISTS calls_in_flight ON calls (due) WHERE basis = 'reserved';
CREATE TABLE IF NOT EXISTS totals (scope TEXT PRIMARY KEY, charged_nano INTEGER NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Made with the first batch. A release that knows none still reads the ledger, and sees each as one call.
_BATCHES = "CREATE TABLE IF NOT EXISTS batches (call INTEGER PRIMARY KEY, owner TEXT NOT NULL, record TEXT NOT NULL)"


@dataclass(frozen=True, slots=True)
class BookedCall:
    at: str
    run: str
    purpose: str
    model: str
    basis: Basis
    reserved: Decimal
    charged: Decimal
    usage: Usage | None

    @property
    def is_estimated(self) -> bool:
        return self.basis in ("reserved", "estimated")


@dataclass(frozen=True, slots=True)
class Denial:
    """The limit that a call does not fit under."""

    scope: Scope
    limit: Decimal
    spent: Decimal

    @property
    def room(self) -> Decimal:
        return self.limit - self.spent


class Ledger:
    """Safe across processes."""

    def __init__(self, home: Path) -> None:
        self._path = ledger_path(home)
        home.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._db = sqlite3.connect(self._path, timeout=20, isolation_level=None)
            found = self._db.execute("PRAGMA user_version").fetchone()[0]
            require_readable(found or FORMAT, FORMAT, self._path)
            if not found:
                self._create()

    def _create(self) -> None:
        for patience in range(100, -1, -1):
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # This pragma ignores the busy timeout, and two processes may create the ledger at once.
                if "locked" not in str(error) or not patience:
                    raise
                time.sleep(0.05)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def tightest(self, limits: Limits, at: str | None = None) -> Denial | None:
        """Of the day's and the month's limit, the one with the least room."""
        scopes = _scopes("", at or datetime.now(UTC).isoformat())
        calendar: dict[Scope, Decimal | None] = {"day": limits.day_usd, "month": limits.month_usd}
        with self._explained():
            found = [Denial(name, usd, self._total(scopes[name])) for name, usd in calendar.items() if usd is not None]
        return min(found, key=lambda denial: denial.room, default=None)

    def reserve(
        self,
        run: str,
        purpose: Purpose,
        model: str,
        amount: Decimal,
        limits: Limits,
        seconds: float,
        batch: BatchRecord | None = None,
    ) -> int | Denial:
        """Book `amount` for a call that is over within `seconds`, if it fits under the day's and the month's limit."""
        at, nano = datetime.now(UTC).isoformat(timespec="milliseconds"), _to_nano(amount)
        scopes = _scopes(run, at)
        with self._transaction(durable=True):
            if nano and (tightest := self.tightest(limits, at)) and _to_usd(nano) > tightest.room:
                return tightest
            self._add(scopes, nano)
            row = (at, run, purpose, model, nano, nano, socket.gethostname(), os.getpid(), time.time() + seconds)
            cursor = self._db.execute(
                "INSERT INTO calls (at, run, purpose, model, basis, reserved_nano, charged_nano, host, pid, due)"
                " VALUES (?, ?, ?, ?, 'reserved', ?, ?, ?, ?, ?)",
                row,
            )
            self._put_batch(cursor.lastrowid or 0, batch)
            return cursor.lastrowid or 0

    def settle(
        self, call: int, basis: Basis, amount: Decimal, usage: Usage | None = None, batch: BatchRecord | None = None
    ) -> None:
        nano = _to_nano(amount)
        tokens = [getattr(usage, name, None) for name in Usage.__slots__]
        # A settlement lost to a power cut leaves the reservation standing, which is safe.
        with self._transaction(durable=False):
            run, at, before = self._db.execute(
                "SELECT run, at, charged_nano FROM calls WHERE id = ?", (call,)
            ).fetchone()
            self._add(_scopes(run, at), nano - before)
            self._db.execute(
                "UPDATE calls SET basis = ?, charged_nano = ?, input_tokens = ?, output_tokens = ?, cached_tokens = ?,"
                " cache_write_tokens = ?, reasoning_tokens = ? WHERE id = ?",
                (basis, nano, *tokens, call),
            )
            self._put_batch(call, batch)

    def save_batch(self, call: int, batch: BatchRecord) -> None:
        with self._transaction(durable=True):
            self._put_batch(call, batch)

    def batches(self, owner: str) -> list[tuple[int, str, Decimal, str]]:
        """Each one's call, run, reservation and record, oldest first."""
        query = (
            "SELECT call, run, reserved_nano, record FROM batches JOIN calls ON id = call WHERE owner = ? ORDER BY id"
        )
        with self._explained():
            self._db.execute(_BATCHES)
            return [(call, run, _to_usd(nano), text) for call, run, nano, text in self._db.execute(query, (owner,))]

    def _put_batch(self, call: int, batch: BatchRecord | None) -> None:
        if batch:
            self._db.execute("INSERT OR REPLACE INTO batches VALUES (?, ?, ?)", (call, *batch))

    def others_in_flight(self, run: str) -> bool:
        """Whether a live call of another run may yet hand back part of its reservation."""
        query = "SELECT DISTINCT host, pid FROM calls WHERE basis = 'reserved' AND due > ? AND run != ?"
        with self._explained():
            return any(_may_be_alive(host, pid) for host, pid in self._db.execute(query, (time.time(), run)).fetchall())

    def entries(self, run: str | None = None) -> Iterator[BookedCall]:
        only = "WHERE run = ?" if run else ""
        query = (
            "SELECT at, run, purpose, model, basis, reserved_nano, charged_nano, input_tokens, output_tokens,"
            f" cached_tokens, cache_write_tokens, reasoning_tokens FROM calls {only} ORDER BY id"
        )
        with self._explained():
            for at, owner, purpose, model, basis, reserved, charged, *tokens in self._db.execute(
                query, (run,) if run else ()
            ):
                usage = None if tokens[0] is None else Usage(*tokens)
                yield BookedCall(at, owner, purpose, model, basis, _to_usd(reserved), _to_usd(charged), usage)

    def _total(self, scope: str) -> Decimal:
        row = self._db.execute("SELECT charged_nano FROM totals WHERE scope = ?", (scope,)).fetchone()
        return _to_usd(row[0] if row else 0)

    def _add(self, scopes: dict[Scope, str], nano: int) -> None:
        self._db.executemany(
            "INSERT INTO totals VALUES (?1, ?2) ON CONFLICT (scope) DO UPDATE SET charged_nano = charged_nano + ?2",
            [(scope, nano) for scope in scopes.values()],
        )

    @contextmanager
    def _transaction(self, durable: bool) -> Iterator[None]:
        with self._explained():
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            # Starting afresh would forget today's spending, so that is the user's decision.
            damaged = not isinstance(error, sqlite3.OperationalError)
            remedy = "Restore it, or move it away to count from zero" if damaged else "Check the disk, then resume"
            raise IncompleteError(
                f"{self._path}: the ledger can't be used ({error}), so no model is called. {remedy}."
            ) from error


def booked_calls(home: Path, run: str | None = None) -> list[BookedCall]:
    if not ledger_path(home).exists():
        return []
    with closing(Ledger(home)) as ledger:
        return list(ledger.entries(run))


def ledger_path(home: Path) -> Path:
    return home / "ledger.sqlite"


def _scopes(run: str, at: str) -> dict[Scope, str]:
    return {"run": f"run:{run}", "day": f"day:{at[:10]}", "month": f"month:{at[:7]}"}


def _to_nano(amount: Decimal) -> int:
    return int((amount * _NANO).to_integral_value(ROUND_CEILING))


def _to_usd(nano: int) -> Decimal:
    return Decimal(nano) / _NANO


def _may_be_alive(host: str, pid: int) -> bool:
    import psutil

    return host != socket.gethostname() or bool(psutil.pid_exists(pid))
