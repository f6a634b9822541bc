"""Finds the files of an export, tells what each holds, and joins them."""

import shutil
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from judge.core.display import counted, some_of
from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_FILE_BYTES
from judge.formats.files import decoded, display_path, files_under, is_hidden, open_bytes, read_text
from judge.formats.helpdesks.account import Account, Fields, count_of, dig, id_of
from judge.formats.helpdesks.freshdesk import Freshdesk
from judge.formats.helpdesks.intercom import Intercom
from judge.formats.helpdesks.zendesk import Zendesk
from judge.formats.json_stream import parse_json, stream_json
from judge.formats.tables import TABLE_SUFFIXES, Row, Table, read_table, timestamps
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import Setting, raise_any
from judge.formats.ticket_messages import KNOWN_COLUMNS, OWN_LAYOUT, PRIVATE_WHEN, Thread, TicketColumns

Helpdesk = Intercom | Freshdesk | Zendesk
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Starts a stage of so many steps, and gives the function to call after each."""

_HELPDESKS = (Intercom, Freshdesk, Zendesk)
_LONG_LISTS = (
    *("tickets", "audits", "ticket_events", "users", "ticket_metrics", "metric_sets", "satisfaction_ratings"),
    *("conversations", "admins", "results"),
)
_SINGLE = ("ticket", "user", "audit", "ticket_metric")
_ONE_TICKETS_LISTS = ("comments", "audits")
_HEADERS = ("id", "author_id", "requester_id", "status", "field_name", "reopens", "name", "email", "user_id", "score")
_BODIES = ("body", "plain_body", "html_body", "body_text")
_NOT_FOR_ROWS = frozenset({"comments", "conversations", "description", "audits"})
_OUR_FILES = ("labels.jsonl", "calibration.json", "calibrations.jsonl")
_LARGEST_JSON = 8 * MAX_FILE_BYTES
_BEFORE_JSON = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
_MEGABYTE = 2**20


@dataclass(slots=True)
class TicketFiles:
    table: Table
    """The tables joined, or a row for each of a helpdesk's tickets."""
    threads: list[Thread] | None = None
    """Only from a helpdesk. Those of a table depend on its layout."""
    helpdesk: Helpdesk | None = None
    notes: list[str] = field(default_factory=list)


class _ExportFile(NamedTuple):
    name: str
    size: int
    on_disk: Callable[[], AbstractContextManager[Path]]
    """A member of a zip is copied out, and so is a pipe, which can be read only once."""


