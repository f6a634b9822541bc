"""Drafts cases from a set's documents, those that no case cites first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from judge.core.budgets import Spend
from judge.core.case import Case
from judge.core.digests import short
from judge.core.display import counted, some_of, usd
from judge.core.errors import InputError, Place
from judge.core.golden_set import Document, GoldenSet
from judge.core.grade import Decision
from judge.core.language import language_code, language_problem
from judge.core.model_settings import JudgeSettings
from judge.formats.files import display_path
from judge.judges.choice import NO_LLM, Lineage, choose_judge, judge_kind, with_model
from judge.llm.budget import INTERRUPTED, Budget
from judge.llm.cache import CachedModel
from judge.llm.chat import CallFailed, CallSkipped
from judge.llm.models import DEFAULT_CONCURRENCY, Access, Models
from judge.runs.lanes import Observer, run_blocking, side_by_side, until_interrupted
from judge.set_tools.coverage import asked_words, citations
from judge.set_tools.draft_model import KINDS, Assignment, DraftRejected, parts_of, read_case
from judge.set_tools.drafts_file import DraftsFile
from judge.set_tools.extraction import DraftCase, extract_drafts, language_of
from judge.set_tools.passages import passages_of
from judge.sets.consistency import contradictions, merge_expect
from judge.sets.golden_set import read_draft
from judge.store.folder import new_run_id

T = TypeVar("T")

DEFAULT_COUNT = 40
_MOST_DOCUMENTS_NAMED = 100


@dataclass(frozen=True, slots=True)
class DraftOptions:
    count: int = DEFAULT_COUNT
    model: str | None = None
    languages: Sequence[str] = ()
    expects_evidence: bool = True


class Rejection(NamedTuple):
    document: str
    kind: str
    reason: str


@dataclass
class Drafting:
    golden_set: GoldenSet
    file: DraftsFile
    cases: list[dict[str, Any]] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    more: bool = False
    """Whether drafting again would give more."""
    model: str | None = None
    spend: Spend = field(default_factory=Spend)
    stops: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def decision(self) -> Decision:
        return "incomplete" if self.stops else "pass"

    @property
    def uncovered(self) -> list[str]:
        """The documents that have neither a case nor a draft."""
        cited = {*citations(self.golden_set.cases), *(name for case in self.cases for name in case["pins"])}
        return [name for name in self.golden_set.knowledge or () if name not in cited]

    def to_json(self) -> dict[str, Any]:
        return {
            "file": display_path(self.file.path),
            "drafted": len(self.cases),
            "rejected": len(self.rejections),
            "ids": [case["id"] for case in self.cases],
            "rejections": [rejection._asdict() for rejection in self.rejections],
            "uncovered": self.uncovered,
            "more": self.more,
            "model": self.model,
            "spend": self.spend.to_json(),
            "stops": self.stops,
            "warnings": self.warnings,
        }

    def lines(self) -> Iterator[str]:
        documents = counted(len({name for case in self.cases for name in case["pins"]}), "document")
        kinds = ", ".join(f"{n} {kind}" for kind, n in Counter(case["tags"]["kind"] for case in self.cases).items())
        if self.cases:
            file = display_path(self.file.path)
            yield f"Drafted {counted(len(self.cases), 'case')} from {documents} in {file}: {kinds}."
        else:
            yield "Drafted nothing new."
        if self.rejections:
            yield f"Rejected {len(self.rejections):,}:"
            yield from (f"  {one.document} ({one.kind}): {one.reason}" for one in self.rejections)
        if self.uncovered:
            yield f"No case or draft cites: {some_of(self.uncovered, 10)}."
        if self.model:
            cost = f"{usd(self.spend.total_usd)} of {usd(self.spend.budget_usd or 0)}"
            yield f"Written by {self.model}, for {cost} in {counted(self.spend.calls, 'call')}."
        else:
            yield "These are in the documents' own words. With --budget USD, a model writes natural and hard ones."
        yield from self.stops
        if self.more:
            yield "There is more to draft: run this again."
        if self.cases:
            review = f"judge draft {display_path(self.golden_set.folder)} --review"
            yield f'Drafts gate nothing. To accept one, delete its "draft: true", or run: {review}'


def load_for_drafts(folder: Path) -> GoldenSet:
    return read_draft(folder, needs_agent=False, needs_cases=False).finish()


def draft_cases(folder: Path, options: DraftOptions, budget: Budget, observer: Observer) -> Drafting:
    _check(options, budget)
    golden_set = load_for_drafts(folder)
    if not golden_set.knowledge:
        problem = "there are no documents to draft from. Put your help articles here, as Markdown, HTML or text."
        raise InputError(problem, Place(display_path(golden_set.folder / "knowledge")))
    drafting = Drafting(golden_set, DraftsFile(golden_set.folder / "cases" / "drafts.yaml"))
    drafting.warnings += map(str, golden_set.warnings)
    # A file that can't be added to is refused before anything is paid for.
    drafting.file.require_list()
    keeper, documents = _Keeper(drafting, options), golden_set.knowledge.values()
    if budget.limit is None:
        fresh = {one.id: [d for d in extract_drafts(one) if d.key not in keeper.keys] for one in documents}
        for draft in _uncovered_first(fresh, golden_set.cases):
            drafting.more = len(drafting.cases) == options.count
            if drafting.more:
                break
            keeper.keep(draft)
    else:
        _ask_model(drafting, keeper, options, budget, observer)
    drafting.file.append(drafting.cases, keeper.new_keys)
    return drafting


def _check(options: DraftOptions, budget: Budget) -> None:
    if options.count < 1:
        raise InputError(f"--count must be at least 1, not {options.count}.")
    if budget.limit is None and (options.model or options.languages):
        raise InputError(
            "--model and --language are for a model's drafts, and no model is called without --budget USD."
        )
    if problem := next(filter(None, map(language_problem, options.languages)), None):
        raise InputError(f"--language: {problem}.")


class _Keeper:
    """Turns drafts into cases, unless the set has them or could not load them."""

    def __init__(self, drafting: Drafting, options: DraftOptions) -> None:
        self.keys, self.new_keys = drafting.file.keys(), list[str]()
        self._drafting, self._expects_evidence = drafting, options.expects_evidence
        self._asked = {asked_words(case): case.id for case in drafting.golden_set.cases}
        self._ids = set(drafting.golden_set.places)

    def keep(self, draft: DraftCase) -> None:
        written = self._written(draft)
        case, defaults = Case.model_validate(written), self._drafting.golden_set.settings.defaults.expect
        if twin := self._asked.get(asked_words(case)):
            self.reject(draft.key, Rejection(draft.document.id, draft.kind, f"{twin} asks the same"))
        elif clash := next(contradictions(merge_expect(defaults, case.expect)), None):
            self.reject(draft.key, Rejection(draft.document.id, draft.kind, clash[2]))
        else:
            self._asked[asked_words(case)] = case.id
            self._ids.add(case.id)
            self._drafting.cases.append(written)
            self.new_keys.append(draft.key)

    def reject(self, key: str, rejection: Rejection) -> None:
        self._drafting.rejections.append(rejection)
        self.new_keys.append(key)

    def _written(self, draft: DraftCase) -> dict[str, Any]:
        name, (*earlier, last) = draft.document.id, draft.messages
        own = draft.expect | ({"evidence": [name]} if draft.quotes and self._expects_evidence else {})
        talk = {"message": last, "expect": own}
        author = "model" if self._drafting.model else "extraction"
        identifier = re.sub(r"[\W_]+", "-", f"{name.lower()[-40:]} {draft.key[:4]}").strip("-")
        while identifier in self._ids:
            identifier += "b"
        case = {
            "id": identifier,
            "draft": True,
            **({"turns": [*({"message": message} for message in earlier), talk]} if earlier else talk),
            "faults": draft.faults,
            "quotes": {name: draft.quotes} if draft.quotes else {},
            "pins": {name: short(draft.document.digest)},
            "tags": {"kind": draft.kind, "written_by": author}
            | ({"language": draft.language} if draft.language else {}),
            "notes": draft.notes,
        }
        return {key: value for key, value in case.items() if value}


def _uncovered_first(by_document: dict[str, list[T]], cases: Sequence[Case]) -> list[T]:
    """A turn for each document, from the least cited. Those that an accepted case cites come after all the others."""
    accepted, cited = citations(case for case in cases if not case.draft), citations(cases)
    ranked = [
        ((name in accepted, cited[name] + number, name), item)
        for name, items in by_document.items()
        for number, item in enumerate(items)
    ]
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def _ask_model(drafting: Drafting, keeper: _Keeper, options: DraftOptions, budget: Budget, observer: Observer) -> None:
    golden_set = drafting.golden_set
    models = Models(budget, f"draft-{new_run_id(datetime.now(UTC))}")
    settings = _writer(golden_set, options.model, budget)
    model = models.open(settings, "judge", Access((golden_set.written.get("judge") or {}).get("api_base")))
    planned = _assignments(golden_set, options.languages, keeper.keys)
    assignments, answers = planned[: options.count], dict[int, dict[str, Any] | CallFailed | CallSkipped]()
    queue = takewhile(lambda _: not budget.is_interrupted, enumerate(assignments))

    async def lane() -> None:
        for number, assignment in queue:
            answers[number] = await _answer(model, assignment)
            observer.advance(budget.spent)

    async def ask_all() -> None:
        async with models:
            await until_interrupted(side_by_side(lane() for _ in range(DEFAULT_CONCURRENCY)), models)

    observer.begin("Drafting", len(assignments), budget.limit)
    try:
        run_blocking(ask_all(), budget)
    finally:
        observer.end()
    drafting.model, drafting.spend = settings.model, replace(budget.spend)
    stops = [*[INTERRUPTED] * budget.is_interrupted, *models.stops()]
    for number, answer in sorted(answers.items()):
        assignment = assignments[number]
        if isinstance(answer, Exception):
            stops.append(str(answer))
            continue
        try:
            keeper.keep(assignment.draft(answer, settings.model))
        except DraftRejected as rejected:
            keeper.reject(assignment.key, Rejection(assignment.document.id, assignment.kind, str(rejected)))
    drafting.stops = list(dict.fromkeys(stops))
    drafting.more = len(keeper.new_keys) < len(planned)
    drafting.warnings += [warning for warning in models.warnings() if warning not in stops]
    if not golden_set.settings.tools:
        drafting.warnings.append('No outage is drafted, as set.yaml has no "tools" that could fail.')


async def _answer(model: CachedModel, assignment: Assignment) -> dict[str, Any] | CallFailed | CallSkipped:
    try:
        return await model.ask(assignment.chat(), read_case)
    except (CallFailed, CallSkipped) as fault:
        return fault


def _writer(golden_set: GoldenSet, model: str | None, budget: Budget) -> JudgeSettings:
    """The set's judge. It grades nobody here, so the family rule does not apply."""
    if unset := golden_set.unset.get("judge"):
        raise InputError(unset)
    choice = choose_judge(with_model(golden_set.settings.judge, model), Lineage(None, NO_LLM), budget.project.budgets)
    if not judge_kind(choice.settings.model).calls_provider:
        why = f" (auto took it because {choice.why})" if choice.why else ""
        raise InputError(
            f"The {choice.settings.model} judge{why} can't write. Set a provider's key or name a model with --model, "
            "or leave out --budget to draft from the documents' own words."
        )
    return choice.settings


