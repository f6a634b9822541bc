"""Reads another tool's records: one a case, with lists, chats and tool calls packed into cells."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

from judge.core.display import some_of
from judge.core.errors import InputError, Place, Problem
from judge.core.model import plain_data
from judge.core.reply import PARAGRAPH_BREAK, UNPARSED
from judge.formats.chat import Call, LoggedMessage, read_call, read_messages, reply_parts
from judge.formats.chat.parts import first_of
from judge.formats.json_stream import parse_json
from judge.formats.tables import Row, Table, column_name, read_table
from judge.formats.tables.table import cell_text, is_blank, quoted
from judge.importers.drafts import Assertion, CaseDraft, ImportOptions, ImportResult

Fields = Mapping[str, tuple[str, ...]]
"""What each field is called in a tool's files, the current name first. "message" is the customer's message."""

_SOURCED = re.compile("deepeval_source=(?P<source>.*?),deepeval_context=(?P<context>.*)", re.DOTALL)
# NumPy prints an array of texts with no commas, and Python would join them into one.
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")

_CALL_KEYS = ("tools_called", "tool_calls")
_ARGUMENT_KEYS = ("input_parameters", "inputParameters", "args", "arguments")


@dataclass(frozen=True, slots=True)
class Record:
    place: Place
    values: dict[str, Any]
    """By field. Blank ones are left out."""
    headers: Mapping[str, str]
    empty: frozenset[str]
    """The fields that hold an empty list, which says "none" where a blank says nothing."""
    found: ImportResult

    def text(self, name: str) -> str:
        return cell_text(self.values.get(name))

    def read(self, name: str, parse: Callable[[Any], Any]) -> Any:
        """The parsed field, or None if it is blank or unreadable. An unreadable one is listed as dropped."""
        try:
            return parse(self.values[name]) if name in self.values else None
        except ValueError as error:
            self.found.drop(Assertion(self.place, self.headers[name]), str(error))
            return None


def import_records(
    path: Path,
    options: ImportOptions,
    fields: Fields,
    fill: Callable[[Record, CaseDraft], None],
    openers: Iterable[str] = (),
) -> ImportResult:
    """`fill` puts a record into its draft. `openers` are fields that can stand in for the message."""
    if options.message:
        fields = {**fields, "message": (column_name(options.message),)}
    found = ImportResult()
    table = read_source(path, options, [name for names in fields.values() for name in names], found)
    columns = {field: [name for name in names if name in table.columns] for field, names in fields.items()}
    if table.rows and not any(columns[field] for field in ("message", *(() if options.message else openers))):
        raise InputError(
            f'There is no column "{fields["message"][0]}". Name the one that holds the customer\'s message with '
            f"--message. The columns are: {some_of(table.columns.values(), 20)}.",
            table.header,
        )
    headers = {field: table.columns[names[0]] for field, names in columns.items() if names}
    for row in table.rows:
        values, unused = _split(row, columns)
        draft = CaseDraft(row.place)
        empty = frozenset(field for field, names in columns.items() if any(row.cells.get(name) == [] for name in names))
        fill(Record(row.place, values, headers, empty, found), draft)
        if not draft.talk:
            found.skip(row.place, "The row has no message from the customer.")
            continue
        for name, value in unused.items():
            draft.note(table.columns[name], value)
            found.warn(f"{quoted(table.columns[name])} has no equivalent. It is kept in the notes.", row.place)
        found.drafts.append(draft)
    return found


def read_source(path: Path, options: ImportOptions, expected: Iterable[str], found: ImportResult) -> Table:
    table = read_table(path, expected=expected, sheet=options.setting("sheet"))
    pass_on(table.warnings, found)
    return table


def pass_on(problems: Iterable[Problem], found: ImportResult) -> None:
    for problem in problems:
        found.warn(problem.message, problem.place)


def unpack(cell: Any) -> Any:
    """A list or object that a cell holds as JSON or as a Python literal. Any other cell comes back as it is."""
    if not isinstance(cell, str) or not cell.startswith(("[", "{")):
        return cell
    with suppress(ValueError):
        return parse_json(cell)
    if cell.startswith("[") and not _QUOTED.sub("", cell).strip("[] \n"):
        cell = f"[{', '.join(_QUOTED.findall(cell))}]" if _QUOTED.search(cell) else cell
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Only literals are read; a call or a name is refused. JSON then turns tuples and keys into its own kinds.
        return parse_json(json.dumps(ast.literal_eval(cell)))
    return cell


def text_list(cell: Any, separator: str | None = None) -> list[str]:
    items = unpack(cell)
    if isinstance(items, str) and items.startswith(("['", '["')):
        raise ValueError(f"{quoted(cell)} begins as a list and is not one. A spreadsheet may have cut it short")
    if not isinstance(items, list):
        items = cell.split(separator) if separator and isinstance(cell, str) else [cell]
    return [text for item in items if (text := cell_text(item))]


def object_list(cell: Any) -> list[dict[str, Any]]:
    items = unpack(cell)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"{quoted(cell)} is not a list of objects")
    return items


def mapping(cell: Any) -> dict[str, Any]:
    value = unpack(cell)
    if not isinstance(value, dict):
        raise ValueError(f"{quoted(cell)} is not an object")
    return value


def is_object_list(cell: Any) -> bool:
    items = unpack(cell)
    return isinstance(items, list) and bool(items) and all(isinstance(item, dict) for item in items)


def chat_in(cell: Any) -> list[LoggedMessage]:
    """Raises ValueError, also for a message in an unknown role or format, since a case would lack it unnoticed."""
    chat = read_messages([_with_lines(_unpacked(message)) for message in object_list(cell)])
    for message in chat:
        if not message.source and "text" in message.unreadable:
            raise ValueError(message.unreadable["text"])
        message.text = re.sub(r"(?m)^ ?(\[\w+\]) $", r"\1", message.text).strip()
    return chat


def passages_of(cell: Any) -> list[dict[str, str]]:
    items = unpack(cell)
    return list(map(_passage, filter(None, items if isinstance(items, list) else text_list(cell, "|"))))


def _passage(item: Any) -> dict[str, str]:
    """DeepEval writes a passage that has a source as an object, or as one text with two prefixes."""
    named = item if isinstance(item, dict) and "context" in item else _SOURCED.fullmatch(cell_text(item))
    if not named:
        return {"text": cell_text(item)}
    source = named.get("source") if isinstance(named, dict) else named["source"]
    return ({"id": cell_text(source)} if source else {}) | {"text": cell_text(named["context"])}


def retrieved_in(answer: Iterable[LoggedMessage]) -> list[Any] | None:
    """None if no message says what was retrieved for it."""
    sources = {id(message.source): message.source for message in answer}.values()
    lists = [source["retrieved"] for source in sources if isinstance(source.get("retrieved"), list)]
    lists += [passages_of(source["retrieval_context"]) for source in sources if source.get("retrieval_context")]
    return [document for documents in lists for document in documents] if lists else None


def tool_calls(cell: Any) -> list[dict[str, Any]]:
    """As actions. Raises ValueError."""
    actions = []
    calls = _unpacked(unpack(cell))
    if not isinstance(calls, list):
        raise ValueError(f"{quoted(cell)} is not a list of tool calls")
    for written in calls:
        call = read_call(written)
        if not isinstance(call, Call):
            raise ValueError("a tool call has no name")
        if call.arguments.keys() == {UNPARSED}:
            raise ValueError(f"{quoted(call.arguments[UNPARSED])} is not an object")
        call.result = first_of(written, ("output",)) if isinstance(written, dict) else None
        actions.append(_action(call))
    return actions


def expected_actions(cell: Any) -> list[dict[str, Any]]:
    return [{key: value for key, value in call.items() if key != "result"} for call in tool_calls(cell)]


def reply_of(text: str, retrieved: list[dict[str, str]] | None, actions: list[dict[str, Any]] | None) -> dict[str, Any]:
    return {"text": text} | {key: items for key, items in (("retrieved", retrieved), ("actions", actions)) if items}


def without_tool_record(reply: dict[str, Any]) -> dict[str, Any]:
    """A file that kept no tool calls does not show that none was made, so a check on them must not fail or pass."""
    return reply | {"unreported": ["actions"]}


def ask(draft: CaseDraft, message: str) -> None:
    if message:
        draft.talk["message"], draft.title = message, draft.title or message


def ask_after(draft: CaseDraft, chat: list[LoggedMessage]) -> None:
    """The chat is a prompt: its last user message is the case's message, and what came before is history."""
    last = max((index for index, said in enumerate(chat) if said.role == "user" and said.text), default=None)
    if last is not None:
        _set_history(draft, chat[:last])
        ask(draft, chat[last].text)
        draft.note("After the last message", _joined(chat[last + 1 :]))