def read_ticket_files(
    paths: Sequence[Path], columns: TicketColumns, expected: Collection[str], sheet: Setting, progress: Progress
) -> TicketFiles:
    """`expected` names the columns that the caller knows. A helpdesk's other fields are not kept."""
    files = list({file.name: file for path in paths for file in _files_in(path)}.values())
    # Someone who names the column of the roles or the replies has a table of their own.
    is_table = len(files) == 1 and bool(columns.role.value or columns.reply.value or columns.message.value)
    reader, tables, strays = _HelpdeskReader(frozenset(expected) - _NOT_FOR_ROWS, columns), [], []
    with progress("Reading the export, in MB", sum(file.size for file in files) // _MEGABYTE) as step:
        for file in files:
            with file.on_disk() as path:
                if not is_table and reader.read_json(path, file.name, step):
                    continue
                try:
                    table = _table(path, file.name, [*expected, *(_HEADERS if files[1:] else ())], sheet)
                except InputError as error:
                    # Valid JSON that holds no rows, such as a report saved beside the export, is no reason to stop.
                    if not (file.name.endswith(".json") and _is_valid_json(path)):
                        raise
                    strays.append((file.name, error))
                    continue
            if table.is_json or len(files) == 1 or not reader.read_table(table):
                tables.append(table)
        raise_any(problem for _, error in strays for problem in error.problems if not reader.helpdesk)
        found = reader.finish(display_path(paths[0])) if reader.helpdesk else _joined(tables)
    if empty := [table.header.file for table in tables if not table.rows and files[1:]]:
        found.notes.append(f"Empty, as after a failed download: {some_of(empty)}.")
    unread = [*(table.header.file for table in tables if table.rows), *(name for name, _ in strays)]
    if reader.helpdesk and unread:
        found.notes.append(f"Not read, as they are not part of a {reader.helpdesk.name} export: {some_of(unread)}.")
    return found


class _HelpdeskReader:
    def __init__(self, wanted: Collection[str], columns: TicketColumns) -> None:
        self.helpdesk: Helpdesk | None = None
        self._account, self._columns = Account(wanted), columns
        self._problems: list[Problem] = []
        self._first: tuple[Fields, Place] | None = None
        """The record that settled which helpdesk it is."""
        self._on_page: list[tuple[str, str, str]] = []
        """The kind, id and ticket of each record since the last page ended."""

    def read_json(self, path: Path, file: str, step: Callable[[], None]) -> bool:
        """Returns whether it is a helpdesk's JSON, which its first record decides."""
        problems, is_known, done = list[Problem](), False, 0
        with open_bytes(path, any_size=True) as data:
            if not data.read(4096).translate(None, _BEFORE_JSON).startswith((b'{"', b'[{"')):
                return False
            text = decoded(data, Place(file))
            for value in stream_json(text, file, problems, _LONG_LISTS, with_rest=True):
                for record, is_page in _records(value.value):
                    if is_page:
                        self._end_page(record, value.place)
                    elif is_known := is_known or self._knows(record):
                        self._read(record, value.place)
                    else:
                        return False
                while done < data.tell() // _MEGABYTE:
                    done += 1
                    step()
        self._end_page({}, Place(file))
        self._problems += problems if is_known else ()
        return is_known

    def read_table(self, table: Table) -> bool:
        blank = dict.fromkeys(table.columns)
        if not (table.rows and self._knows(blank | table.rows[0].cells)):
            return False
        dated = [name for name in table.columns if name.endswith("_at")]
        times = {
            name: timestamps(table, name, self._columns.date_order, self._columns.zone, related=dated) for name in dated
        }
        for number, row in enumerate(table.rows):
            self._read(blank | row.cells | {name: times[name][number] for name in dated}, row.place)
        self._end_page({}, table.header)
        self._account.notes += map(str, table.warnings)
        if not blank.keys().isdisjoint(_BODIES) and blank.keys().isdisjoint(PRIVATE_WHEN):
            self._account.notes.append(
                f'{table.header.file} has no column "public" or "private", so any private notes in it count as replies.'
            )
        return True

    def finish(self, file: str) -> TicketFiles:
        raise_any(self._problems)
        assert self.helpdesk
        self.helpdesk.finish()
        table, threads = self._account.threads(file)
        notes, name = self._account.notes, self.helpdesk.name
        if not threads:
            raise InputError(
                [
                    Problem(
                        f"This {name} export has no tickets to read. Give the files of its tickets too.", Place(file)
                    ),
                    *map(Problem, notes),
                ]
            )
        if cut := [thread.id for thread in threads if not thread.is_whole]:
            notes.append(
                f"Messages are missing or cut short for {counted(len(cut), 'ticket')} ({some_of(cut, 3)}), whose waits "
                f"and handoffs are not measured. From {name}, add {self.helpdesk.messages_file}."
            )
        return TicketFiles(table, threads, self.helpdesk, notes)

    def _knows(self, record: Any) -> bool:
        if not isinstance(record, dict):
            return False
        first = next(iter(inner), None) if isinstance(inner := record.get("comments"), list) else None
        if not OWN_LAYOUT.isdisjoint(record) or (
            isinstance(first, dict) and (not {"author_id", "created_at"} <= first.keys() or "role" in first)
        ):
            return False
        if "role" in record and not KNOWN_COLUMNS.isdisjoint(record.keys() - {"id", "role", "created_at"}):
            return False
        return any(helpdesk.kind_of(record) for helpdesk in _HELPDESKS)

    def _read(self, record: Any, place: Place) -> None:
        try:
            helpdesk, kind = self._reader_of(record, place)
            helpdesk.read(kind, record, place)
            self._on_page.append((kind, id_of(record.get("id")), id_of(record.get("ticket_id"))))
        except ValueError as error:
            cause = f"a value {error}" if str(error).startswith("is ") else error
            self._problems.append(Problem(f"This record can't be read: {cause}. Export it again, or remove it.", place))
        except (LookupError, TypeError, AttributeError):
            self._problems.append(
                Problem("A field of this record is missing or of the wrong kind. Export it again.", place)
            )

    def _reader_of(self, record: Fields, place: Place) -> tuple[Helpdesk, str]:
        if self.helpdesk and (kind := self.helpdesk.kind_of(record)) and kind != "tickets":
            return self.helpdesk, kind
        for helpdesk in _HELPDESKS:
            if kind := helpdesk.kind_of(record):
                self.helpdesk = self.helpdesk or helpdesk(self._account)
                self._first = self._first or (record, place)
                if isinstance(self.helpdesk, helpdesk):
                    return self.helpdesk, kind
                if Freshdesk.name in (helpdesk.name, self.helpdesk.name):
                    _require_status(*self._first)
                    _require_status(record, place)
                both = f"This is from {helpdesk.name}, and {self._first[1]} is from {self.helpdesk.name}."
                raise InputError(f"{both} Give one helpdesk's files at a time.", place)
        raise ValueError("it is no ticket, message, event, user or rating")

    def _end_page(self, page: Fields, place: Place) -> None:
        records, self._on_page = self._on_page, []
        ticket = self.helpdesk.end_page(page, place) if self.helpdesk else ""
        follows = [
            dig(page, *keys) for keys in (("next_page",), ("meta", "has_more"), ("pages", "next"), ("after_url",))
        ]
        has_more = any(follows) and not page.get("end_of_stream") and dig(page, "meta", "has_more") is not False
        if not records:
            # A list may end with an empty page.
            for (kind, owner), listing in self._account.listings.items() if page and not has_more else ():
                listing.has_last_page |= not owner and kind in page
            return
        # What a page loads beside its own list, such as the users of its tickets, is not counted by it.
        kinds = Counter(kind for kind, _, _ in records)
        kind = next((one for one in ("tickets", *_ONE_TICKETS_LISTS) if one in kinds), records[0][0])
        owners = {owner or ticket for one, _, owner in records if one == kind}
        owner = owners.pop() if kind in _ONE_TICKETS_LISTS and len(owners) == 1 else ""
        if kind == "comments" and not owner:
            return
        listing = self._account.listings[kind, owner]
        listing.ids.update(name or f"{place} {number}" for number, (one, name, _) in enumerate(records) if one == kind)
        total = next((page[key] for key in ("total_count", "count", "total") if id_of(page.get(key)).isdigit()), None)
        listing.total, listing.has_last_page = (
            max(listing.total, count_of(total) or 0),
            listing.has_last_page or not has_more,
        )


def _require_status(record: Fields, place: Place) -> None:
    """A ticket that was cut down to a few fields is taken for Zendesk's, unless its status is one of Freshdesk's."""
    is_guess = Zendesk.kind_of(record) == "tickets" and not Freshdesk.kind_of(record)
    if is_guess and means_no_value(record.get("status")):
        raise InputError(
            "This ticket has no status, and nothing else shows that it is Freshdesk's. Give it one, or remove it.",
            place,
        )


def _records(value: Any) -> Iterator[tuple[Any, bool]]:
    """The records in a value, and after them the page that lists them. Each with whether it is a page."""
    if isinstance(value, list):
        yield from ((item, False) for item in value)
        return
    is_page = isinstance(value, dict) and "id" not in value
    keys = [key for key in (*_LONG_LISTS, "comments", *_SINGLE) if key in value] if is_page else []
    if not keys or not all(isinstance(value[key], list | dict) for key in keys):
        yield value, False
        return
    for key in keys:
        yield from ((item, False) for item in (value[key] if isinstance(value[key], list) else [value[key]]))
    yield value | ({"ticket_id": dig(value, "ticket", "id")} if "ticket" in keys else {}), True


def _joined(tables: list[Table]) -> TicketFiles:
    """A row that an earlier file has too counts once."""
    first, *others = [table for table in tables if table.rows] or tables
    if not others:
        return TicketFiles(first)
    rows: dict[tuple[str, int], Row] = {}
    for table in (first, *others):
        if len(table.columns.keys() & first.columns.keys()) * 2 <= len(table.columns.keys() | first.columns.keys()):
            raise InputError(
                f"This table has other columns than {first.header.file}, and is no file of Zendesk, Intercom or "
                "Freshdesk. Name only the files that belong together.",
                table.header,
            )
        seen = Counter[str]()
        for row in table.rows:
            content = repr(sorted((name, text) for name in row.cells if (text := row.text(name))))
            seen[content] += 1
            rows.setdefault((content, seen[content]), row)
    columns = {name: header for table in tables for name, header in table.columns.items()}
    warnings = tuple(warning for table in tables for warning in table.warnings)
    twice = sum(len(table.rows) for table in tables) - len(rows)
    notes = [f"Counted once: {counted(twice, 'row')} found in more than one file."] if twice else []
    return TicketFiles(replace(first, columns=columns, rows=list(rows.values()), warnings=warnings), notes=notes)


def _files_in(path: Path) -> list[_ExportFile]:
    name = display_path(path)
    if path.is_dir():
        problems: list[Problem] = []
        inside = [one for one in files_under(path, problems) if _is_data(one.name) or one.suffix.lower() == ".zip"]
        raise_any(problems)
        files = [file for one in inside for file in _files_in(one)]
    elif path.suffix.lower() == ".zip":
        with _archive(path) as archive:
            members = sorted(archive.infolist(), key=lambda member: member.filename)
        files = [
            _ExportFile(f"{name}/{member.filename}", member.file_size, partial(_copy, path, member))
            for member in members
            if _is_data(member.filename) and not any(map(is_hidden, PurePosixPath(member.filename).parts))
        ]
    elif path.is_file():
        files = [_ExportFile(name, path.stat().st_size, lambda: nullcontext(path))]
    else:
        files = [_ExportFile(name, 0, partial(_copy, path))]
    if not files:
        raise InputError("There is no JSON, CSV or spreadsheet file in here. Check the path.", Place(name))
    limit = f"The file is larger than {_LARGEST_JSON // _MEGABYTE:,} MB. Export a shorter period."
    raise_any(Problem(limit, Place(file.name)) for file in files if file.size > _LARGEST_JSON)
    return files


def _is_valid_json(path: Path) -> bool:
    try:
        parse_json(read_text(path))
    except (ValueError, InputError):
        return False
    return True


def _is_data(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES) and PurePosixPath(name).name not in _OUR_FILES


@contextmanager
def _archive(path: Path) -> Iterator[ZipFile]:
    try:
        with open_bytes(path, any_size=True) as data, ZipFile(data) as archive:
            yield archive
    except (BadZipFile, RuntimeError, EOFError, zlib.error):
        problem = "This zip is damaged or has a password. Download it again, or unpack it and name the folder."
        raise InputError(problem, Place(display_path(path))) from None


@contextmanager
def _copy(path: Path, member: ZipInfo | None = None) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy" + PurePosixPath(member.filename if member else path.name).suffix)
        with copy.open("wb") as target, ExitStack() as stack:
            source = stack.enter_context(_archive(path)).open(member) if member else open_bytes(path)
            shutil.copyfileobj(stack.enter_context(source), target)
        yield copy


def _table(path: Path, file: str, expected: Collection[str], sheet: Setting) -> Table:
    """With its places in `file`, of which `path` may be a copy."""

    def renamed(problems: Iterable[Problem]) -> list[Problem]:
        return [Problem(one.message, one.place and Place(file, one.place.line)) for one in problems]

    try:
        table = read_table(path, expected=expected, sheet=sheet)
    except InputError as error:
        raise error if display_path(path) == file else InputError(renamed(error.problems)) from None
    if display_path(path) == file:
        return table
    rows = [Row(Place(file, row.place.line), row.cells) for row in table.rows]
    return replace(table, header=Place(file, table.header.line), rows=rows, warnings=tuple(renamed(table.warnings)))
