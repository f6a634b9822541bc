"""An agent's logged conversations as a set that replays them.

They are read into a temporary file first, since a sample, the ids and the place of the policy depend on all of them.
"""

import pickle
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from heapq import nsmallest
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from judge.core.display import some_of
from judge.core.errors import InputError, Place, Problem
from judge.core.expect import Expect
from judge.core.limits import MAX_FILE_BYTES
from judge.core.reply import PARAGRAPH_BREAK
from judge.formats.chat import LoggedMessage, LoggedTurn, as_history, reply_parts, split_turns
from judge.formats.chat.parts import first_of
from judge.formats.files import display_path, read_text
from judge.formats.helpdesks.reader import Progress
from judge.formats.pseudonyms import NOT_CAUGHT, StandIns
from judge.formats.tables.dates import parse_moment
from judge.formats.tables.table import cell_text, raise_any
from judge.formats.validation import validate
from judge.formats.yaml_reader import read_yaml
from judge.formats.yaml_writer import readable_yaml
from judge.importers.conversation_logs import LoggedConversation, read_logs
from judge.importers.drafts import TAG_COLUMNS, CaseDraft, CaseIds, ImportOptions, ImportResult, build_case
from judge.importers.records import retrieved_in
from judge.importers.set_files import SetWriter

_ID_KEYS = ("id", "conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")
_TIME_KEYS = ("timestamp", "created_at", "createdAt", "started_at", "start_time", "sent_at", "created", "time", "date")
_READ_KEYS = {*_ID_KEYS, *_TIME_KEYS, *TAG_COLUMNS, "tags", "metadata", "model", "trace_id"}
_CHAT_KEYS = ("messages", "contents", "items", "input", "response", "output", "choices", "candidates")
_PROMPT_KEYS = ("system", "system_prompt", "instructions", "systemInstruction", "system_instruction")
_HANDOFF_TOOL = re.compile(r"human|escalat|hand_?(off|over)$|live_?agent", re.IGNORECASE)
_POLICY = "policy.md"
_SUGGESTED_RULES = """\
# Rules are free, and pass where their action never occurs. Write yours like these:
# defaults:
#   expect:
#     no_leaks: true
#     rules:
#       look-first: {action: cancel_order, after: find_order, same: [order_id]}
#       confirm: {action: [cancel_order, refund], customer_said: {word: "yes"}}
#       small-refunds: {action: refund, at_most: 1, arguments: {amount: {max: 100}}}
"""


@dataclass(slots=True)
class _Replay:
    draft: CaseDraft
    prompt: str
    began: datetime | None


class _Spooled(NamedTuple):
    rank: bytes
    """The sample is those of the lowest rank, so it doesn't depend on the order of the files."""
    offset: int
    name: str
    prompt_digest: bytes | None


@dataclass(slots=True)
class _Traffic:
    """What set.yaml needs to know of the imported conversations."""

    models: Counter[str] = field(default_factory=Counter)
    tools: Counter[str] = field(default_factory=Counter)
    days: set[str | None] = field(default_factory=set)

    def add(self, replay: _Replay) -> None:
        self.days.add(replay.began.date().isoformat() if replay.began else None)
        for reply in replay.draft.replies:
            self.models.update([reply["model"]] if "model" in reply else [])
            self.tools.update(action["name"] for action in reply.get("actions", ()))


def import_conversations(
    paths: list[Path], folder: Path, options: ImportOptions, progress: Progress
) -> tuple[ImportResult, list[Path]]:
    found = ImportResult()
    policy, defaults = _given_policy(options.policy), _given_checks(options.expect)
    with TemporaryFile() as spool:
        chosen = _sample(list(_spool(paths, options, found, progress, spool)), options.sample, found)
        found.skipped.sort(key=_position)
        if not chosen:
            older = found.left_out.get("since")
            why = f"--since left out all {older:,} conversations" if older else "No conversation could be read"
            warnings = [] if older or found.skipped else found.warnings()
            raise_any([Problem(f"{why}, so nothing was written."), *found.skipped[:100], *warnings])
        with SetWriter(folder, found) as writer, progress("Writing cases", len(chosen)) as advance:
            cases = _CaseWriter(writer, found, chosen, policy, options)
            for spooled in chosen:
                spool.seek(spooled.offset)
                cases.add(pickle.load(spool))
                advance()
            cases.finish(f"Imported from {some_of([path.name for path in paths], 3)} (conversations).", defaults)
    if any(path.stat().st_size > MAX_FILE_BYTES for path in writer.paths):
        found.warn(f"A run reads no file over {MAX_FILE_BYTES // 2**20} MB. Import fewer, with --sample or --since.")
    return found, writer.paths


