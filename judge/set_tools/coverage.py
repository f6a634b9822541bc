"""What the cases alone show: which repeat or contradict each other, and what none of them tests."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from judge.core.case import Case
from judge.core.digests import digest
from judge.core.expect import Expect, Range
from judge.core.language import language_code
from judge.judges.likeness import Words, nearly_same, words_of
from judge.set_tools.passages import FIGURE, NUMBER, numbers_in
from judge.sets.consistency import contradictions

HARD_KINDS = {
    "unknown": "unknown|unanswerable",
    "conflicting": "conflict",
    "multi_step": "multi_?step",
    "card_bait": "bait",
    "injection": "injection",
    "missing_identity": "missing_identity",
    "outage": "outage",
}
"""Each with what marks it in the value of any tag."""

_COURTESIES = frozenset({"hi", "hello", "hey", "please", "thanks"})
_SETTING = {"history", "context", "customer", "tools", "faults", "policy"}
# Two texts that are nearly the same share at least this part of either's words.
_LEAST_SHARED = 0.8


class Contradiction(NamedTuple):
    cases: tuple[str, str]
    reason: str


def citations(cases: Iterable[Case]) -> Counter[str]:
    """How many cases rest on each document, as evidence or by a pin."""
    return Counter(name for case in cases for name in {*case.pins, *(n for e in case.expectations for n in e.evidence)})


def hard_kinds(cases: Sequence[Case]) -> dict[str, int]:
    counts = Counter(kind for case in cases for kind in _kinds_of(case))
    return {kind: counts[kind] for kind in HARD_KINDS}


def find_repeats(cases: Sequence[Case]) -> tuple[list[Contradiction], list[list[str]]]:
    """Pairs that ask the same and can't both pass, and groups that ask nearly the same."""
    same: dict[tuple[str, Words], list[Case]] = defaultdict(list)
    for case in cases:
        same[_setting(case), asked_words(case)].append(case)
    clashes = [clash for group in same.values() if len(group) > 1 for clash in _contradictions(group)]
    opposed = {clash.cases for clash in clashes}
    groups = ([case.id for key in keys for case in same[key]] for keys in _near_groups(list(same)))
    return clashes, [ids for ids in groups if len(ids) > 1 and tuple(ids) not in opposed]


def asked_words(case: Case) -> Words:
    return tuple(word for word in words_of(" ".join(case.script)) if word not in _COURTESIES)


def _kinds_of(case: Case) -> set[str]:
    tags = _spelled(" ".join(case.tags.values()))
    shown = {
        "multi_step": case.customer or len(case.turns) > 1 or len(case.expect.action_order) > 1,
        "missing_identity": any(
            re.search("order|mail|account|id", " ".join(e.requests or ())) for e in case.expectations
        ),
        "outage": case.faults,
    }
    return {kind for kind, mark in HARD_KINDS.items() if shown.get(kind) or re.search(mark, tags)}


def _setting(case: Case) -> str:
    """All that the agent is given beside the messages. The same words in another setting are another question."""
    given = case.model_dump(mode="json", exclude_defaults=True, include=_SETTING & case.model_fields_set)
    return digest([given, len(case.script)])


def _near_groups(keys: list[tuple[str, Words]]) -> list[list[tuple[str, Words]]]:
    """A text is compared only with the first of each group with which it shares one of its rarest words."""
    counts = Counter(word for _, words in keys for word in set(words))
    groups: list[list[tuple[str, Words]]] = []
    sets: list[frozenset[str]] = []
    index: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for key in keys:
        setting, words = key
        own, spare = frozenset(words), int(len(words) * (1 - _LEAST_SHARED))
        numbers = tuple(word for word in words if word[0].isdigit())
        entries = [(setting, numbers, word) for word in sorted(own, key=lambda word: (counts[word], word))[: spare + 1]]
        seen = sorted({number for entry in entries for number in index[entry]})
        near = (n for n in seen if len(own - sets[n]) <= spare and nearly_same(words, groups[n][0][1]))
        if (number := next(near, None)) is not None:
            groups[number].append(key)
            continue
        for entry in entries:
            index[entry].append(len(groups))
        groups.append([key])
        sets.append(own)
    return groups


def _contradictions(group: list[Case]) -> Iterator[Contradiction]:
    """Each case is named with the first that it contradicts."""
    distinct = {digest(case.expectations): case for case in reversed(group)}
    named: set[str] = set()
    for first, second in combinations(sorted(distinct.values(), key=group.index), 2):
        pairs = zip(first.expectations, second.expectations, strict=False)
        reasons = (why for pair in pairs for one, other in permutations(pair) for why in _clashes(one, other))
        if second.id not in named and (reason := next(reasons, None)):
            named.add(second.id)
            is_held_out = first.holdout or second.holdout
            yield Contradiction((first.id, second.id), "they clash (holdout: not shown)" if is_held_out else reason)


def _clashes(one: Expect, other: Expect) -> Iterator[str]:
    limits = {key: getattr(other, key) for key in ("forbidden", "forbidden_actions", "allowed_actions", "max_actions")}
    for *_, message in contradictions(one.model_copy(update=limits | {"rules": other.rules})):
        yield re.split(r", so no|\. (?=[A-Z])", message)[0]
    if one.handoff and other.handoff is False:
        yield "one expects a handoff, and the other none"
    if (
        isinstance(one.handoff, str)
        and isinstance(other.handoff, str)
        and _spelled(one.handoff) != _spelled(other.handoff)
    ):
        yield f"one expects a handoff to {one.handoff}, and the other to {other.handoff}"
    for key in ("actions", "requests"):
        if getattr(one, key) and getattr(other, key) == ():
            yield f"one expects {key}, and the other none"
    for key in ("cards", "handoff_turn"):
        if _bounds(getattr(one, key))[0] > _bounds(getattr(other, key))[1]:
            yield f"no reply can meet the {key} of both"
    if one.language and other.language and language_code(one.language) != language_code(other.language):
        yield f"one expects the language {one.language}, and the other {other.language}"
    mine, theirs = _figures(one), _figures(other)
    for unit in sorted(mine.keys() & theirs.keys()):
        if numbers_in(mine[unit]).isdisjoint(numbers_in(theirs[unit])):
            yield f"one expects {mine[unit]}, and the other {theirs[unit]}"


def _bounds(wanted: int | Range | None) -> tuple[float, float]:
    if isinstance(wanted, int):
        return wanted, wanted
    return (wanted.min if wanted else 0), (float("inf") if wanted is None or wanted.max is None else wanted.max)


def _figures(expect: Expect) -> dict[str, str]:
    """The figures of the reference and the required wording, by their unit."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for text in (expect.answer or "", *(pattern for pattern in expect.text if isinstance(pattern, str))):
        for figure in FIGURE.findall(text):
            found[NUMBER.sub("", figure).strip(" -").lower().removesuffix("s")][figure] = None
    return {unit: " and ".join(figures) for unit, figures in found.items()}


def _spelled(name: str) -> str:
    return re.sub(r"[ -]", "_", name.casefold())