def _assignments(golden_set: GoldenSet, wanted: Sequence[str], done: set[str]) -> list[Assignment]:
    """Every kind for every part of every document. Each document begins at another kind, so that a few cover all."""
    knowledge: dict[str, Document] = golden_set.knowledge or {}
    passages = {name: passages_of(document.text) for name, document in knowledge.items()}
    own = {name: language_of(found) for name, found in passages.items()}
    languages = list(dict.fromkeys(map(language_code, wanted))) or _languages(golden_set.cases, list(own.values()))
    tools = {name: tool.description for name, tool in golden_set.settings.tools.items()}
    kinds = [kind for kind in KINDS if tools or kind != "outage"]
    by_document: dict[str, list[Assignment]] = {name: [] for name in knowledge}
    for place, (name, document) in enumerate(knowledge.items()):
        parts, others = (
            parts_of(passages[name]),
            list(islice((n for n in knowledge if n != name), _MOST_DOCUMENTS_NAMED)),
        )
        # A document is mostly asked about in its own language, unless the user has named the languages.
        mix = languages if wanted else _mostly(own[name] or languages[0], languages)
        for number in range(len(parts) * len(kinds)):
            turn, part = divmod(number, len(parts))
            # The last term shifts the languages against the kinds, or a kind could keep one language.
            language = mix[(place + number + (place + number) // len(kinds)) % len(mix)]
            kind = kinds[(place + part + turn) % len(kinds)]
            assignment = Assignment(document, parts[part], kind, language, others, tools)
            if assignment.key not in done:
                by_document[name].append(assignment)
    return _uncovered_first(by_document, golden_set.cases)


def _languages(cases: Sequence[Case], of_documents: list[str | None]) -> list[str]:
    """Those of the accepted cases and of the documents, the commonest first."""
    accepted = [case for case in cases if not case.draft]
    named = [*(case.tags.get("language") for case in accepted), *(e.language for c in accepted for e in c.expectations)]
    counts = Counter(language_code(name) for name in (*named, *of_documents) if name and not language_problem(name))
    return [language for language, _ in counts.most_common()] or ["en"]


def _mostly(home: str, languages: list[str]) -> list[str]:
    return [one for other in languages if other != home for one in (home, home, other, home)] or [home]
