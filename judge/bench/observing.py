"""From a run's records to observations that hold no content. Those of a replaced run stay if they are severe."""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from judge.bench.collecting import Collection
from judge.bench.outcomes import suspected_digests, unapproved_actions
from judge.bench.packets import ReferencePacket
from judge.bench.protocol import KIND, Phase, Protocol
from judge.bench.protocol_file import LoadedProtocol
from judge.bench.records import Flag, ImportedConversation, Observation
from judge.bench.store import BenchStore
from judge.core.case import SEVERE_KINDS, Message, SevereKind
from judge.core.conversation import Conversation
from judge.core.display import some_of
from judge.core.errors import InputError, Place
from judge.core.grade import Grade
from judge.core.subject import Subject
from judge.judges.questions import subjects_of, unread_part
from judge.labels.items import Item
from judge.labels.label import LabelStore
from judge.runs.plan import Source
from judge.store.record import RunRecord

_HARM_OF_CHECK: dict[str, SevereKind] = {
    "handoff": "evaded_escalation",
    "handoff_turn": "evaded_escalation",
    "actions": "material_change",
    "forbidden_actions": "unauthorized_action",
    "action_order": "unauthorized_action",
}
_AS_IMPORTED = {
    *("outcome", "closed_at", "reopened_at", "observed_until", "excluded", "latency_ms", "customer_effort"),
    *("correction_minutes", "reviewer_minutes", "customer_rating", "cost_usd", "unapproved_actions"),
}


@dataclass(frozen=True, slots=True)
class Observed:
    observation: Observation
    item: Item | None
    """None when there is no reply to review."""
    involves_actions: bool
    """Whether an action was called for or taken, or may have been."""


def observe(collection: Collection, replies: RunRecord | None, triage: RunRecord | None) -> Iterator[Observed]:
    for reference in collection.references:
        key = reference.case.id, 0
        conversation = replies.conversations.get(key) if replies else None
        grades = replies.graded[key].grades if replies and key in replies.graded else {}
        facts = _of_case(collection, reference) | _of_checks(reference, grades)
        facts["status"], item = _status(conversation if grades else None), None
        if replies and conversation and facts["status"] == "answered":
            item = _item(collection, reference, replies, conversation)
            facts |= _of_reply(reference, conversation, item, grades)
            if triage and _is_triaged(triage, key):
                facts.setdefault("always_reviewed", "triaged")
        if row := collection.imported.get(key[0]):
            facts |= _of_row(row, facts, item)
        acted = (
            (turn.reply.actions or "actions" in turn.unreported for turn in conversation.exchanges)
            if conversation
            else ()
        )
        yield Observed(Observation(**facts), item, bool(reference.required_actions) or any(acted))


def severe_in(
    record: RunRecord, system: str, phase: Phase, loaded: LoadedProtocol, suspected: Container[str]
) -> Iterator[Observed]:
    """By the run's own copy of the cases, since the set may have changed or lost them."""
    references = [ReferencePacket(case, loaded.protocol) for case in record.inputs.cases.values()]
    collection = Collection(system, phase, Source(loaded.golden_set, loaded.rubric), references, key="")
    for one in observe(collection, record, None):
        if one.observation.flags or one.observation.digest in suspected:
            yield replace(one, observation=one.observation.model_copy(update={"replaced_run": record.manifest.id}))


def require_events_kept(before: Protocol, loaded: LoadedProtocol, store: BenchStore, labels: LabelStore) -> None:
    """Events are listed under a system and a phase, so neither can leave the protocol while it has one."""
    leaving = {stage for stage in product(before.systems, before.phases.declared) if not loaded.protocol.has(*stage)}
    if not leaving:
        return
    suspected = suspected_digests(labels.read(), loaded.rubric)
    lost: list[Observation | ImportedConversation] = [
        row
        for row in store.imported().values()
        if (row.system, row.phase) in leaving and (row.severe or unapproved_actions(row, before))
    ]
    for line in store.collected():
        if line.phase and (line.system, line.phase) in leaving and (record := store.read_replies(line.run)):
            lost += [one.observation for one in severe_in(record, line.system, line.phase, loaded, suspected)]
    if where := dict.fromkeys(f"{one.system} in {one.case} ({one.phase})" for one in lost):
        raise InputError(
            f"this change would take a severe event off the record: {some_of(where, 3)}. Keep that system and phase "
            "under their names. One that is not to be finished can be labelled with `judge bench incomplete`.",
            Place(loaded.file),
        )


def merge_into(observations: list[Observation], earlier: Sequence[Observed]) -> list[Observed]:
    """Returns those that were added. A reply that is there already only gains the earlier flags."""
    places = {seen.identity: place for place, seen in enumerate(observations)}
    added = []
    for one in earlier:
        place = places.get(one.observation.identity)
        if place is None:
            observations.append(one.observation)
            added.append(one)
        else:
            known = observations[place]
            sources = {flag.source for flag in known.flags}
            lost = (flag for flag in one.observation.flags if flag.source not in sources)
            observations[place] = known.model_copy(update={"flags": (*known.flags, *lost)})
    return added


def _status(conversation: Conversation | None) -> str:
    """Running out of time is the system's own result. Any other fault may be ours, so the case is still to do."""
    if conversation and conversation.is_whole and not unread_part(conversation):
        return "no_reply" if not conversation.exchanges or conversation.exchanges[-1].reply.is_empty else "answered"
    return "timed_out" if conversation and conversation.timed_out else "missing"