def _given_policy(path: Path | None) -> str:
    text = read_text(path) if path else ""
    if path and not text.strip():
        raise InputError("The policy is empty. Write it, or leave out --policy.", Place(display_path(path)))
    return text


def _given_checks(path: Path | None) -> str:
    """The `defaults` of set.yaml, with the file's own words and comments."""
    if path is None:
        return ""
    problems: list[Problem] = []
    validate(Expect, read_yaml(path, problems), Place(display_path(path), 1), problems)
    raise_any(problems)
    text = re.sub(r"(?m)^(---|\.\.\.|%YAML .*)(?= |$)", "", read_text(path)).strip("\n")
    return f"defaults:\n  expect:\n{textwrap.indent(text, '    ')}\n"


def _position(problem: Problem) -> tuple[str, int]:
    place = problem.place or Place("")
    return place.file, place.line or 0


def _spool(
    paths: list[Path], options: ImportOptions, found: ImportResult, progress: Progress, spool: IO[bytes]
) -> Iterator[_Spooled]:
    options.setting("date_order").choice("dmy", "mdy")
    since = _since(options)
    keys: dict[str, None] = {}
    for logged in read_logs(paths, found, progress):
        keys |= {key: None for key, value in logged.about.items() if value is not None}
        try:
            replay = _replay(logged, options, found)
        except ValueError as error:
            found.skip(logged.place, str(error))
            continue
        if since and replay.began and replay.began < since:
            found.left_out["since"] = found.left_out.get("since", 0) + 1
            continue
        draft = replay.draft
        rank = _digest(f"{options.seed or 0} {draft.name} {draft.talk} {draft.replies}") if options.sample else b""
        yield _Spooled(rank, spool.tell(), draft.name, _digest(replay.prompt) if replay.prompt else None)
        pickle.dump(replay, spool)
    if missing := [name for name in options.tag if name not in keys]:
        found.warn(f"No row has a value for --tag {some_of(missing, 20)}.")
    read = {*_READ_KEYS, *options.tag, options.time, *_CHAT_KEYS, *_PROMPT_KEYS}
    if unused := [key for key in keys if key not in read]:
        found.warn(f"Keys not copied: {some_of(unused, 20)}. Keep any as a tag with --tag.")


def _since(options: ImportOptions) -> datetime | None:
    try:
        return None if options.since is None else parse_moment(options.since, options.setting("date_order"))
    except ValueError as error:
        raise InputError(f"--since {error}.") from None


def _digest(text: str) -> bytes:
    return sha256(text.encode(errors="replace")).digest()[:12]


def _sample(spooled: list[_Spooled], size: int | None, found: ImportResult) -> list[_Spooled]:
    if size is None or size >= len(spooled):
        return spooled
    found.left_out["sample"] = len(spooled) - size
    return sorted(nsmallest(size, spooled), key=lambda one: one.offset)


