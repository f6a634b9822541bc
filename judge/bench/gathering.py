"""Gathers what the runs, the reviewers and the imports have recorded, and leaves the customers' words out."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from typing import Any

from judge.bench.collecting import Collection, collections, triage_key
from judge.bench.observing import Observed, merge_into, observe, severe_in
from judge.bench.outcomes import kind_named_in, suspected_digests
from judge.bench.packets import ReferencePacket
from judge.bench.protocol import Phase, PhaseRules, Protocol
from judge.bench.protocol_file import LoadedProtocol
from judge.bench.records import UNLISTED, WITHHELD, CostLine, Dataset, LogEntry, Observation, PackageInfo
from judge.bench.store import BenchStore
from judge.core.budgets import Project
from judge.core.display import counted, excerpt
from judge.core.rubric import Anchor, Rubric
from judge.core.version import VERSION
from judge.labels.items import Item
from judge.labels.label import JUDGE_RATER, Label, LabelStore, rater_key
from judge.runs.summary import Run
from judge.runs.trust import refresh_trust
from judge.sets.project import bundled
from judge.sets.rubric import load_rubric
from judge.store.record import RunRecord

_ON_ACTIONS = "action_correctness"


@dataclass(slots=True)
class Gathered:
    dataset: Dataset
    runs: list[tuple[RunRecord, list[Observed]]] = field(default_factory=list)
    """Each with what was observed in it. Unlike the dataset, these hold content."""
    triage: list[RunRecord] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def items(self) -> Iterator[tuple[Observation, Item]]:
        return ((one.observation, one.item) for _, observed in self.runs for one in observed if one.item)

    def run_ids(self) -> dict[str, dict[str, str]]:
        """By system and phase."""
        ids: dict[str, dict[str, str]] = {}
        for record, (first, *_) in self.runs:
            if not first.observation.replaced_run:
                ids.setdefault(first.observation.system, {})[first.observation.phase] = record.manifest.id
        return ids

    def transcripts(self) -> list[dict[str, Any]] | None:
        """None unless content was released. Never the holdout's, nor that of customers who did not consent."""
        if self.dataset.about.released is None:
            return None
        return [
            {"system": seen.system, "phase": seen.phase, "case": seen.case, "transcript": item.subject.to_json()}
            for seen, item in self.items()
            if _can_release(seen)
        ]


def gather(loaded: LoadedProtocol, store: BenchStore, project: Project, released: str | None = None) -> Gathered:
    rubric, withheld = _public_rubric(loaded, released is not None)
    about = PackageInfo(
        format=PackageInfo.FORMAT,
        written_by=f"judge {VERSION}",
        protocol_file=loaded.file,
        released=released,
        withheld_anchors=withheld,
        original_phases=_original_phases(loaded.protocol, store),
    )
    cases = [ReferencePacket(case, loaded.protocol).facts() for case in loaded.golden_set.cases]
    costs = [line for lines in store.costs().values() for line in lines if loaded.protocol.has(line.system, line.phase)]
    dataset = Dataset(about, loaded.frozen, rubric, sorted(cases, key=lambda case: case.id), [], [], costs, [])
    gathered = Gathered(dataset)
    for collection in collections(loaded, store.imported().values()):
        _add(gathered, collection, store, project)
    labels = LabelStore.of_set(loaded.golden_set.folder, project).read(gathered.warnings)
    _add_replaced(gathered, loaded, store, labels)
    dataset, vocabulary, asked = gathered.dataset, loaded.vocabulary(), _asked_about_actions(gathered, labels)
    dataset.observations[:] = [_public_observation(seen, vocabulary, asked) for seen in dataset.observations]
    private = {seen.digest for seen in dataset.observations if released is None or not _can_release(seen)}
    dataset.labels.extend(_public_labels(labels, dataset.observations, private))
    shown = {seen.digest for seen in dataset.observations} - private
    dataset.log.extend(_public_entry(entry, entry.digest in shown) for entry in store.log())
    return gathered


def _add(gathered: Gathered, collection: Collection, store: BenchStore, project: Project) -> None:
    replies = store.run_for(collection.key)
    triage = replies and store.run_for(triage_key(collection, replies))
    if triage:
        refresh_trust(triage.manifest, project)
        gathered.triage.append(triage)
    observed = list(observe(collection, replies, triage))
    gathered.dataset.observations.extend(sorted((one.observation for one in observed), key=lambda seen: seen.case))
    if replies:
        gathered.runs.append((replies, observed))
        gathered.warnings += [*replies.damage, *_faults(collection.system, replies)]
        gathered.dataset.costs.extend(_logged_cost(collection, replies, observed))


def _add_replaced(gathered: Gathered, loaded: LoadedProtocol, store: BenchStore, labels: Sequence[Label]) -> None:
    dataset, protocol = gathered.dataset, loaded.protocol
    current, suspected = {record.manifest.id for record, _ in gathered.runs}, suspected_digests(labels, loaded.rubric)
    deleted = []
    for run, line in {line.run: line for line in store.collected() if line.run not in current}.items():
        if line.phase is None or not protocol.has(line.system, line.phase):
            continue
        if (record := store.read_replies(run)) is None:
            deleted.append(run)
            gathered.warnings.append(f"Run {run} of {line.system} and its copy are gone, with any severe event in it.")
            continue
        earlier = list(severe_in(record, line.system, line.phase, loaded, suspected))
        if added := merge_into(dataset.observations, earlier):
            gathered.runs.append((record, added))
    gathered.dataset = replace(dataset, about=dataset.about.model_copy(update={"deleted_runs": tuple(deleted)}))


