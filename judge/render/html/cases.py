"""What a page shows of each case, and the searchable list of them. The content of a holdout case stops here.

Every row is rendered here. The first ones are plain HTML, so that they show in a mail preview that runs no script. The
others wait as strings in a JSON block for case-list.js, where whatever repeats, such as a document, is stored once.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from markupsafe import Markup

from judge.core.case import Case, Message
from judge.core.conversation import Conversation, Exchange
from judge.core.display import inert, usd
from judge.core.grade import Decision, Grade, Result, combine
from judge.core.subject import Evidence
from judge.judges.questions import documents_of
from judge.render import phrases
from judge.render.case_details import Blame, blames
from judge.render.html.kit import anchor, as_text, environment
from judge.render.phrases import grade_name, without_folders
from judge.runs.gates import SevereEvent
from judge.runs.summary import Run

WORST_FIRST = ("severe", "fail", "known", "incomplete", "pass")
SHOWN_AT_FIRST = 25
MOST_CASES = 20_000
"""Beyond this a page is too heavy to open or send. The worst cases are the ones kept."""
_MOST_TAG_VALUES = 100
Macro = Callable[..., Markup]


@dataclass(frozen=True, slots=True)
class TurnView:
    number: int
    exchange: Exchange
    blames: list[Blame]

    @property
    def blamed_calls(self) -> set[int]:
        return {call for blame in self.blames for call in blame.calls}

    @property
    def standing(self) -> str | None:
        """`fail`, `known`, or None where no failure lies in this turn."""
        causes = [blame.grade for blame in self.blames if blame.is_cause]
        return None if not causes else "known" if all(g.known and not g.severe for g in causes) else "fail"

    @property
    def figures(self) -> str:
        reply, latency = self.exchange.reply, self.exchange.latency_ms
        parts = (
            None if latency is None else phrases.duration(latency),
            reply.model,
            phrases.tokens_line(reply.usage) if reply.usage else None,
            None if reply.cost_usd is None else usd(reply.cost_usd),
        )
        return " · ".join(filter(None, parts))


@dataclass(frozen=True, slots=True)
class Attempt:
    """One repeat."""

    number: int
    status: Decision
    problems: list[Grade]
    """The grades that did not pass, worst first."""
    passed_verdicts: list[Grade]
    passed_checks: tuple[Grade, ...]
    history: tuple[Message, ...] = ()
    turns: tuple[TurnView, ...] = ()
    unanswered: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()

    def turns_named_by(self, grade: Grade) -> tuple[int, ...]:
        """The one at fault first. With one turn there is nowhere to point."""
        own = [blame for turn in self.turns for blame in turn.blames if blame.grade is grade and self.turns[1:]]
        return tuple(blame.turn for blame in sorted(own, key=lambda blame: not blame.is_cause))


@dataclass(frozen=True, slots=True)
class CaseView:
    id: str
    holdout: bool
    attempts: list[Attempt]
    """Worst first."""
    opening: str = ""
    tags: tuple[tuple[str, str], ...] = ()
    answer: str | None = None
    facts: tuple[tuple[str, str], ...] = ()
    place: str = ""
    policy: Evidence | None = None
    """The case's own. The set's stands once on the page."""

    @property
    def problems(self) -> list[Grade]:
        return [grade for attempt in self.attempts for grade in attempt.problems]

    @property
    def problem_names(self) -> list[str]:
        return list(dict.fromkeys(grade_name(grade.base_name) for grade in self.problems))

    @property
    def problem_facets(self) -> list[str]:
        """Failed and undecided stand apart, so that the menu counts as the figures above it do."""
        names = ((grade_name(grade.base_name), grade.status) for grade in self.problems)
        return [name if status == "fail" else f"{name}: undecided" for name, status in names]

    @property
    def is_undecided(self) -> bool:
        return any(grade.status != "fail" for grade in self.problems)

    @property
    def is_unstable(self) -> bool:
        return {"pass", "fail"} <= {attempt.status for attempt in self.attempts}

    def searchable(self) -> Iterator[str]:
        yield from (self.id, *(value for _, value in self.tags), *self.problem_names)
        for attempt in self.attempts:
            yield from (message.content for message in attempt.history)
            yield from attempt.unanswered
            yield from (text for grade in attempt.problems for text in (grade.name, grade.reason))
            for exchange in (turn.exchange for turn in attempt.turns):
                yield from (exchange.message, exchange.reply.text)
                yield from filter(None, (exchange.reply.model, exchange.reply.trace_id))
                yield from (as_text(value) for card in exchange.reply.cards for value in card.values())
                yield from (action.name for action in exchange.reply.actions)


class Facet(NamedTuple):
    """A value in one of the list's filters."""

    menu: str
    text: str
    group: str = ""


