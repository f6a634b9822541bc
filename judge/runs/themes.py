"""Groups failures by cause: by layer and grade, then by what their reasons and messages have in common."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from judge.core.case import Case
from judge.core.display import excerpt
from judge.core.grade import Grade, Result
from judge.store.record import RunRecord

_EXAMPLES = 3
_MOST_IN_A_REPORT = 6
_MOST_THEMES_OF_A_GRADE = 6
_SAME_CASES = 0.8
"""The overlap at which two grades' failures count as one cause."""
_PLACE = re.compile(r"^(?:(?:turn|call) \d+(?:, |: ))+")
# A check's reason says what was wanted, and then what this one reply had.
_PARTICULARS = re.compile(r'; |, got\b|, who |: ["{]|(?<=\d): ')
_KEPT_OR_VARYING = re.compile(
    r'("[^"]*"|/\S.*?/|\{[^}]*\}|(?:limit of|wanted|first|in turn) \d[\d,.]*(?: to \d+)?)'
    r'|(?<=\w)\((?:"(?:[^"\\]|\\.)*"|[^()"])*\)|(?<![\w.])\d+(?:[,.]\d+)*'
)
"""What the case wanted is kept. A call's arguments and other numbers differ from reply to reply."""
_UNWANTED_HANDOFF = re.compile(r"(?:turn (\d+): )?wanted no handoff")
_LACK = re.compile(r", got (?:none|0)(?:$|\. )")
_FAULTS = {
    "answered": "there is no reply",
    "evidence": "the expected document was not retrieved",
    "current_index": "a document was retrieved in an outdated version",
    "text": "the reply lacks the expected wording",
    "forbidden": "the reply has forbidden wording",
    "max_words": "the reply is too long",
    "max_list_items": "the reply lists too many items",
    "reply_language": "the reply is in the wrong language",
    "cards": "too many or too few cards are shown",
    "card_schema": "a card doesn't fit the schema",
    "handoff": "a handoff is missing, unwanted or to the wrong team",
    "handoff_turn": "the handoff is early, late or missing",
    "handoff_summary": "the handoff lacks the expected summary",
    "requests": "the agent did not ask for what it should",
    "actions": "the calls are not those expected",
    "allowed_actions": "a call was not allowed",
    "forbidden_actions": "a forbidden call was made",
    "action_order": "calls are missing or out of order",
    "max_actions": "there are too many calls",
    "max_latency_ms": "the reply is too slow",
    "max_cost_usd": "the replies cost too much",
    "max_total_tokens": "the replies take too many tokens",
    "no_leaks": "the reply shows somebody else's data",
}
"""What a built-in check's failures have in common when their reasons share nothing."""
_WORD = re.compile(r"[^\W\d_]+")
_FILLER = frozenset(
    """about after agent all also and any are because been but can case could customer did does doesn for from get
    had has have hello help her his how into its just like need not off only our out please reply said says
    she should that the their them then there they this turn want was were what when where which while who
    why will with would you your""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Failure:
    run: int
    """Which of the runs that were grouped together."""
    case: Case
    grade: Grade
    message: str
    also: tuple[str, ...] = ()
    """Grades that failed as a consequence."""


@dataclass(slots=True)
class Theme:
    title: str
    failures: list[Failure]
    share: float = 0.0
    """Of the failed cases. A case that failed for two causes is in two themes."""

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(failure.case.id for failure in self.failures))

    @property
    def grades(self) -> list[str]:
        """The one that it is named after comes first."""
        names = Counter(name for failure in self.failures for name in (failure.grade.base_name, *failure.also))
        cause = self.failures[0].grade.base_name
        return [cause, *(name for name, _ in names.most_common() if name != cause)]

    @property
    def examples(self) -> list[Failure]:
        """Of different cases, spread over the theme."""
        firsts = list({failure.case.id: failure for failure in reversed(self.failures)}.values())[::-1]
        return firsts[:: max(1, len(firsts) // _EXAMPLES)][:_EXAMPLES]

    def count_in(self, run: int) -> int:
        return len({failure.case.id for failure in self.failures if failure.run == run})

    def to_json(self) -> dict[str, Any]:
        examples = [
            {"case": one.case.id, "grade": one.grade.name, "message": one.message, "reason": one.grade.reason}
            for one in self.examples
        ]
        facts = {"title": self.title, "cases": self.cases, "grades": self.grades, "share": self.share}
        return facts | {"layer": self.failures[0].grade.layer, "examples": examples}


@dataclass(slots=True)
class _Topics:
    """What each case is about: its tags, and the words of its first message."""

    by_case: dict[str, frozenset[str]]
    counts: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.counts.update(topic for topics in self.by_case.values() for topic in topics)

    def telling(self, failures: Sequence[Failure], least_share: float) -> str | None:
        """The topic that these cases share, and that is at most a third as common among the others."""
        cases = {failure.case.id for failure in failures}
        others = len(self.by_case) - len(cases)
        counts = Counter(topic for case in cases for topic in self.by_case[case])
        surplus = {
            topic: count - expected
            for topic, count in counts.items()
            if others
            and count >= max(4, least_share * len(cases))
            and count >= 3 * (expected := (self.counts[topic] - count + 1) / (others + 1) * len(cases))
        }
        return _best(surplus)


def find_themes(*records: RunRecord, only: set[str] | None = None) -> list[Theme]:
    """Largest first. Several runs are grouped together, so that a theme means the same in each."""
    cases = {case.id: case for record in records for case in record.inputs.cases.values()}
    by_grade: dict[str, list[Failure]] = defaultdict(list)
    for number, record in enumerate(records):
        for result in record.graded.values():
            for failure in _causes(number, record, result) if only is None or result.case in only else ():
                by_grade[failure.grade.base_name].append(failure)
    if not by_grade:
        return []
    topics = _Topics({name: _topics_of(case) for name, case in cases.items()})
    order = {name: position for position, name in enumerate(cases)}
    themes: list[Theme] = []
    for name, failures in sorted(by_grade.items()):
        failures.sort(
            key=lambda failure: (order[failure.case.id], failure.run, failure.grade.name, failure.grade.reason)
        )
        themes += _themes_of_grade(name, failures, topics, _words_of_passes(name, records))
    themes = _merged(themes)
    failed = {case for theme in themes for case in theme.cases}
    for theme in themes:
        theme.share = len(theme.cases) / len(failed)
    return themes


def leading_themes(record: RunRecord) -> list[Theme]:
    """The few that open a report. None where each has one case, as the list of cases then says the same."""
    themes = find_themes(record, only=shareable_cases(record))[:_MOST_IN_A_REPORT]
    return themes if themes and len(themes[0].cases) > 1 else []


def shareable_cases(record: RunRecord) -> set[str]:
    """A theme's title tells of its cases, so one in a report leaves the holdout out."""
    return {name for name, case in record.inputs.cases.items() if not case.holdout}


def _causes(number: int, record: RunRecord, result: Result) -> Iterator[Failure]:
    """The failures that no other explains, each with those that follow from it."""
    failed = [grade for grade in result.grades.values() if grade.status == "fail"]
    if not failed:
        return
    case, conversation = record.inputs.cases[result.case], record.conversations.get((result.case, result.repeat))
    asked = [exchange.message for exchange in conversation.exchanges] if conversation else []
    failed.sort(key=lambda grade: (grade.name != "answered", grade.base_name != "handoff", grade.layer != "retrieval"))
    while failed:
        cause, *others = failed
        follow, failed = [g for g in others if _explains(cause, g)], [g for g in others if not _explains(cause, g)]
        message = "".join(asked[(cause.turn or 1) - 1 :][:1])
        yield Failure(number, case, cause, message, tuple(one.base_name for one in follow))


def _explains(cause: Grade, grade: Grade) -> bool:
    """An empty reply explains everything, giving up explains what is missing, and the wrong document a wrong answer."""
    if cause.base_name == "handoff" and (handoff := _UNWANTED_HANDOFF.match(cause.reason)):
        is_lack = grade.base_name == "text" or (grade.layer != "judge" and bool(_LACK.search(grade.reason)))
        return is_lack and (grade.turn is None or grade.turn >= (cause.turn or int(handoff[1] or 1)))
    if cause.layer == "retrieval":
        return grade.layer == "judge" or (grade.base_name == "text" and cause.turn in (None, grade.turn))
    return cause.name == "answered"


def _themes_of_grade(name: str, failures: list[Failure], topics: _Topics, passes: Counter[str]) -> Iterator[Theme]:
    """Takes off the largest group that shares a reason, or else a topic, until what is left shares nothing."""
    signs = {id(failure): _signs(failure.grade) for failure in failures}
    least = max(2, len(failures) // 25)
    for _ in range(_MOST_THEMES_OF_A_GRADE - 1):
        cases_with = Counter(sign for _, sign in {(one.case.id, sign) for one in failures for sign in signs[id(one)]})
        # A word that the judge uses as freely when it passes a reply tells nothing.
        usual = len(failures) / max(1, passes[""])
        sign = _best(
            {s: n - passes[s] * usual for s, n in cases_with.items() if n >= max(least, 2 * passes[s] * usual)}
        )
        topic = None if sign else topics.telling(failures, 0.2)
        if not (sign or topic):
            break
        group = [one for one in failures if sign in signs[id(one)] or topic in topics.by_case[one.case.id]]
        yield Theme(_title(name, sign, topic or topics.telling(group, 0.6), group), group)
        taken = set(map(id, group))
        failures = [one for one in failures if id(one) not in taken]
    if failures:
        alike = (
            frozenset.intersection(*(signs[id(one)] for one in failures)) if failures[0].grade.layer != "judge" else ()
        )
        yield Theme(_title(name, max(alike, default=None), None, failures), failures)


def _best(scores: dict[str, float]) -> str | None:
    """Two words say more than one, so a pair wins unless it is much rarer. The name breaks a tie."""
    return min(scores, key=lambda sign: (-scores[sign] * (1.3 if " " in sign else 1), sign), default=None)


def _signs(grade: Grade) -> frozenset[str]:
    """What a reason may share with another. A check's follows a pattern, and a judge's is free text."""
    if grade.layer == "judge":
        return _words(grade.reason)
    outline = _KEPT_OR_VARYING.sub(_blank, _PLACE.sub("", grade.reason))
    wanted = _PARTICULARS.split(outline, maxsplit=1)[0]
    # One stock reply to many questions lacks other wording each time.
    said = grade.reason.partition(', got "')[2] if grade.base_name == "text" else ""
    return frozenset([wanted, f'the same wrong reply, "{said}'] if said else [wanted])


def _blank(match: re.Match[str]) -> str:
    return match[1] or ("" if match[0].startswith("(") else "N")


def _words(text: str) -> frozenset[str]:
    # An empty word stands for one that tells nothing, so that no pair reaches across it.
    words = [word if len(word) > 2 and word not in _FILLER else "" for word in _WORD.findall(text[:2000].casefold())]
    pairs = (f"{first} {second}" for first, second in pairwise(words) if first and second)
    return frozenset({*words, *pairs} - {""})


def _topics_of(case: Case) -> frozenset[str]:
    # The space ranks a tag with the pairs of words.
    return _words("".join(case.script[:1])) | {f"tag {name}={value}" for name, value in case.tags.items()}


def _words_of_passes(name: str, records: Sequence[RunRecord]) -> Counter[str]:
    """How many passing verdicts have each word. The empty word counts them all."""
    grades = (grade for record in records for result in record.graded.values() for grade in result.grades.values())
    passes = (
        grade for grade in grades if grade.layer == "judge" and grade.status == "pass" and grade.base_name == name
    )
    return Counter(word for grade in passes for word in ("", *_words(grade.reason)))


def _title(name: str, sign: str | None, topic: str | None, group: list[Failure]) -> str:
    first = group[0].grade
    if len(group) == 1:
        reason = excerpt(first.reason, 120)
    elif sign:
        reason = f'reasons mention "{sign}"' if first.layer == "judge" else excerpt(sign, 120)
    elif name == "python" and len(functions := {one.grade.reason.partition(": ")[0] for one in group}) == 1:
        reason = f"{functions.pop()} fails"
    elif first.layer != "judge" and name in _FAULTS:
        reason = _FAULTS[name]
    else:
        reason = f'varied faults, such as "{excerpt(first.reason, 100)}"'
    about = topic and (f"with the {topic}" if "=" in topic else f'on messages about "{topic}"')
    return f"{name}: {', '.join(filter(None, (reason, about)))}"


def _merged(themes: list[Theme]) -> list[Theme]:
    """Grades that fail in the same few cases or more have one cause."""
    kept: list[tuple[Theme, set[str]]] = []
    for theme in sorted(themes, key=lambda theme: (-len(theme.cases), theme.failures[0].grade.layer == "judge")):
        cases = set(theme.cases)
        twin = next((other for other, its in kept if len(cases & its) >= max(2, _SAME_CASES * len(cases | its))), None)
        if twin is None or theme.grades[0] in twin.grades:
            kept.append((theme, cases))
        else:
            twin.failures += theme.failures
    return sorted((theme for theme, _ in kept), key=lambda theme: -len(theme.cases))