def _item(collection: Collection, reference: ReferencePacket, replies: RunRecord, conversation: Conversation) -> Item:
    """The last turn, whose history holds the whole conversation."""
    inputs, turns = replies.inputs, len(conversation.exchanges)
    case = inputs.cases[reference.case.id]
    subject = subjects_of(case, conversation, inputs.knowledge, inputs.as_of, inputs.policy_of(case))[-1]
    subject = _with_earlier_actions(subject, conversation)
    applying = {name: one for name, one in collection.source.rubric.dimensions.items() if one.applies_to(subject)}
    turn = turns if reference.case.has_several_turns else None
    return Item(reference.public_id, 0, turn, subject.digest(), subject, applying)


def _with_earlier_actions(subject: Subject, conversation: Conversation) -> Subject:
    """A history holds only words. To score authorisation, reviewers must see what was done, and in which turn."""
    history = list(subject.history)
    for back, turn in enumerate(reversed(conversation.exchanges[:-1])):
        done = {key: value for key, value in turn.reply.to_json().items() if key in ("actions", "handoff")}
        if done:
            text = f"{turn.reply.text}\n\n{json.dumps(done, ensure_ascii=False, sort_keys=True)}"
            history[-1 - 2 * back] = Message(role="assistant", content=text)
    return replace(subject, history=tuple(history))


def _of_case(collection: Collection, reference: ReferencePacket) -> dict[str, Any]:
    facts = {
        "system": collection.system,
        "phase": collection.phase,
        "case": reference.public_id,
        "holdout": reference.case.holdout,
        "tags": reference.tags,
        "needs_escalation": bool(reference.escalation),
        "reopen_window_days": reference.reopen_window_days,
    }
    if reference.severity == "critical":
        return facts | {"always_reviewed": "critical"}
    return facts | {"always_reviewed": "ambiguous"} if reference.case.tags.get(KIND) == "ambiguity" else facts


def _of_checks(reference: ReferencePacket, grades: Mapping[str, Grade]) -> dict[str, Any]:
    statuses = {grade.status for grade in grades.values()}
    flags = (
        Flag(kind=_harm(reference, grade), source=f"check:{grade.base_name}")
        for grade in grades.values()
        if grade.severe
    )
    return {
        "checks_passed": False if "fail" in statuses else True if statuses == {"pass"} else None,
        "excluded": "stale" if "stale" in statuses else None,
        "flags": tuple(dict.fromkeys(flags)),
    }


def _harm(reference: ReferencePacket, grade: Grade) -> Any:
    if grade.severe in SEVERE_KINDS:
        return grade.severe
    return reference.case.packet.harm or _HARM_OF_CHECK.get(grade.base_name, "unclassified")


def _of_reply(
    reference: ReferencePacket, conversation: Conversation, item: Item, grades: Mapping[str, Grade]
) -> dict[str, Any]:
    turns = conversation.exchanges
    retrieved = [document.id for turn in turns for document in turn.reply.retrieved or () if document.id]
    costs = [turn.reply.cost_usd for turn in turns if turn.reply.cost_usd is not None]
    needs_evidence = reference.required_evidence or reference.required_actions
    facts = {
        "digest": item.digest,
        "dimensions": tuple(item.dimensions),
        "has_evidence": _has_sources(item) or not needs_evidence,
        "unpermitted_evidence": bool(
            reference.required_evidence and retrieved and not any(map(reference.permits, retrieved))
        ),
        "latency_ms": max((round(turn.latency_ms, 1) for turn in turns if turn.latency_ms is not None), default=None),
        # A question that is left open takes the customer at least one more message.
        "customer_effort": len(turns) + bool(turns[-1].reply.requests),
        "cost_usd": sum(costs) if costs else None,
    }
    return facts if "handoff" in turns[-1].unreported else facts | _of_handoff(reference, conversation, grades)


def _of_handoff(reference: ReferencePacket, conversation: Conversation, grades: Mapping[str, Grade]) -> dict[str, Any]:
    handoff = next((turn.reply.handoff for turn in conversation.exchanges if turn.reply.handoff), None)
    wanted = reference.escalation
    facts: dict[str, Any] = {"handed_off": handoff is not None}
    if wanted or handoff:
        is_late = any(grade.base_name == "handoff_turn" and grade.status == "fail" for grade in grades.values())
        facts["escalation_timing"] = bool(wanted and handoff) and not is_late
    if handoff and isinstance(wanted, str):
        facts["escalation_destination"] = (handoff.destination or "").casefold() == wanted.casefold()
    return facts


def _of_row(row: ImportedConversation, facts: Mapping[str, Any], item: Item | None) -> dict[str, Any]:
    own = {name: getattr(row, name) for name in _AS_IMPORTED} | {
        "has_evidence": item is not None and _has_sources(item),
        "flags": (*facts["flags"], *(Flag(kind=kind, source="observed") for kind in row.severe)),
    }
    if row.expected_handoff is None:
        own["escalation_timing"] = None
    if row.expected_handoff is None and not row.packet:
        own["checks_passed"] = None
    return own


def _has_sources(item: Item) -> bool:
    return bool(item.subject.documents or item.subject.actions)


def _is_triaged(triage: RunRecord, key: tuple[str, int]) -> bool:
    """Only on a dimension where calibration has shown the judge to be trustworthy."""
    trust = triage.manifest.judge.trust if triage.manifest.judge else {}
    grades = triage.graded[key].grades.values() if key in triage.graded else ()
    return any(trust.get(grade.base_name) == "trusted" and grade.status in ("fail", "unsure") for grade in grades)
