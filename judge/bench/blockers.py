"""The publication gate: all that stands between the data and a ranking, each with the command that clears it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from judge.bench.outcomes import Row
from judge.bench.phases import Stage
from judge.bench.ranking import ranking_phase
from judge.bench.records import Dataset
from judge.core.display import counted, some_of


@dataclass(frozen=True, slots=True)
class Blocker:
    kind: str
    message: str
    command: str
    system: str | None = None
    phase: str | None = None


class Gatekeeper:
    def __init__(self, dataset: Dataset, stages: Sequence[Stage]) -> None:
        self._dataset, self._stages = dataset, stages
        self._rows = [row for stage in stages for row in stage.rows]

    def blockers(self, is_signed: bool, limitations: int) -> list[Blocker]:
        """In the order in which they are best cleared."""
        found = [blocker for stage in self._stages for blocker in self._sample(stage)]
        ranked_in = None if found else ranking_phase(self._stages)
        found += [*self._review(), *self._severe(), *self._evidence()]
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
            message = f"The limitations ({limitations}) {verb}. Sign them last, since results can add to them."
            found.append(Blocker("limitations", message, self._command("sign-off", "--by NAME")))
        return found

    def _sample(self, stage: Stage) -> Iterator[Blocker]:
        is_optional = stage.is_human and stage.phase != "offline"
        if stage.is_finished or stage.why_incomplete or is_optional or not stage.is_entered:
            return
        message = (
            f"{stage.system} has finished {len(stage.gauge.rows):,} of {stage.declared:,} {stage.phase} conversations."
        )
        if waiting := sum(row.left_out == "window_open" for row in stage.rows):
            message += f" The reopen window of {waiting:,} more is still open."
        label = self._command("incomplete", f'{stage.system} --phase {stage.phase} --by NAME --reason "WHY"')
        finish = self._command("import", "observations FILE")
        if stage.phase == "offline":
            finish = self._command("run", f'--out DIR --again {stage.system} --reason "WHY"')
            if "llm" in (self._dataset.frozen.protocol.systems[stage.system].agent or {}):
                message += " If the budget stopped it, leave out --again and --reason to go on from there."
                finish += " --budget USD"
        yield Blocker("sample", f"{message} To leave it at that: {label}", finish, stage.system, stage.phase)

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
        is_due = (is_last or stage.decision == "fail") and stage.gauge.rows and not stage.is_human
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


def _naming(row: Row) -> str:
    phase = "" if row.seen.phase == "offline" else f" --phase {row.seen.phase}"
    run = f" --run {row.seen.replaced_run}" if row.seen.replaced_run else ""
    return f"{row.seen.system} {shlex.quote(row.seen.case)}{phase}{run}"
