"""Past conversations as draft cases, with personal data replaced and the team's answers as references."""

from collections.abc import Iterator
from pathlib import Path

from judge.core.display import counted, some_of
from judge.core.errors import InputError, Problem
from judge.formats.chat import LoggedMessage
from judge.formats.chat.messages import Role
from judge.formats.helpdesks.reader import Progress, read_ticket_files
from judge.formats.pseudonyms import NOT_CAUGHT, Pseudonyms
from judge.formats.tables import Table, column_name
from judge.formats.ticket_messages import AUTOMATION, KNOWN_COLUMNS, Thread, TicketColumns, likely_bots, read_threads
from judge.importers.drafts import TAG_COLUMNS, CaseDraft, ImportOptions, ImportResult
from judge.importers.records import pass_on, script

_PHONE_WORDS = ("phone", "mobile", "telefon")
_ROLES: dict[str, Role] = {"customer": "user", "human": "assistant"}
_BOT_ROLES = ("assistant", "ai", "ai_agent", "model", "tool")
_LOG_COLUMNS = ("contents", "items", "scopespans", "resourcespans", "attributes", "parts", "tool_calls")
_USE_CONVERSATIONS = "To grade what a bot said and did, use `judge import conversations`."


def read(paths: list[Path], options: ImportOptions, progress: Progress) -> ImportResult:
    found, columns = ImportResult(), _columns(options)
    named = filter(None, (options.ticket, options.message, options.reply, options.role, options.time, *options.tag))
    known = KNOWN_COLUMNS.union(map(column_name, named))
    files = read_ticket_files(
        paths, columns, known.union(TAG_COLUMNS, _PHONE_WORDS), options.setting("sheet"), progress
    )
    table = files.table
    pass_on((*table.warnings, *map(Problem, files.notes)), found)
    if not table.rows:
        return found
    tags = [column_name(name) for name in options.tag] or [name for name in TAG_COLUMNS if name in table.columns]
    table.require(*tags)
    try:
        tickets = files.threads or read_threads(table, columns)
    except InputError as error:
        if table.is_json and not table.columns.keys().isdisjoint(_LOG_COLUMNS):
            raise InputError([*error.problems, Problem(f"This looks like a bot's log. {_USE_CONVERSATIONS}")]) from None
        raise
    if any(message.sender.role.lower() in _BOT_ROLES for ticket in tickets for message in ticket.messages):
        found.warn(f"This looks like a bot's log, and its answers became references. {_USE_CONVERSATIONS}")
    elif bots := files.helpdesk and likely_bots(tickets):
        found.warn(f"If a bot wrote as {bots[0]}, its answers became references. Check them.")
    pseudonyms = Pseudonyms(_texts(tickets, table))
    for ticket in tickets:
        draft = _draft(ticket, tags, pseudonyms)
        if draft.talk:
            found.drafts.append(draft)
        else:
            found.skip(ticket.place, "The ticket has no message from the customer.")
    if noted := [one for one in tickets if any(said.author == "note" and not said.event for said in one.messages)]:
        found.warn(
            f"Internal notes and system messages were left out of {counted(len(noted), 'ticket')}.", noted[0].place
        )
    unused = [header for name, header in table.columns.items() if name not in known and name not in tags]
    if unused and not files.helpdesk:
        found.warn(f"Columns not copied: {some_of(unused, 20)}. Name any that you need with --reply or --tag.")
    found.replaced = dict(pseudonyms.counts)
    found.warn(NOT_CAUGHT)
    return found


def _columns(options: ImportOptions) -> TicketColumns:
    names = ("ticket", "message", "reply", "role", "time", "date_order")
    ticket, message, reply, role, time, date_order = map(options.setting, names)
    return TicketColumns(ticket, message, reply, role, time, date_order, options.customer_role, "--customer-role")


def _texts(tickets: list[Thread], table: Table) -> Iterator[str]:
    phones = [name for name in table.columns if any(word in name for word in _PHONE_WORDS)]
    for ticket in tickets:
        yield from (message.text for message in ticket.messages)
        yield from (f"phone: {ticket.row.text(name)}" for name in phones)


def _draft(ticket: Thread, tags: list[str], pseudonyms: Pseudonyms) -> CaseDraft:
    draft = CaseDraft(ticket.place, name=pseudonyms.replace(ticket.id))
    public = (message for message in ticket.messages if message.author in _ROLES and message.sender.role != AUTOMATION)
    answers = script(
        draft, [LoggedMessage(_ROLES[message.author], pseudonyms.replace(message.text)) for message in public]
    )
    if "turns" in draft.talk:
        for turn, answer in zip(draft.talk["turns"], answers, strict=True):
            turn |= {"expect": {"answer": answer["text"]}} if answer else {}
    elif answers and answers[0]:
        draft.expect("reply", answer=answers[0]["text"])
    # A file that has both holds the tested agent's reply beside the person's.
    if "message" in draft.talk and ticket.row.text("human_reply") and (recorded := ticket.row.text("agent_reply")):
        draft.replies = [{"text": pseudonyms.replace(recorded)}]
    draft.note("subject", pseudonyms.replace(ticket.row.text("subject")))
    draft.tag_all({name: pseudonyms.replace(ticket.row.text(name)) for name in tags})
    return draft
