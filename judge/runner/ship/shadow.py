"""Has the agent draft a reply to each ticket that has none yet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, tzinfo
from functools import partial
from pathlib import Path

from judge.agents.base import Agent
from judge.agents.live import LiveAgent
from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Rubric
from judge.core.ticket import Ticket
from judge.grading.questions import unread_part
from judge.runner.cluster.local import one_local_cluster
from judge.runner.plan import Source
from judge.runner.ship.series import Series, with_cases
from judge.store.drafts import Draft, DraftStore
from judge.store.reader import list_runs, read_run
from judge.store.record import RunRecord

RUN_NAME = "shadow"

Days = dict[str, date | None]
"""By ticket."""


@dataclass(slots=True)
class Shadowing:
    store: Path
    tickets: int
    kept: int
    """Drafted before."""
    wanted: int
    drafts: list[Draft] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    severe: list[tuple[str, str]] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)

    @property
    def undone(self) -> int:
        return self.wanted - len(self.drafts) - len(self.errors)


@one_local_cluster()
def shadow(
    tickets: Sequence[Ticket], base: GoldenSet, rubric: Rubric, series: Series, zone: tzinfo, redraft: bool = False
) -> Shadowing:
    store, location = DraftStore(series.project.home), series.project.location(base.folder)
    by_id = {ticket.id: ticket for ticket in tickets}
    stored = store.read(location, series.warnings)
    if rescued := [] if series.is_dry else list(_of_killed_runs(series, location, by_id, stored)):
        store.add(location, rescued)
        stored |= {draft.request: draft for draft in rescued}
    wanted = [ticket for ticket in tickets if redraft or ticket.request_digest() not in stored]
    result = Shadowing(store.path(location), len(tickets), len(tickets) - len(wanted), len(wanted))
    places = {ticket.id: ticket.place for ticket in tickets}
    days = {ticket.id: ticket.opened_at.astimezone(zone).date() if ticket.opened_at else None for ticket in wanted}
    for as_of, own in _batches(wanted, days, is_remote=bool(series.options.cluster)):
        cases = [_case(ticket, base) for ticket in own]
        golden_set = with_cases(base, cases, places, name=RUN_NAME, version="", as_of=as_of)
        if run := series.run(Source(golden_set, rubric, purpose="shadow", wrap_agent=partial(_dated, days=days))):
            drafts = list(_drafts(run.record, by_id))
            store.add(location, drafts)
            result.drafts += drafts
            result.errors |= {
                one.case: fault for one in run.record.conversations.values() if (fault := one.error or unread_part(one))
            }
            result.runs.append(run.record.manifest.id)
        if series.stops:
            break
    drafts = [*([] if redraft else stored.values()), *result.drafts]
    requests = {ticket.request_digest() for ticket in tickets}
    result.severe = [(draft.ticket, kind) for draft in drafts if draft.request in requests for kind in draft.severe]
    return result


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

    async def converse(self, case: Case, repeat: int) -> Conversation:
        return await replace(self.agent, as_of=self.days[case.id]).converse(case, repeat)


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


def _drafts(record: RunRecord, tickets: dict[str, Ticket]) -> Iterator[Draft]:
    manifest = record.manifest
    for key, conversation in record.conversations.items():
        ticket, result = tickets.get(conversation.case), record.graded.get(key)
        if ticket and result and conversation.is_whole and conversation.exchanges and not unread_part(conversation):
            answer = ticket.human.answer if ticket.human else None
            yield Draft(
                ticket=ticket.id,
                request=record.inputs.cases[ticket.id].notes,
                exchange=conversation.exchanges[0],
                human_reply=answer.text if answer else None,
                severe=tuple(dict.fromkeys(grade.severe for grade in result.grades.values() if grade.severe)),
                set=manifest.golden_set.folder,
                agent=manifest.fingerprints["agent"],
                run=manifest.id,
            )


def _of_killed_runs(
    series: Series, location: str, tickets: dict[str, Ticket], stored: dict[str, Draft]
) -> Iterator[Draft]:
    for folder, manifest in list_runs(series.project.home):
        if (manifest.state, manifest.golden_set.name, manifest.golden_set.folder) == ("running", RUN_NAME, location):
            yield from (draft for draft in _drafts(read_run(folder), tickets) if draft.request not in stored)
