"""Has the agent draft a reply to each ticket that has none yet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import date, tzinfo
from functools import partial
from pathlib import Path
from typing import Any

from judge.agents.base import Agent, Progress
from judge.agents.live import LiveAgent
from judge.core.budgets import Spend
from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.display import counted, usd
from judge.core.errors import InputError, Place
from judge.core.golden_set import GoldenSet
from judge.core.grade import Decision
from judge.core.rubric import Rubric
from judge.formats.files import display_path
from judge.judges.questions import unread_part
from judge.runs.cluster.workers import one_local_cluster
from judge.runs.jobs import Runner
from judge.runs.plan import Source, agent_fingerprint
from judge.ship.drafts import DraftStore, ShadowDraft, drafts_in
from judge.ship.export import TicketChoice, read_export
from judge.ship.grading import ship_rubric, with_cases
from judge.ship.settings import load_agent_set, set_folder
from judge.ship.ticket import Ticket
from judge.store.record import RunRecord

RUN_NAME = "shadow"
_MOST_LISTED = 10

Days = dict[str, date | None]
"""By ticket."""


@dataclass(slots=True)
class Shadowing:
    store: Path
    tickets: int
    kept: int
    """Drafted before."""
    wanted: int
    drafts: list[ShadowDraft] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    severe: list[tuple[str, str]] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    is_open: bool = False
    """A model that we call has failed, so the same command may yet get these drafts."""

    @property
    def undone(self) -> int:
        return self.wanted - len(self.drafts) - len(self.errors)

    @property
    def decision(self) -> Decision:
        return "fail" if self.severe else "incomplete" if self.errors or self.undone else "pass"

    def to_json(self, spend: Spend) -> dict[str, Any]:
        counts = {"total": self.tickets, "drafted": len(self.drafts), "kept": self.kept}
        return {
            "decision": self.decision,
            "tickets": counts | {"errors": len(self.errors), "undone": self.undone},
            "errors": [{"ticket": ticket, "reason": reason} for ticket, reason in self.errors.items()],
            "severe": [{"ticket": ticket, "kind": kind} for ticket, kind in self.severe],
            "drafts": str(self.store),
            "runs": self.runs,
            "spend": spend.to_json(),
        }

    def lines(self, spend: Spend) -> Iterator[str]:
        earlier = f" {self.kept:,} had a draft already." if self.kept else ""
        yield f"Drafted {len(self.drafts):,} of {counted(self.tickets, 'ticket')}.{earlier} Nothing was sent."
        yield f"The pairs are in {display_path(self.store)}."
        if spend.budget_usd is not None:
            yield f"Spent {usd(spend.total_usd)} of {usd(spend.budget_usd)}."
        faults = [f"  {ticket}: severe event, {kind.replace('_', ' ')}" for ticket, kind in self.severe]
        faults += [f"  {ticket}: {reason}" for ticket, reason in self.errors.items()]
        yield from faults[:_MOST_LISTED]
        if len(faults) > _MOST_LISTED:
            yield f"  and {len(faults) - _MOST_LISTED:,} more, which --json lists"
        if left := len(self.errors) + self.undone:
            yield f"Still without a new draft: {counted(left, 'ticket')}. Run the command again to try those."


@one_local_cluster()
def draft_replies(choice: TicketChoice, runner: Runner, redraft: bool = False) -> Shadowing:
    export = read_export(choice, runner.project)
    if (folder := set_folder(export.setup, choice.golden_set)) is None:
        raise InputError('Name the golden set that describes your agent, with --set or as "set" in ship.yaml.')
    base = load_agent_set(export.setup, folder, needs_agent=True)
    if base.settings.agent.llm and runner.options.budget is None:
        raise InputError("This agent is a model that we call, which costs money. Give a cap with --budget USD.")
    if not (tickets := [ticket for ticket in export.tickets if ticket.can_be_drafted]):
        problem = (
            "There is nothing to draft: each ticket has the agent's reply already, or lacks the customer's message. "
            'If a bot only sends acknowledgements, list it under "roles: {human: NAME}" in ship.yaml.'
        )
        raise InputError(problem, Place(display_path(choice.path)))
    runner.warnings.extend(export.notes)
    rubric, zone = ship_rubric("quality", base, runner), export.setup.zone
    drafter = _Drafter(tickets, base, runner)
    store, location = drafter.store, drafter.location
    agent = agent_fingerprint(with_cases(base, (), {}))
    # Found before the wait, so that what another command redrafts meanwhile counts as new.
    outdated = drafter.outdated_runs(agent) if redraft else set()
    waiting = partial(runner.observer.note, "Waiting for another judge shadow of this set to end.")
    with nullcontext() if runner.is_dry else store.locked(location, waiting):
        if not runner.is_dry:
            drafter.file(store.unfiled(location))
            if redraft:
                store.begin_redraft(location, agent, outdated)
        result = drafter.draft(rubric, zone, outdated)
        if redraft and not (runner.is_dry or result.undone or result.is_open):
            store.end_redraft(location)
    return result


class _Drafter:
    def __init__(self, tickets: Sequence[Ticket], base: GoldenSet, runner: Runner) -> None:
        self.store, self.location = DraftStore(runner.project.home), runner.project.location(base.folder)
        self._tickets, self._base, self._runner = tickets, base, runner
        self._by_id = {ticket.id: ticket for ticket in tickets}

    def outdated_runs(self, agent: str) -> set[str]:
        """Those whose drafts a redraft replaces: all so far, unless it goes on with one that was stopped."""
        outdated = self.store.unfinished_redraft(self.location, agent)
        if outdated is None:
            return {draft.run for draft in self.store.read(self.location).values()}
        self._runner.observer.note("Going on with the redraft that was stopped.")
        return outdated

    def draft(self, rubric: Rubric, zone: tzinfo, outdated: set[str]) -> Shadowing:
        tickets, runner = self._tickets, self._runner
        stored = self.store.read(self.location, runner.warnings)
        fresh = {request: draft for request, draft in stored.items() if draft.run not in outdated}
        wanted = [ticket for ticket in tickets if ticket.request_digest() not in fresh]
        result = Shadowing(self.store.path(self.location), len(tickets), len(tickets) - len(wanted), len(wanted))
        places = {ticket.id: ticket.place for ticket in tickets}
        days = {ticket.id: ticket.opened_at.astimezone(zone).date() if ticket.opened_at else None for ticket in wanted}
        for as_of, own in _batches(wanted, days, is_remote=bool(runner.options.cluster)):
            cases = [_case(ticket, self._base) for ticket in own]
            golden_set = with_cases(self._base, cases, places, name=RUN_NAME, version="", as_of=as_of)
            source = Source(
                golden_set, rubric, purpose="shadow", wrap_agent=partial(_dated, days=days), register=self._file_run
            )
            if run := runner.run(runner.job(source)):
                conversations = run.record.conversations.values()
                result.drafts += drafts_in(run.record)
                result.errors |= {one.case: fault for one in conversations if (fault := one.error or unread_part(one))}
                result.is_open |= any(one.is_open for one in conversations)
                result.runs.append(run.id)
            if runner.stops:
                break
        requests = {ticket.request_digest() for ticket in tickets}
        drafts = [draft for draft in (*fresh.values(), *result.drafts) if draft.request in requests]
        result.severe = [(draft.ticket, kind) for draft in drafts for kind in draft.severe]
        return result

    def file(self, drafts: Iterable[ShadowDraft]) -> None:
        if pairs := [self._paired(draft) for draft in drafts]:
            self.store.add(self.location, pairs)

    def _file_run(self, record: RunRecord) -> None:
        self.file(drafts_in(record))

    def _paired(self, draft: ShadowDraft) -> ShadowDraft:
        ticket = self._by_id.get(draft.ticket)
        answer = ticket.human.answer if ticket and ticket.human else None
        return replace(draft, human_reply=answer.text if answer else None)


def _batches(tickets: Sequence[Ticket], days: Days, is_remote: bool) -> list[tuple[date | None, list[Ticket]]]:
    """One run. But a cluster's workers take the date from the set, so there each day is a run of its own."""
    batches: dict[date | None, list[Ticket]] = defaultdict(list)
    for ticket in tickets:
        batches[days[ticket.id] if is_remote else None].append(ticket)
    return list(batches.items())


def _dated(agent: Agent, days: Days) -> Agent:
    return _OnTheDay(agent, days) if isinstance(agent, LiveAgent) else agent


@dataclass(frozen=True)
class _OnTheDay(Agent):
    """Tells the agent that today is the day of each ticket."""

    agent: LiveAgent
    days: Days

    async def start(self) -> None:
        await self.agent.start()

    async def close(self) -> None:
        await self.agent.close()

    def warnings(self) -> list[str]:
        return self.agent.warnings()

    async def converse(self, case: Case, repeat: int, progress: Progress | None = None) -> Conversation:
        return await replace(self.agent, as_of=self.days[case.id]).converse(case, repeat, progress)


def _case(ticket: Ticket, base: GoldenSet) -> Case:
    """Tags are left out of what the agent gets, as a helpdesk adds them after the answer."""
    defaults, customer = base.settings.defaults, {"customer_id": ticket.customer} if ticket.customer else {}
    context = defaults.context | customer | ticket.context | {"shadow": True}
    return Case(
        id=ticket.id,
        message=ticket.message,
        history=ticket.history,
        context=context,
        tags=ticket.tags,
        expect=defaults.expect,
        notes=ticket.request_digest(),
    )