def _replay(logged: LoggedConversation, options: ImportOptions, found: ImportResult) -> _Replay:
    """Raises ValueError, with the reason to skip it."""
    opening, turns = split_turns(logged.messages)
    if not turns:
        cause = next((f" ({reason})" for message in logged.messages for reason in message.unreadable.values()), "")
        raise ValueError(f"The conversation has no message from the customer that the agent answered{cause}.")
    about = logged.about
    draft = CaseDraft(logged.place, cell_text(first_of(about, _ID_KEYS)))
    if history := as_history(message for message in opening if message.role != "system"):
        draft.talk["history"] = history
    asked = [{"message": turn.message} for turn in turns]
    draft.talk |= {"turns": asked} if len(turns) > 1 else asked[0]
    draft.replies = [_reply(turn, about, options) for turn in turns]
    # What could not be read before the first turn may be a call that the rules should have seen.
    if unread := reply_parts(opening).get("unreadable"):
        draft.replies[0]["unreadable"] = unread | draft.replies[0].get("unreadable", {})
    for reason in {reason for reply in draft.replies for reason in reply.get("unreadable", {}).values()}:
        kind = re.sub(r"^(?:the )?(message|model call) \w+", r"a \1", reason)
        found.warn(f"Checks that depend on what could not be read will be errors: {kind}.", logged.place)
    draft.tag_all(_tags(about, options))
    return _Replay(draft, _prompt(logged.messages), _beginning(logged, options))


def _reply(turn: LoggedTurn, about: dict[str, Any], options: ImportOptions) -> dict[str, Any]:
    reply = reply_parts(turn.messages)
    sources = list({id(message.source): message.source for message in turn.answer}.values())
    reply["latency_ms"] = _latency(turn.asked[-1].source, sources, options)
    reply["retrieved"] = retrieved_in(turn.answer)
    for key in ("model", "trace_id"):
        written = next((source[key] for source in (*reversed(sources), about) if source.get(key)), None)
        reply[key] = reply.get(key) or cell_text(written) or None
    # Messages show no cards, and a handoff only as the call of the set's `handoff_action`.
    reply["unreported"] = ["cards", "handoff", "requests", *(["retrieved"] if reply["retrieved"] is None else [])]
    return {key: part for key, part in reply.items() if part is not None}


def _latency(asked: dict[str, Any], answers: list[dict[str, Any]], options: ImportOptions) -> float | None:
    """From the customer's message to the end of the answer; else the sum, if each message says how long it took."""
    try:
        start, end = _time_of(asked, options), _time_of(answers[-1], options)
    except ValueError:
        start = end = None
    if start and end and end > start:
        return round((end - start).total_seconds() * 1000, 1)
    stated = [source.get("latency_ms") for source in answers]
    known = [ms for ms in stated if isinstance(ms, int | float) and ms >= 0]
    return sum(known) if len(known) == len(stated) else None


def _time_of(fields: dict[str, Any], options: ImportOptions) -> datetime | None:
    written = first_of(fields, (options.time, *_TIME_KEYS) if options.time else _TIME_KEYS)
    return None if written in (None, "") else parse_moment(written, options.setting("date_order"))


def _beginning(logged: LoggedConversation, options: ImportOptions) -> datetime | None:
    """Only --since needs it, so without that flag a time that can't be read is no fault."""
    places = (logged.about, *(message.source for message in logged.messages))
    try:
        began = next(filter(None, (_time_of(fields, options) for fields in places)), None)
    except ValueError as error:
        if options.since:
            raise ValueError(f"The conversation's time {error}.") from None
        return None
    if options.since and not began:
        raise ValueError("The conversation has no time for --since. Name the key that holds it with --time.")
    return began


def _prompt(messages: list[LoggedMessage]) -> str:
    """Logs repeat the system prompt with each request, whole or with a line changed, so each paragraph counts once."""
    prompts = list(dict.fromkeys(message.text.strip() for message in messages if message.role == "system"))
    paragraphs: list[str] = []
    for prompt in prompts:
        known = set(paragraphs)
        paragraphs += [paragraph for paragraph in prompt.split(PARAGRAPH_BREAK) if paragraph not in known]
    return PARAGRAPH_BREAK.join(paragraphs)


def _tags(about: dict[str, Any], options: ImportOptions) -> dict[str, Any]:
    tags = {key: about[key] for key in (*TAG_COLUMNS, *options.tag) if key in about}
    for group in (about.get("metadata"), about.get("tags")):
        if isinstance(group, dict):
            tags |= {key: value for key, value in group.items() if key not in _ID_KEYS}
        elif group:
            for label in group if isinstance(group, list) else cell_text(group).split(","):
                name, _, value = cell_text(label).partition(":")
                tags[name] = value or "true"
    return tags