class CaseList:
    def __init__(self, total: int) -> None:
        self.total = total
        self.shown: list[Markup] = []
        self._rows: list[tuple[str, list[int], str, str]] = []
        self._facets: dict[Facet, int] = {}
        self._counts: list[int] = []
        self._parts: list[Markup] = []
        self._part_numbers: dict[tuple[Macro, Hashable], int] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, case: str, html: Markup, facets: Iterable[Facet], searchable: Iterable[str]) -> None:
        is_shown = len(self) < SHOWN_AT_FIRST
        if is_shown:
            self.shown.append(html)
        numbers = [self._count(facet) for facet in dict.fromkeys(facets)]
        text = inert("\n".join(dict.fromkeys(searchable)))
        self._rows.append((anchor(case), numbers, text, "" if is_shown else html))

    def once(self, macro: Macro, *items: Hashable) -> Markup:
        """A stand-in for what the macro renders of each item. The script swaps them in."""
        return Markup("".join(self._stand_in(macro, item) for item in items))

    def shared(self, macro: Macro, *items: Hashable) -> Markup:
        """As `once`, but written out in the rows that must read without the script."""
        return Markup("".join(map(macro, items))) if len(self) < SHOWN_AT_FIRST else self.once(macro, *items)

    def options(self, menu: str) -> list[tuple[Facet, int, int]]:
        """Each facet of one filter, with its number and how many cases have it."""
        found = [(facet, number, self._counts[number]) for facet, number in self._facets.items() if facet.menu == menu]
        sizes = Counter(facet.group for facet, _, _ in found)
        # A tag such as a ticket's number is no use in a menu. The search finds it.
        return [option for option in found if not option[0].group or sizes[option[0].group] <= _MOST_TAG_VALUES]

    def data(self) -> dict[str, Any]:
        return {"rows": self._rows, "parts": self._parts, "first": SHOWN_AT_FIRST}

    def _stand_in(self, macro: Macro, item: Hashable) -> str:
        number = self._part_numbers.setdefault((macro, item), len(self._parts))
        if number == len(self._parts):
            self._parts.append(macro(item))
        return f"<slot name={number}></slot>"

    def _count(self, facet: Facet) -> int:
        number = self._facets.setdefault(facet, len(self._facets))
        if number == len(self._counts):
            self._counts.append(0)
        self._counts[number] += 1
        return number


def is_holdout(case: str, *runs: Run) -> bool:
    return any(run.record.inputs.cases[case].holdout for run in runs if case in run.record.inputs.cases)


def severe_views(events: list[SevereEvent], *runs: Run) -> list[tuple[str, str, str | None, int]]:
    """A case, a kind, a reason (None for a holdout case) and how often it happened."""
    alike = Counter((e.case, e.kind, None if is_holdout(e.case, *runs) else e.reason) for e in events)
    return [(*event, times) for event, times in alike.items()]


def standing(results: list[Result]) -> str:
    """One of WORST_FIRST."""
    failures = [grade for result in results for grade in result.grades.values() if grade.status == "fail"]
    if any(grade.severe for grade in failures):
        return "severe"
    if failures and all(grade.known for grade in failures):
        return "known"
    return combine(result.status for result in results)


