"""Puts the samples to the judge: one run for correctness, one for hedging in other languages, one for quality."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property

from judge.core.display import counted
from judge.core.errors import Place
from judge.core.golden_set import Defaults, GoldenSet
from judge.core.model_settings import AUTO, EMBEDDED
from judge.core.rubric import Rubric
from judge.judges.choice import choose_judge, with_model
from judge.judges.families import Lineage, agent_lineage
from judge.runs.given_agent import GivenAgent
from judge.runs.jobs import Runner
from judge.runs.plan import Source
from judge.sets.rubric_reader import find_rubric, load_rubric
from judge.ship import labelling
from judge.ship.hedging import hedges
from judge.ship.items import EvidenceFinder, Item, with_cases
from judge.ship.samples import correctness_sample, quality_sample
from judge.ship.scorecard import Grading
from judge.ship.settings import ShipSettings
from judge.ship.ticket import Ticket
from judge.store.manifest import AgentInfo
from judge.store.reader import list_runs

_RUN_PREFIX = "ship-"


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
            self._judge_quality(quality_sample(tickets, self.settings))

    def _has_llm_judge(self, tickets: Sequence[Ticket]) -> bool:
        if not any(ticket.agent for ticket in tickets):
            people = self.base.settings.agent.model_copy(update={"llm": None, "model": None, "family": "none"})
            self.base = replace(self.base, settings=self.base.settings.model_copy(update={"agent": people}))
        settings = with_model(self.base.settings.judge, self.runner.options.judge)
        if self.runner.options.allow_same_family:
            settings = settings.model_copy(update={"allow_same_family": True})
        choice = choose_judge(settings, agent_lineage(self.base), self.runner.project.budgets, place=self.agent_place)
        if choice.settings.model != EMBEDDED or (settings.model == AUTO and self._earlier_judge):
            self._needs_earlier = choice.settings.model == EMBEDDED
            return True
        why = f"{choice.why.capitalize()}, and the" if choice.why else "The"
        self.notes.append(f"{why} embedded judge can't score from 1 to 5 or tell a wrong reply. Nothing was judged.")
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

    def _can_check(self, item: Item) -> bool:
        return bool(item.evidence or self.base.settings.policy)

    def _judge_hedging(self, tickets: Sequence[Ticket], sampled: set[str]) -> None:
        """The replies that the rules can't read: those of the sample, and any other that is labelled wrong."""
        replies = ((ticket, reply) for ticket in tickets for one in ticket.handlings for reply in one.replies)
        foreign = [
            Item(ticket, reply)
            for ticket, reply in replies
            if reply.labelled_by or (self.runner.is_dry and reply.is_unjudged and hedges(reply.text) is None)
            if reply.hedged is None and (reply.wrong or ticket.id in sampled)
            if reply.text and ticket.message
        ]
        for item, grades in self._run("hedging", foreign):
            labelling.apply_hedging(item.reply, grades)

    def _judge_quality(self, sample: Sequence[Ticket]) -> None:
        # Both replies get the same evidence, so that nothing but their text tells them apart.
        pending = {
            id(handling.answer): (handling, Item(ticket, handling.answer, self._evidence.for_ticket(ticket)))
            for ticket in sample
            if any(one.answer and one.quality is None for one in ticket.handlings)
            for handling in ticket.handlings
            if handling.answer
        }
        for item, grades in self._run("quality", [item for _, item in pending.values()]):
            labelling.apply_quality(pending[id(item.reply)][0], grades)

    @cached_property
    def _evidence(self) -> EvidenceFinder:
        return EvidenceFinder(self.base.knowledge or {})

    def _run(self, name: str, items: Sequence[Item]) -> Iterator[tuple[Item, labelling.Grades]]:
        run = self.runner.run(self.runner.job(self._source(name, items))) if items else None
        grades: dict[str, labelling.Grades] = {}
        if run and (judge := run.record.manifest.judge):
            self.grading.runs[name] = run.record.manifest.id
            earlier = self.grading.judge.trust if self.grading.judge else {}
            self.grading.judge = judge.model_copy(update={"trust": earlier | judge.trust})
            self.stopped |= {"quality" if name == "quality" else "correctness"} if judge.stopped else set()
            for result in run.results:
                grades[result.case] = {key: grade for key, grade in result.grades.items() if grade.layer == "judge"}
        return ((item, grades.get(item.id, {})) for item in items)

    def _source(self, name: str, items: Sequence[Item]) -> Source:
        by_id = dict(sorted(((item.id, item) for item in items), key=lambda entry: entry[0]))
        cases = [item.as_case(self.zone) for item in by_id.values()]
        places = {key: item.ticket.place for key, item in by_id.items()}
        changes = {"name": _RUN_PREFIX + name, "version": "", "rubric": name, "as_of": None, "defaults": Defaults()}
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


def ship_rubric(name: str, base: GoldenSet, runner: Runner) -> Rubric:
    """The project's own rubrics/NAME.yaml, else ours."""
    return load_rubric(find_rubric(name, base.folder, runner.project), runner.project)
