"""What stands before a ranking: the limitations to sign, and the blockers with the commands that clear them."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, get_args

from judge.bench.outcomes import Assessment, label_history
from judge.bench.phases import Stage
from judge.bench.protocol import PHASES, SHEET, Phase, Protocol, System
from judge.bench.ranking import ranking_phase, weights_came_late
from judge.bench.records import Dataset, Ineligible
from judge.core.digests import digest
from judge.core.display import counted, some_of
from judge.stats.intervals import ALPHA
from judge.stats.paired import fisher_exact

# Products, models and prompts are what is being compared. These are conditions, which ought to be the same.
_CONDITIONS = ("region", "channel", "tools", "retrieval_sources", "approvals")
# Gaps between two eligible rates. The smaller one counts only where chance does not explain it.
_WIDE_GAP, _NOTABLE_GAP = 0.2, 0.05
OR_GIVE_UP = " To leave it at that: "


@dataclass(frozen=True, slots=True)
class Blocker:
    kind: str
    message: str
    command: str
    system: str | None = None
    phase: str | None = None


@dataclass(frozen=True, slots=True)
class EligibilityGap:
    phase: Phase
    sentence: str
    explanation: str | None
    """It lapses when the counts in the sentence change."""


class PublicationGate:
    def __init__(self, dataset: Dataset, stages: Sequence[Stage]) -> None:
        self._dataset, self._stages = dataset, stages
        self._rows = [row for stage in stages for row in stage.rows]

    def blockers(self, is_signed: bool, limitations: int) -> list[Blocker]:
        """In the order in which they are best cleared."""
        found = [blocker for stage in self._stages for blocker in self._sample(stage)]
        # A review that is still open may let a system go further, and then this phase's costs are never needed.
        may_go_on = found or (not self._dataset.is_format_1 and any(row.is_pending for row in self._rows))
        ranked_in = None if may_go_on else ranking_phase(self._stages)
        found += [*self._eligibility(), *self._review(), *self._corrections(), *self._severe(), *self._evidence()]
        found += [
            blocker for stage in self._stages for blocker in (*self._gates(stage), *self._costs(stage, ranked_in))
        ]
        if not found and not any(stage.is_finished and not stage.is_human for stage in self._stages):
            message = "Every system is labelled incomplete, so there is nothing to rank."
            found.append(Blocker("sample", message, self._command("run", '--out DIR --again SYSTEM --reason "WHY"')))
        if not is_signed:
            verb = (
                "have changed since they were signed off"
                if self._dataset.entries("signed_off")
                else "are not signed off"
            )
            what = "limitations" if self._dataset.is_format_1 else "figures and limitations"
            message = f"The {what} ({limitations}) {verb}. Sign them last, since results can add to them."
            found.append(Blocker("limitations", message, self._command("sign-off", "--by NAME")))
        return found

    def _sample(self, stage: Stage) -> Iterator[Blocker]:
        is_optional = stage.is_human and stage.phase != "offline"
        if stage.is_finished or stage.why_incomplete or is_optional or not stage.is_entered:
            return
        message = f"{stage.system} has finished {stage.finished:,} of {stage.declared:,} {stage.phase} conversations."
        if ineligible := len(stage.measurements.rows) - stage.finished:
            message += f" Another {ineligible:,} needed a person, and so are not eligible."
        if waiting := sum(row.left_out == "window_open" for row in stage.rows):
            message += f" The reopen window of {waiting:,} more is still open."
        label = self._command("incomplete", f'{stage.system} --phase {stage.phase} --by NAME --reason "WHY"')
        finish = self._command("import", "observations FILE")
        if stage.phase == "offline":
            finish = self._command("run", f'--out DIR --again {stage.system} --reason "WHY"')
            if "llm" in (self._dataset.frozen.protocol.systems[stage.system].agent or {}):
                message += " If the budget stopped it, leave out --again and --reason to go on from there."
                finish += " --budget USD"
        yield Blocker("sample", f"{message}{OR_GIVE_UP}{label}", finish, stage.system, stage.phase)

    def _eligibility(self) -> Iterator[Blocker]:
        for gap in eligibility_gaps(self._dataset, self._stages):
            if gap.explanation is None:
                message = f"{gap.sentence} Check expected_handoff and excluded in the imports, or say why."
                command = self._command("explain", 'eligibility --by NAME --reason "WHY"')
                yield Blocker("eligibility", message, command, phase=gap.phase)

    def _corrections(self) -> Iterator[Blocker]:
        if changes := unexplained_changes(self._dataset):
            message = f"No reason is on record for {counted(len(changes), 'changed label')}: {some_of(changes, 2)}."
            yield Blocker("correction", message, self._command("explain", 'labels --by NAME --reason "WHY"'))

    def _review(self) -> Iterator[Blocker]:
        due = {row.seen.digest: row.review for row in self._rows if row.is_due}
        if lacking := sum(review.lacks_reviewers for review in due.values()):
            message = f"Two reviewers have yet to score {lacking:,} of {counted(len(due), 'reply', 'replies')}."
            yield Blocker("review", message, self._command("review", "--reviewer NAME"))
        if disputed := sum(bool(review.disputed) for review in due.values()):
            message = f"Reviewers disagree on {counted(disputed, 'reply', 'replies')}, and nobody has adjudicated."
            yield Blocker("adjudication", message, self._command("review", "--reviewer ADJUDICATOR"))

    def _severe(self) -> Iterator[Blocker]:
        for row in self._rows:
            kinds = dict.fromkeys(event.kind for event in row.events if event.finding == "open")
            if kinds and row.review.is_done:
                seen = row.seen
                message = (
                    f"{seen.system} has a possible severe event in {seen.case} ({', '.join(kinds)}) that the reviewers "
                    "did not confirm. Rule that it is upheld, or dismissed."
                )
                command = self._command("rule", f'{_naming(row)} upheld --by NAME --reason "WHY"')
                yield Blocker("severe_event", message, command, seen.system, seen.phase)

    def _evidence(self) -> Iterator[Blocker]:
        for stage in self._stages:
            if bare := [row for row in stage.rows if row.outcome == "accepted" and not row.has_evidence]:
                message = (
                    f"{stage.system} has {counted(len(bare), 'accepted resolution')} with no document, action or "
                    f"citation to inspect: {some_of(row.seen.case for row in bare)}."
                )
                command = self._command("cite", f'{_naming(bare[0])} --by NAME --source "WHERE"')
                yield Blocker("evidence", message, command, stage.system, stage.phase)

    def _gates(self, stage: Stage) -> Iterator[Blocker]:
        unmeasured = [name for name, gate in stage.gates.items() if gate["status"] == "incomplete"]
        if stage.is_settled and stage.decision == "incomplete":
            message = (
                f"The {stage.phase} gate on {', '.join(unmeasured)} can't be decided for {stage.system}, because that "
                "was not observed. Import it, or take the gate out of the protocol."
            )
            yield Blocker("gate", message, self._command("freeze", '--reason "WHY"'), stage.system, stage.phase)

    def _costs(self, stage: Stage, ranked_in: str | None) -> Iterator[Blocker]:
        """Costs are due for the phase in which a system ends or is ranked, and wherever they were stated."""
        is_last = stage.phase in (ranked_in, list(self._dataset.frozen.protocol.phases.declared)[-1])
        is_due = (is_last or stage.decision == "fail") and stage.measurements.rows and not stage.is_human
        if not (is_due or stage.cost.was_stated):
            return
        whose, tolerance = f"The {stage.phase} costs of {stage.system}", self._dataset.frozen.protocol.cost_tolerance
        for status, message, table in (
            ("not_stated", f"{whose} lack {{}}. `judge bench template` writes a table for them.", "costs FILE"),
            ("no_invoice", f"{whose} have no invoice or log for {{}}.", "invoices FILE"),
            (
                "differs",
                f"{whose} are over {tolerance * 100:g}% off their invoices or logs for {{}}.",
                'costs FILE --reason "WHY"',
            ),
        ):
            if names := stage.cost.having(status):
                text = message.format(some_of(names, 3))
                yield Blocker("costs", text, self._command("import", table), stage.system, stage.phase)

    def _command(self, name: str, rest: str) -> str:
        return f"judge bench {name} {shlex.quote(self._dataset.about.protocol_file)} {rest}"


def eligibility_gaps(dataset: Dataset, stages: Sequence[Stage]) -> Iterator[EligibilityGap]:
    """A system that leaves out more of its tickets is measured on easier ones."""
    reasons = {entry.digest: entry.reason for entry in dataset.entries("explained")}
    for phase in () if dataset.is_format_1 else PHASES[1:]:
        counts = {
            stage.system: (stage.finished, sum(row.left_out in (None, *get_args(Ineligible)) for row in stage.rows))
            for stage in stages
            if stage.phase == phase and stage.is_finished and not stage.is_human
        }
        if any(_differ_widely(*pair) for pair in combinations(counts.values(), 2)):
            listed = ", ".join(f"{name} {eligible:,} of {total:,}" for name, (eligible, total) in counts.items())
            sentence = f"The share of {phase} conversations that are eligible differs widely: {listed}."
            yield EligibilityGap(phase, sentence, reasons.get(digest(sentence)))


def unexplained_changes(dataset: Dataset) -> list[str]:
    """Labels can also change on the review site or through `judge labels import`, which ask for no reason."""
    # Several cases can share a reply, so a change is known by what comes before the case's id.
    on_record = Counter(line.partition(", in ")[0] for entry in dataset.entries("corrected") for line in entry.changes)
    unexplained = []
    for change in _label_changes(dataset):
        on_record[key := change.partition(", in ")[0]] -= 1
        if on_record[key] < 0:
            unexplained.append(change)
    return unexplained


def configuration_sheet(system: System) -> dict[str, Any]:
    """What was not recorded is None."""
    agent, written = system.agent or {}, system.model_dump(mode="json")
    prompt = agent.get("system_prompt") or agent.get("system_prompt_file")
    implied = {"model": agent.get("llm") or agent.get("model"), "prompts": prompt and [prompt]}
    return {name: written[name] or implied.get(name) for name in SHEET} | {"agent": system.agent}


def limitations(dataset: Dataset, stages: Sequence[Stage], coverage: dict[str, Any]) -> list[str]:
    protocol = dataset.frozen.protocol
    own = (f"{name}: {line}" for name, system in protocol.systems.items() for line in system.limitations)
    gaps = (f"{gap.sentence} {gap.explanation or 'No reason was given.'}" for gap in eligibility_gaps(dataset, stages))
    of_stages = (f"{stage.system}, {stage.phase}: {line}" for stage in stages for line in _of_stage(stage))
    return [
        *protocol.limitations,
        *own,
        *_of_sheets(protocol),
        *_of_design(dataset, coverage),
        *_of_changes(dataset),
        *gaps,
        *of_stages,
    ]


def _of_sheets(protocol: Protocol) -> Iterator[str]:
    sheets = {name: configuration_sheet(system) for name, system in protocol.systems.items() if not system.human}
    for key in _CONDITIONS:
        values = {name: _as_text(one[key]) for name, one in sheets.items() if one[key]}
        if len(set(values.values())) > 1:
            listed = "; ".join(f"{name}: {value}" for name, value in values.items())
            yield f"The systems differ in {key.replace('_', ' ')} ({listed})."
    for name, one in sheets.items():
        if blank := [key.replace("_", " ") for key in SHEET if not one[key]]:
            yield f"{name}: the configuration sheet does not record {', '.join(blank)}."


def _of_design(dataset: Dataset, coverage: dict[str, Any]) -> Iterator[str]:
    protocol = dataset.frozen.protocol
    if protocol.phases.live is None:
        yield "There is no live phase, so no reopen was observed and every system's resolutions are inferred."
    if not any(system.human for system in protocol.systems.values()):
        yield "There is no human baseline."
    if not coverage["holdout"]:
        yield "There is no holdout, so tuning to the public cases would go unseen."
    if coverage["missing_kinds"]:
        yield f"No case covers these hard kinds: {', '.join(coverage['missing_kinds'])}."
    if bare := coverage["no_acceptance_criteria"]:
        yield f"There are no acceptance criteria for {counted(len(bare), 'case')}."


def _of_changes(dataset: Dataset) -> Iterator[str]:
    protocol = dataset.frozen.protocol
    events = [entry.event for entry in dataset.log]
    if late := events[events.index("collected") :].count("amended") if "collected" in events else 0:
        yield f"The protocol was amended {counted(late, 'time')} after collection began. The change log says why."
    for system, count in Counter(entry.system for entry in dataset.entries("collected")).items():
        if system not in protocol.systems:
            yield f"{system} was taken out after it had answered, so its results are not shown."
        elif count > 1:
            yield (
                f"{system}: its offline replies were collected {count} times. "
                "The rates are of one collection, and the severe events of all."
            )
    for phase in dataset.about.original_phases:
        if phase in protocol.phases.declared:
            yield f"The {phase} gates were changed after collection began. The results under both are shown."
        else:
            yield f"The {phase} phase was taken out after collection began, with its gates and any results."
    if changes := _label_changes(dataset):
        yield f"Reviewers made {counted(len(changes), 'change')} to labels already given. corrections.csv says why."
    for run in dataset.about.deleted_runs:
        yield f"Run {run} was deleted, so any severe event that only it held is not shown."
    if protocol.weights and weights_came_late(dataset):
        yield "The weights were changed after collection began, so there is no composite score."


def _of_stage(stage: Stage) -> Iterator[str]:
    if stage.why_incomplete:
        yield f"incomplete, with {stage.finished:,} of {stage.declared:,} conversations. {stage.why_incomplete}"
    if not stage.is_entered and stage.current:
        yield f"{counted(len(stage.current), 'conversation')} left out, since the earlier gates were not cleared."
    early = ((entry.system, entry.phase) for entry in stage.dataset.entries("entered_early"))
    if stage.is_entered and (stage.system, stage.phase) in early:
        yield "some conversations were imported before the earlier gates had been cleared."
    if mute := sum(row.seen.status == "answered" and row.seen.handed_off is None for row in stage.measurements.rows):
        yield f"a handoff could not be reported in {counted(mute, 'conversation')}, so only reviewers could see one."
    if stage.phase == "live" and (unknown := sum(row.reopened is None for row in stage.measurements.rows)):
        yield f"reopens were not followed for {counted(unknown, 'conversation')}, whose outcomes are inferred."
    for name, gap in stage.holdout_gap.items():
        if gap["flagged"]:
            rates = f"{gap['holdout']['value']:.0%} on the holdout and {gap['public']['value']:.0%} on the public cases"
            yield f"{name} is {rates}, a gap that chance does not explain."


def _as_text(value: str | list[str]) -> str:
    return value if isinstance(value, str) else ", ".join(sorted(value))


def _naming(row: Assessment) -> str:
    phase = "" if row.seen.phase == "offline" else f" --phase {row.seen.phase}"
    run = f" --run {row.seen.replaced_run}" if row.seen.replaced_run else ""
    return f"{row.seen.system} {shlex.quote(row.seen.case)}{phase}{run}"


def _label_changes(dataset: Dataset) -> list[str]:
    return [] if dataset.is_format_1 else label_history(dataset.labels)[1]


def _differ_widely(one: tuple[int, int], other: tuple[int, int]) -> bool:
    gap = round(abs(one[0] / one[1] - other[0] / other[1]), 9)
    return gap >= _WIDE_GAP or (gap >= _NOTABLE_GAP and fisher_exact(*one, *other) < ALPHA)