def view_of(run: Run, results: list[Result], holdout: bool = False) -> CaseView:
    """`results` are one case's. `holdout` hides the content of a case that this run does not itself hold out."""
    case = run.record.inputs.cases[results[0].case]
    holdout = holdout or case.holdout
    worst_first = sorted(results, key=lambda result: WORST_FIRST.index(standing([result])))
    attempts = [_attempt(run, case, result, holdout) for result in worst_first]
    if holdout:
        return CaseView(case.id, True, attempts)
    opening = next((turn.exchange.message for attempt in attempts for turn in attempt.turns), "".join(case.script[:1]))
    tags, facts = tuple(case.tags.items()), tuple(fact for fact in _facts(case) if fact[1])
    policy = policy_view(run, case.policy) if case.policy != run.record.inputs.settings.get("policy") else None
    return CaseView(case.id, False, attempts, opening, tags, case.expect.answer, facts, _place(run, case), policy)


def policy_view(run: Run, path: str | None) -> Evidence | None:
    policy = run.record.inputs.policies.get(path or "")
    return Evidence(PurePosixPath(policy.id.replace("\\", "/")).name, policy.text) if policy else None


def facets(statuses: Iterable[str], problems: Iterable[str], tags: Iterable[tuple[str, str]]) -> Iterator[Facet]:
    yield from (Facet("status", status) for status in statuses)
    yield from (Facet("problem", name) for name in problems)
    yield from (Facet("tag", value, name) for name, value in tags)


def macros() -> Any:
    """Those of cases.html, which render the rows."""
    return environment().get_template("cases.html").module


def _attempt(run: Run, case: Case, result: Result, holdout: bool) -> Attempt:
    grades = [_shown(grade, holdout) for grade in result.grades.values()]
    problems = sorted((g for g in grades if g.status != "pass"), key=lambda g: (not g.severe, g.status != "fail"))
    verdicts = [grade for grade in grades if grade.status == "pass" and grade.layer == "judge"]
    checks = tuple(grade for grade in grades if grade.status == "pass" and grade.layer != "judge")
    graded = result.repeat + 1, result.status, problems, verdicts, checks
    if holdout:
        return Attempt(*graded)
    inputs = run.record.inputs
    conversation = run.record.conversations.get((case.id, result.repeat)) or Conversation(case.id, result.repeat)
    found = blames(problems, len(conversation.exchanges), inputs.rubric)
    turns = tuple(
        TurnView(number, exchange, [blame for blame in found if blame.turn == number])
        for number, exchange in enumerate(conversation.exchanges, 1)
    )
    unanswered = () if conversation.is_whole and turns else case.script[len(turns) :][:1]
    return Attempt(*graded, case.history, turns, unanswered, documents_of(case, conversation, inputs.knowledge))


def _shown(grade: Grade, holdout: bool) -> Grade:
    if holdout:
        return Grade(grade.name, grade.layer, grade.status, severe=grade.severe, known=grade.known)
    if grade.status in ("error", "skipped"):
        return replace(grade, reason=without_folders(grade.reason), subject=None)
    # Without its digest, a verdict equals the same verdict on another case, and is stored once.
    return replace(grade, subject=None) if grade.subject else grade


def _facts(case: Case) -> Iterator[tuple[str, str]]:
    yield "Draft", "Not accepted yet, so outside every gate and rate" if case.draft else ""
    yield "Notes", case.notes
    yield "Quotations", "\n".join(f"{name}: {quote}" for name, quotes in case.quotes.items() for quote in quotes)
    yield "Customer’s goal", case.customer.goal if case.customer else ""
    yield "Context", as_text(case.context) if case.context else ""
    yield "Broken tools", ", ".join(f"{tool}: {fault}" for tool, fault in case.faults.items())
    expectations = [("", case.expect), *((f", turn {n}", turn.expect) for n, turn in enumerate(case.turns, 1))]
    for turn, expect in expectations:
        for key, value in phrases.expectations(expect):
            if turn or key != "answer":
                yield key + turn, without_folders(as_text(value)) if key == "python" else as_text(value)


def _place(run: Run, case: Case) -> str:
    place = run.record.inputs.places[case.id]
    path = PurePosixPath(place.file.replace("\\", "/"))
    is_outside = path.is_absolute() or ".." in path.parts or ":" in place.file
    return str(replace(place, file=path.name if is_outside else str(path)))