def script(draft: CaseDraft, chat: list[LoggedMessage]) -> list[dict[str, Any] | None]:
    """The chat is a recording: the user's messages become the case's turns. Returns each turn's answer, if any."""
    chat = [said for said in chat if said.text or said.calls or said.unreadable]
    first = next((index for index, said in enumerate(chat) if said.role == "user" and said.text), len(chat))
    _set_history(draft, chat[:first] if chat[first:] else [])
    messages: list[str] = []
    answers: list[dict[str, Any] | None] = []
    for is_user, group in groupby(chat[first:], key=lambda said: said.role == "user" and bool(said.text)):
        if is_user:
            messages.append(_joined(group))
            answers.append(None)
        else:
            answers[-1] = _answer([said for said in group if said.role == "assistant"])
    if len(messages) > 1:
        draft.talk["turns"], draft.title = [{"message": text} for text in messages], draft.title or messages[0]
    else:
        ask(draft, "".join(messages))
    return answers


def replay(draft: CaseDraft, chat: list[LoggedMessage]) -> None:
    draft.replies = [answer for answer in takewhile(bool, script(draft, chat)) if answer]


def _split(row: Row, columns: Mapping[str, list[str]]) -> tuple[dict[str, Any], dict[str, Any]]:
    unused = {name: cell for name, cell in row.cells.items() if not is_blank(cell) and cell not in ([], {})}
    values = {}
    for field, names in columns.items():
        if name := next((name for name in names if name in unused), None):
            values[field] = unused.pop(name)
    return values, unused


