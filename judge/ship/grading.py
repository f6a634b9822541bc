"""Puts the samples to the judge: a run each for correctness, quality and stock replies, up to two for hedging."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from typing import Any

from judge.agents.tools import KnowledgeSearch
from judge.core.case import Case, Message
from judge.core.conversation import Exchange
from judge.core.display import counted, excerpt, some_of
from judge.core.errors import Place
from judge.core.golden_set import Defaults, Document, GateSettings, GoldenSet
from judge.core.model_settings import AUTO
from judge.core.reply import Reply, Retrieved
from judge.core.rubric import Rubric
from judge.judges.choice import Lineage, agent_lineage, choose_judge, judge_kind, with_model
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions
from judge.runs.plan import Source
from judge.runs.regrade import GivenAgent
from judge.sets.golden_set import set_digest
from judge.sets.rubric import find_rubric, load_rubric
from judge.ship import labelling
from judge.ship.reply_rules import hedges, is_english
from judge.ship.samples import correctness_sample, quality_sample
from judge.ship.scorecard import Grading
from judge.ship.settings import ShipSettings
from judge.ship.ticket import Ticket, TicketReply
from judge.store.folder import list_runs
from judge.store.record import AgentInfo, RunRecord

_SEARCHED_DOCUMENTS = 3
_FAULT = "why this reply was found to be wrong"
_TEAMS_REPLY = "what the support team told this customer"

_RUN_PREFIX = "ship-"


@dataclass(frozen=True, slots=True)
class JudgedReply:
    ticket: Ticket
    reply: TicketReply
    evidence: tuple[Retrieved, ...] = ()

    @property
    def id(self) -> str:
        return self.ticket.reply_id(self.reply)

    def as_case(self, zone: tzinfo) -> Case:
        ticket, reply = self.ticket, self.reply
        day = ticket.opened_at.astimezone(zone).date() if ticket.opened_at else None
        dated = [Message(role="system", content=f"This conversation began on {day}.")] if day else []
        history = (*dated, *ticket.history, *reply.history)
        return Case(
            id=self.id,
            message=reply.message or ticket.message or f"Ticket {ticket.id}",
            history=history,
            tags=ticket.tags,
        )

    def as_exchange(self, case: Case) -> Exchange:
        return Exchange(case.message, Reply(text=self.reply.text, retrieved=self.evidence))


class EvidenceFinder:
    def __init__(self, knowledge: Mapping[str, Document]) -> None:
        self._knowledge = knowledge

    def to_check(self, ticket: Ticket) -> Iterator[JudgedReply]:
        teams = ticket.human.answer if ticket.human else None
        for handling in ticket.handlings:
            beside = (Retrieved(id=_TEAMS_REPLY, text=teams.text),) if teams and handling is ticket.agent else ()
            for reply in handling.replies:
                if reply.text:
                    yield JudgedReply(ticket, reply, (*self.for_ticket(ticket, reply.message), *beside))

    def of_the_fault(self, item: JudgedReply) -> tuple[Retrieved, ...]:
        """What shows which claim of a wrong reply is the wrong one."""
        found = Retrieved(id=_FAULT, text=item.reply.reason or "Nobody has said which claim is wrong.")
        return (found, *self.for_ticket(item.ticket, item.reply.message))

    def for_ticket(self, ticket: Ticket, message: str = "") -> tuple[Retrieved, ...]:
        """Today's documents, not the agent's copies of them: an outdated one must not vouch for a reply."""
        knowledge, replies = self._knowledge, ticket.agent.replies if ticket.agent else []
        documents = [knowledge[name] for name in ticket.evidence if name in knowledge]
        if knowledge and not documents:
            documents = self._search.best(f"{ticket.message} {message}", _SEARCHED_DOCUMENTS)
        texts = [(document.id, document.text) for document in documents]
        if not knowledge:
            texts += [(item.id, item.text) for reply in replies for item in reply.retrieved or () if item.text]
        texts += [(lookup.id, lookup.text) for reply in replies for lookup in reply.lookups]
        return tuple(Retrieved(id=name, text=text) for name, text in dict.fromkeys(texts))

    @cached_property
    def _search(self) -> KnowledgeSearch:
        return KnowledgeSearch(self._knowledge.values())


@dataclass
class SampleJudge:
    base: GoldenSet
    """With the folder that labels and calibrations are kept in."""
    agent_place: Place
    """Where the agent's family is set."""
    settings: ShipSettings
    zone: tzinfo
    runner: Runner
    notes: list[str]
    grading: Grading = field(default_factory=Grading)
    stopped: set[str] = field(default_factory=set)
    _needs_earlier: bool = False

    def judge(self, tickets: Sequence[Ticket]) -> None:
        """Whatever the file or a person has graded is not asked again."""
        self.grading.spend = self.runner.budget.spend
        if not any(ticket.message for ticket in tickets):
            self.notes.append('The judge was not asked, as the file has no "message" column with what customers wrote.')
        elif self._has_llm_judge(tickets):
            sample = correctness_sample(tickets, self.settings, self.zone)
            self._judge_correctness(sample)
            labelling.classify_hedging(sample)
            self._judge_hedging(tickets, {ticket.id for ticket in sample})
            self._judge_stock_replies(tickets)
            # Last, so that `judge review latest` is the spot check of the scores.
            self._judge_quality(quality_sample(tickets, self.settings))

    def record_for_review(self, replies: Sequence[tuple[Ticket, TicketReply]]) -> RunRecord:
        """A run of these replies that calls no model. The evidence is the same for both sides."""
        items = [
            JudgedReply(ticket, reply, self._evidence.for_ticket(ticket, reply.message)) for ticket, reply in replies
        ]
        runner = Runner(RunOptions(deterministic_only=True), self.runner.project, self.runner.observer)
        run = runner.run(runner.job(self._source("ship-review", items)))
        assert run
        return run.record

    def _has_llm_judge(self, tickets: Sequence[Ticket]) -> bool:
        if not any(ticket.agent for ticket in tickets):
            people = self.base.settings.agent.model_copy(update={"llm": None, "model": None, "family": "none"})
            self.base = replace(self.base, settings=self.base.settings.model_copy(update={"agent": people}))
        settings = with_model(self.base.settings.judge, self.runner.options.judge)
        if self.runner.options.allow_same_family:
            settings = settings.model_copy(update={"allow_same_family": True})
        choice = choose_judge(settings, agent_lineage(self.base), self.runner.project.budgets, place=self.agent_place)
        reads_rubric = judge_kind(choice.settings.model).reads_rubric
        if reads_rubric or (settings.model == AUTO and self._earlier_judge):
            self._needs_earlier = not reads_rubric
            return True
        why = f"{choice.why.capitalize()}, and the" if choice.why else "The"
        self.notes.append(
            f"{why} {choice.settings.model} judge can't score from 1 to 5 or tell a wrong reply. Nothing was judged."
        )
        return False

    @cached_property
    def _earlier_judge(self) -> Lineage | None:
        """Its verdicts are in the cache, so they can be read with no key."""
        location = self.runner.project.location(self.base.folder)
        for _, manifest in list_runs(self.runner.project.home):
            info = manifest.golden_set
            if manifest.judge and info.name.startswith(_RUN_PREFIX) and info.folder == location:
                return Lineage(manifest.judge.model, manifest.judge.family)
        return None

    def _judge_correctness(self, sample: Sequence[Ticket]) -> None:
        unlabelled = [
            item for ticket in sample for item in self._evidence.to_check(ticket) if item.reply.labelled_by is None
        ]
        blind = [item for item in unlabelled if not self._can_check(item)]
        for item in blind:
            item.reply.is_unsure = True
        if blind:
            self.notes.append(
                f"The judge had nothing to check {counted(len(blind), 'reply', 'replies')} against. "
                "Put your help articles in the set's knowledge/ folder, or label them in a sheet."
            )
        for item, grades in self._run("correctness", [item for item in unlabelled if self._can_check(item)]):
            labelling.apply_correctness(item.reply, grades)

    def _can_check(self, item: JudgedReply) -> bool:
        return bool(item.evidence or self.base.settings.policy)

    def _judge_hedging(self, tickets: Sequence[Ticket], sampled: set[str]) -> None:
        """The replies that the rules can't be sure of: the wrong ones, and in other languages the whole sample."""
        replies = ((ticket, reply) for ticket in tickets for one in ticket.handlings for reply in one.replies)
        unread = [
            JudgedReply(ticket, reply)
            for ticket, reply in replies
            if reply.labelled_by or (self.runner.is_dry and reply.is_unjudged and hedges(reply.text) is None)
            if reply.hedged is None and (reply.wrong or ticket.id in sampled)
            if reply.text and ticket.message
        ]
        foreign = [item for item in unread if not is_english(item.reply.text)]
        mixed = [
            replace(item, evidence=self._evidence.of_the_fault(item))
            for item in unread
            if is_english(item.reply.text) and item.reply.wrong is not False
        ]
        for item, grades in (*self._run("hedging", foreign), *self._run("claim-hedging", mixed)):
            labelling.apply_hedging(item.reply, grades)

    def _judge_quality(self, sample: Sequence[Ticket]) -> None:
        # Both replies get the same evidence, so that nothing but their text tells them apart.
        pending = {
            id(handling.answer): (handling, JudgedReply(ticket, handling.answer, self._evidence.for_ticket(ticket)))
            for ticket in sample
            if any(one.answer and one.quality is None for one in ticket.handlings)
            for handling in ticket.handlings
            if handling.answer
        }
        for item, grades in self._run("quality", [item for _, item in pending.values()]):
            labelling.apply_quality(pending[id(item.reply)][0], grades)

    def _judge_stock_replies(self, tickets: Sequence[Ticket]) -> None:
        """A bot's holding reply in words that the rules don't know would pass the gate on waits by itself."""
        asked = self._run("usefulness", [JudgedReply(*pair) for pair in labelling.stock_replies(tickets)])
        holding = [item.reply.text for item, grades in asked if any(one.status == "fail" for one in grades.values())]
        if holding and "usefulness" not in self.stopped:
            labelling.mark_as_holding(tickets, set(holding))
            quotes = some_of([f'"{excerpt(text, 80)}"' for text in holding], 3)
            self.notes.append(f"The judge took these for holding replies, which don't end the wait: {quotes}.")

    @cached_property
    def _evidence(self) -> EvidenceFinder:
        return EvidenceFinder(self.base.knowledge or {})

    def _run(self, name: str, items: Sequence[JudgedReply]) -> Iterator[tuple[JudgedReply, labelling.Grades]]:
        run = self.runner.run(self.runner.job(self._source(name, items))) if items else None
        grades: dict[str, labelling.Grades] = {}
        if run and (judge := run.record.manifest.judge):
            self.grading.runs[name] = run.record.manifest.id
            earlier = self.grading.judge.trust if self.grading.judge else {}
            self.grading.judge = judge.model_copy(update={"trust": earlier | judge.trust})
            self.stopped |= {"correctness" if name.endswith("hedging") else name} if judge.stopped else set()
            for result in run.results:
                grades[result.case] = {key: grade for key, grade in result.grades.items() if grade.layer == "judge"}
        return ((item, grades.get(item.id, {})) for item in items)

    def _source(self, name: str, items: Sequence[JudgedReply]) -> Source:
        by_id = dict(sorted(((item.id, item) for item in items), key=lambda entry: entry[0]))
        cases = [item.as_case(self.zone) for item in by_id.values()]
        places = {key: item.ticket.place for key, item in by_id.items()}
        changes = {
            "name": _RUN_PREFIX + name.removeprefix(_RUN_PREFIX),
            "version": "",
            "rubric": name,
            "as_of": None,
            "defaults": Defaults(),
        }
        golden_set = with_cases(replace(self.base, knowledge=None), cases, places, tools={}, **changes)
        lineage = agent_lineage(self.base)
        return Source(
            golden_set,
            ship_rubric(name, self.base, self.runner),
            agent=GivenAgent(lambda case: by_id[case.id].as_exchange(case)),
            purpose="ship",
            agent_info=AgentInfo(kind="replay", model=lineage.model, family=lineage.declared or lineage.family),
            preferred_judge=self._earlier_judge if self._needs_earlier else None,
        )


def with_cases(base: GoldenSet, cases: Sequence[Case], places: dict[str, Place], **changes: Any) -> GoldenSet:
    """A set in memory. `changes` replace its settings, and a run's gate gives way to the ship gates."""
    plain = {"gate": GateSettings(), "customer": None}
    settings = base.settings.model_copy(update=plain | changes)
    kept = {key: value for key, value in base.written.items() if key not in plain and key not in changes}
    written = kept | settings.model_dump(mode="json", include=set(changes), exclude_defaults=True)
    digest = set_digest(settings, cases, base.knowledge, base.policies)
    return replace(base, settings=settings, written=written, cases=tuple(cases), places=places, digest=digest)


def ship_rubric(name: str, base: GoldenSet, runner: Runner) -> Rubric:
    """The project's own rubrics/NAME.yaml, else ours."""
    return load_rubric(find_rubric(name, base.folder, runner.project), runner.project)