def _faults(system: str, replies: RunRecord) -> Iterator[str]:
    if errors := [conversation.error for conversation in replies.conversations.values() if conversation.error]:
        cases, run = counted(len(errors), "case"), replies.manifest.id
        yield f"{system} gave no answer to {cases}. The first: {excerpt(errors[0])}. See: judge show {run}"


def _logged_cost(collection: Collection, replies: RunRecord, observed: Sequence[Observed]) -> Iterator[CostLine]:
    """Our own ledger for an `llm` agent, else what the system reported."""
    reported = [Decimal(str(one.observation.cost_usd)) for one in observed if one.observation.cost_usd is not None]
    if (metered := Run(replies).spend.agent_usd) or reported:
        yield CostLine(
            system=collection.system,
            phase=collection.phase,
            category="model_and_tool_use",
            source="log",
            amount_usd=metered or sum(reported, Decimal(0)),
            reference="the spend ledger" if metered else f"cost_usd of {len(reported):,} of {len(observed):,}",
            partial=not metered and any(one.item and one.observation.cost_usd is None for one in observed),
        )


def _can_release(seen: Observation) -> bool:
    """A replaced run does not know of a later holdout, or of consent that was withdrawn."""
    return not (seen.holdout or seen.replaced_run) and seen.excluded != "no_consent"


def _original_phases(protocol: Protocol, store: BenchStore) -> dict[Phase, PhaseRules]:
    now = protocol.phases.declared
    return {
        phase: rules
        for phase, rules in store.preregistered().items()
        if phase not in now
        or (rules.gates, rules.max_severe_events) != (now[phase].gates, now[phase].max_severe_events)
    }


def _asked_about_actions(gathered: Gathered, labels: Iterable[Label]) -> set[str]:
    """The replies to which that question applies. A label that was given stays, and a gate needs every answer."""
    protocol = gathered.dataset.frozen.protocol
    rules = (*protocol.phases.declared.values(), *gathered.dataset.about.original_phases.values())
    is_needed = _ON_ACTIONS in protocol.weights or any(_ON_ACTIONS in one.gates for one in rules)
    asked = {
        one.observation.digest for _, observed in gathered.runs for one in observed if one.involves_actions or is_needed
    }
    return asked | {label.digest for label in labels if label.dimension == _ON_ACTIONS}


def _public_observation(seen: Observation, vocabulary: Container[str], asked: Container[str]) -> Observation:
    """An export may put a customer's words in any cell, so only known words are kept."""
    actions = enumerate(seen.unapproved_actions, 1)
    update = {
        "tags": {name: value if value.casefold() in vocabulary else UNLISTED for name, value in seen.tags.items()},
        "unapproved_actions": tuple(
            name if name.casefold() in vocabulary else f"{UNLISTED}_{n}" for n, name in actions
        ),
        "dimensions": tuple(name for name in seen.dimensions if name != _ON_ACTIONS or seen.digest in asked),
    }
    return seen.model_copy(update=update)


def _public_labels(labels: Iterable[Label], observations: Sequence[Observation], private: set[str]) -> Iterator[Label]:
    """Reviewers go by number. A citation quotes the conversation, so it is as private as that is."""
    by_digest = {seen.digest: seen for seen in observations if seen.digest}
    numbers: dict[str, int] = {}
    for label in labels:
        seen, rater = by_digest.get(label.digest), rater_key(label.rater)
        if seen and label.dimension in seen.dimensions and rater != JUDGE_RATER:
            reason = label.reason
            if reason and label.digest in private:
                reason = f"{kind_named_in(reason) or ''} {WITHHELD}".lstrip()
            name = f"reviewer {numbers.setdefault(rater, len(numbers) + 1)}"
            yield replace(label, case=seen.case, rater=name, reason=reason, weight=None, run="")


def _public_entry(entry: LogEntry, is_released: bool) -> LogEntry:
    quotes_content = entry.event in ("cited", "ruled") and not is_released
    return entry.model_copy(update={"reason": WITHHELD}) if quotes_content else entry


def _public_rubric(loaded: LoadedProtocol, is_released: bool) -> tuple[Rubric, int]:
    """An anchor may have been made from a real reply. Those that ship with judge were not."""
    rubric = loaded.rubric
    hidden = {text for case in loaded.golden_set.cases if case.holdout for text in case.script}

    def is_public(anchor: Anchor) -> bool:
        said = {
            anchor.message,
            *(message.content for message in anchor.history),
            *(step.content for step in anchor.transcript),
        }
        return anchor.model_dump_json() in _shipped_anchors() or (is_released and hidden.isdisjoint(said))

    dimensions = {
        name: dimension.model_copy(update={"anchors": tuple(filter(is_public, dimension.anchors))})
        for name, dimension in rubric.dimensions.items()
    }
    withheld = sum(len(rubric.dimensions[name].anchors) - len(kept.anchors) for name, kept in dimensions.items())
    return rubric.model_copy(update={"dimensions": dimensions}), withheld


@cache
def _shipped_anchors() -> frozenset[str]:
    dimensions = load_rubric(bundled("rubrics") / "resolution.yaml").dimensions.values()
    return frozenset(anchor.model_dump_json() for dimension in dimensions for anchor in dimension.anchors)