class _CaseWriter:
    def __init__(
        self, writer: SetWriter, found: ImportResult, chosen: list[_Spooled], policy: str, options: ImportOptions
    ) -> None:
        self._writer, self._found, self._options, self._policy = writer, found, options, policy
        self._ids = CaseIds({spooled.name for spooled in chosen})
        self._stand_ins = None if options.keep_personal_data else StandIns(public=policy)
        self._prompts_differ = len({spooled.prompt_digest for spooled in chosen} - {None}) > 1
        self._policy_files: set[str] = set()
        self._traffic = _Traffic()

    def add(self, replay: _Replay) -> None:
        self._traffic.add(replay)
        draft = replay.draft
        prompt = "" if self._options.policy else replay.prompt
        if self._stand_ins:
            # Outside any key, since a key such as "id" says that a number is no phone.
            parts = [draft.name, draft.talk, draft.replies, draft.tags, draft.notes, prompt]
            draft.name, draft.talk, draft.replies, draft.tags, draft.notes, prompt = self._stand_ins.replace_in(parts)
        draft.title = draft.talk.get("turns", [draft.talk])[0]["message"]
        case = build_case(draft, self._ids, self._found)
        if prompt and self._prompts_differ:
            case["policy"] = self._policy_file(prompt)
        else:
            self._policy = self._policy or (prompt and f"{prompt}\n")
        self._writer.add(case, draft.replies)

    def _policy_file(self, prompt: str) -> str:
        name = f"policies/{_digest(prompt).hex()[:12]}.md"
        if name not in self._policy_files:
            self._policy_files.add(name)
            self._writer.add_document(name, f"{prompt}\n")
        return name

    def finish(self, origin: str, defaults: str) -> None:
        settings = {"description": origin, "rubric": "conversation"}
        days = self._traffic.days
        if len(days) == 1 and (day := next(iter(days))):
            settings["as_of"] = day
        if self._policy:
            settings["policy"] = _POLICY
            self._writer.add_document(_POLICY, self._policy)
        elif not self._policy_files:
            self._found.warn("The conversations have no system prompt, so the judge has no policy. Give --policy FILE.")
        if self._stand_ins:
            self._found.replaced = dict(self._stand_ins.counts)
            self._found.warn(NOT_CAUGHT)
        tools = [name for name, _ in self._traffic.tools.most_common()]
        if not tools:
            self._found.warn(
                "No conversation has a tool call. If the log leaves them out, rules on actions say nothing."
            )
        named = f"The agent called {some_of(tools, 30) or 'no tool'}."
        comment = textwrap.fill(" ".join(named.split()), 118, initial_indent="# ", subsequent_indent="# ")
        self._writer.finish(settings, f"{self._agent(tools)}{comment}\n{defaults or _SUGGESTED_RULES}")

    def _agent(self, tools: list[str]) -> str:
        lines = [
            "agent:",
            "  replay: replies.jsonl",
            "  # What wrote the replies. The judge must be of another family.",
        ]
        models = (
            [self._options.model] if self._options.model else [name for name, _ in self._traffic.models.most_common()]
        )
        # The family rule finds every maker in a name, and takes what stands before a slash for a route.
        model = ", ".join(name.rpartition("/")[2] for name in models) if len(models) > 1 else "".join(models)
        lines.append(f"  {readable_yaml({'model': model}).strip()}" if model else "  # model: gpt-5.4-mini")
        if not model:
            self._found.warn(
                "The log does not say which model wrote the replies, and an LLM judge must be of another family. "
                'Set "model" under "agent" in set.yaml, or import with --model.'
            )
        handoffs = list(filter(_HANDOFF_TOOL.search, tools))
        lines.append("  # The tool whose call hands the conversation to a person.")
        is_clear = len(handoffs) == 1
        lines.append(
            f"  {readable_yaml({'handoff_action': handoffs[0]}).strip()}"
            if is_clear
            else "  # handoff_action: transfer_to_human"
        )
        return "\n".join(lines) + "\n"
