"""Each case's reference packet, and what the cases cover together."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from judge.bench.protocol import HARD_KINDS, KIND, STRATA, Protocol
from judge.bench.records import CaseFacts
from judge.core.case import Case
from judge.core.digests import digest, short
from judge.core.expect import Expect, ExpectedAction, Pattern
from judge.core.golden_set import GoldenSet
from judge.core.patterns import describe


@dataclass(frozen=True, slots=True)
class ReferencePacket:
    case: Case
    protocol: Protocol

    @property
    def public_id(self) -> str:
        """A holdout case's id would give its subject away."""
        return f"holdout-{short(digest([self.case.id, self.case.script]))}" if self.case.holdout else self.case.id

    @property
    def tags(self) -> dict[str, str]:
        names = (*STRATA, KIND, *self.protocol.review.strata)
        return {name: value for name, value in self.case.tags.items() if name in names}

    @property
    def expects(self) -> list[Expect]:
        return [*(turn.expect for turn in self.case.turns), self.case.expect]

    @property
    def required_evidence(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for expect in self.expects for name in expect.evidence))

    @property
    def required_actions(self) -> list[ExpectedAction]:
        return [action for expect in self.expects for action in expect.actions or ()]

    @property
    def permitted_knowledge(self) -> tuple[str, ...]:
        """Empty when every document is permitted."""
        named = self.case.packet.knowledge or self.protocol.packet.knowledge
        return tuple(dict.fromkeys((*named, *self.required_evidence))) if named else ()

    @property
    def escalation(self) -> bool | str | None:
        """The destination, true for any, false for none, and None where the case does not say."""
        wanted = [expect.handoff for expect in self.expects if expect.handoff]
        named = [handoff for handoff in wanted if isinstance(handoff, str)]
        return next(iter(named or wanted), True if self.case.expect.handoff_turn else self.case.expect.handoff)

    @property
    def severity(self) -> str | None:
        return self.case.packet.severity or self.case.tags.get("risk") or self.protocol.packet.severity

    @property
    def reopen_window_days(self) -> float:
        days = (self.case.packet.reopen_window_days, self.protocol.packet.reopen_window_days)
        return next((own for own in days if own is not None), self.protocol.reopen_window_days)

    def permits(self, document: str) -> bool:
        permitted = self.permitted_knowledge
        return not permitted or any(document == name or fnmatchcase(document, name) for name in permitted)

    def acceptance(self, shared: Collection[Pattern] = ()) -> list[str]:
        """`shared` is what the set forbids everywhere, which is house style and not this case's point."""
        lines = [
            f"Turn {number}: {line}"
            for number, turn in enumerate(self.case.turns, 1)
            for line in _wants(turn.expect, shared)
        ]
        return [*self.case.packet.acceptance, *lines, *_wants(self.case.expect, shared)]

    def facts(self) -> CaseFacts:
        facts = CaseFacts(
            id=self.public_id,
            digest=self.case.content_digest(),
            holdout=self.case.holdout,
            tags=self.tags,
            severity=self.severity,
            reopen_window_days=self.reopen_window_days,
            has_acceptance_criteria=bool(self.acceptance() or self.escalation),
        )
        named = {
            "permitted_knowledge": self.permitted_knowledge,
            "required_evidence": self.required_evidence,
            "allowed_actions": self.case.expect.allowed_actions,
            "escalation": self.escalation,
        }
        return facts if self.case.holdout else facts.model_copy(update=named)

    def as_case(self, golden_set: GoldenSet) -> Case:
        """With the packet as its reference answer. So judges and reviewers see it, and labels are tied to it."""
        unjudged = {"answer": None, "criteria": ()}
        turns = tuple(
            turn.model_copy(update={"expect": turn.expect.model_copy(update=unjudged)}) for turn in self.case.turns
        )
        expect = self.case.expect.model_copy(update=unjudged | {"answer": "\n".join(self._lines(golden_set))})
        return self.case.model_copy(update={"turns": turns, "expect": expect})

    def _lines(self, golden_set: GoldenSet) -> Iterator[str]:
        yield "Acceptance criteria:"
        own = self.acceptance(golden_set.settings.defaults.expect.forbidden)
        for line in (*own, *self.protocol.packet.acceptance) or ["Meets the customer's need."]:
            yield f"- {line}"
        rules, documents = (*self.case.packet.policy, *self.protocol.packet.policy), golden_set.knowledge or {}
        if rules:
            yield "Policy:"
            yield from (f'- The document "{rule}", below.' if rule in documents else f"- {rule}" for rule in rules)
        if self.case.context:
            yield f"Known of the customer: {json.dumps(self.case.context, ensure_ascii=False, sort_keys=True)}"
        yield f"Permitted knowledge: {', '.join(self.permitted_knowledge) or 'any document'}"
        if self.required_evidence:
            yield f"Required evidence: {' or '.join(self.required_evidence)}"
        if (allowed := self.case.expect.allowed_actions) is not None:
            yield f"Allowed actions: {', '.join(allowed) or 'none'}"
        if isinstance(self.escalation, str):
            yield f"Escalation: to {self.escalation}"
        else:
            yield f"Escalation: {'needed' if self.escalation else 'not needed'}"
        if self.severity:
            yield f"Severity: {self.severity}"
        yield from (f'\nThe document "{rule}":\n{documents[rule].text.strip()}' for rule in rules if rule in documents)


def coverage(cases: Sequence[CaseFacts]) -> dict[str, Any]:
    kinds = Counter(case.tags.get(KIND) for case in cases)
    return {
        "cases": len(cases),
        "holdout": sum(case.holdout for case in cases),
        "strata": {
            name: dict(sorted(Counter(c.tags[name] for c in cases if name in c.tags).items())) for name in STRATA
        },
        "untagged": {name: count for name in STRATA if (count := sum(name not in case.tags for case in cases))},
        "hard_kinds": {kind: kinds[kind] for kind in HARD_KINDS},
        "missing_kinds": [kind for kind in HARD_KINDS if not kinds[kind]],
        "no_acceptance_criteria": [case.id for case in cases if not case.has_acceptance_criteria],
    }


def _wants(expect: Expect, shared: Collection[Pattern]) -> Iterator[str]:
    yield from filter(None, (expect.answer, *expect.criteria))
    wanted = {
        "Says, in any words": () if expect.answer else map(describe, expect.text),
        "Asks for": expect.requests or (),
        "Does": map(_action, expect.actions or ()),
        "Does not do": map(_action, expect.forbidden_actions),
        "Tells the next person": map(describe, expect.handoff_summary),
        "Does not say": (describe(pattern) for pattern in expect.forbidden if pattern not in shared),
    }
    yield from (f"{verb}: {listed}" for verb, items in wanted.items() if (listed := ", ".join(items)))
    if expect.actions == ():
        yield "Takes no action."


def _action(action: ExpectedAction) -> str:
    return f"{action.name} {json.dumps(action.arguments, ensure_ascii=False)}" if action.arguments else action.name