def _unpacked(value: Any) -> Any:
    """These tools write calls and their arguments as JSON text or as Python literals."""
    if isinstance(value, list):
        return list(map(_unpacked, value))
    if not isinstance(value, dict):
        return value
    calls = {key: _unpacked(unpack(value[key])) for key in _CALL_KEYS if key in value}
    return value | calls | {key: unpack(value[key]) for key in _ARGUMENT_KEYS if key in value}


def _with_lines(message: dict[str, Any]) -> dict[str, Any]:
    """A prompt's parts each begin a line."""
    parts = message.get("content")
    if not isinstance(parts, list) or message.get("role") == "tool":
        return message
    return message | {"content": [piece for part in parts for piece in (part, "\n")]}


def _answer(group: list[LoggedMessage]) -> dict[str, Any] | None:
    if not group:
        return None
    reply = reply_of(_joined(group), retrieved_in(group), [_action(call) for said in group for call in said.calls])
    unreadable = reply_parts(group).get("unreadable")
    return reply | {"unreadable": unreadable} if unreadable else reply


def _action(call: Call) -> dict[str, Any]:
    return {key: plain_data(part) for key, part in call.as_action().items() if key != "arguments" or part}


def _set_history(draft: CaseDraft, chat: list[LoggedMessage]) -> None:
    if history := [{"role": said.role, "content": said.text} for said in chat if said.text]:
        draft.talk["history"] = history


def _joined(chat: Iterable[LoggedMessage]) -> str:
    return PARAGRAPH_BREAK.join(said.text for said in chat if said.text)
