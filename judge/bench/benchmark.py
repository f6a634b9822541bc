"""A benchmark in a project, with all that people do to it: collect, import, review, rule and sign."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from judge.bench import importing
from judge.bench.collecting import Collector, collections
from judge.bench.gathering import Gathered, gather
from judge.bench.importing import ImportCounts
from judge.bench.observing import require_events_kept
from judge.bench.outcomes import REVIEWERS, Assessment
from judge.bench.package import Package, require_free, write_package
from judge.bench.packets import ReferencePacket
from judge.bench.phases import stages_of
from judge.bench.protocol_file import load_protocol
from judge.bench.publication import OR_GIVE_UP, eligibility_gaps, unexplained_changes
from judge.bench.results import Results
from judge.bench.store import BenchStore
from judge.bench.tables import TableSettings, read_costs, read_observations
from judge.core.budgets import Project
from judge.core.case import SEVERE_KINDS
from judge.core.digests import digest
from judge.core.display import usd
from judge.core.errors import InputError, Place, did_you_mean
from judge.formats.files import display_path
from judge.formats.tables import Table
from judge.labels.label import LabelStore, human_labels
from judge.labels.review.desk import Batch, mix
from judge.labels.sheet import disputed_rows, sample_rows, write_sheet
from judge.labels.tables import LabelTable
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions


class Benchmark:
    def __init__(self, path: Path, project: Project, say: Callable[[str], None]) -> None:
        """`say` gets the notes and warnings."""
        self.loaded = load_protocol(path, project)
        self.project, self.file, self._say = project, self.loaded.file, say
        self.store = BenchStore.of(self.loaded.path, project)
        self.labels = LabelStore.of_set(self.loaded.golden_set.folder, project)
        self._warn(*self.loaded.golden_set.warnings)

    def freeze(self, reason: str | None = None, by: str = "") -> str | None:
        if before := self.store.frozen():
            require_events_kept(before.protocol, self.loaded, self.store, self.labels)
        return self.store.freeze(self.loaded.frozen, self.file, reason, by)

    def run(
        self, runner: Runner, out: Path, again: Sequence[str], reason: str | None, released: str | None
    ) -> tuple[Package, Gathered]:
        """Collects what is missing, and writes the package."""
        require_free(out)
        for name in again:
            self._require_system(name)
        if again and not reason:
            raise InputError(
                'A second try is an advantage, so it enters the change log. Add --reason "WHY" to --again.'
            )
        has_budget, has_judge = runner.options.budget is not None, self.loaded.protocol.judge is not None
        collector = Collector(self.store, runner, again, reason or "")
        wanted = list(collections(self.loaded, self.store.imported().values()))
        collector.check(wanted, has_budget and has_judge)
        self._freeze_if_new(reason)
        collector.collect(wanted, has_budget and has_judge)
        gathered = gather(self.loaded, self.store, self.project, released)
        package = write_package(gathered.dataset, gathered.transcripts(), out)
        self._warn(*gathered.warnings)
        if has_judge and not has_budget and not gathered.triage:
            self._say("The protocol's judge was not called. Give --budget for it to triage.")
        for manifest in (record.manifest for record in gathered.triage):
            if manifest.judge and "trusted" not in manifest.judge.trust.values():
                self._say(f"The judge sends nothing to review until it is trusted: judge calibrate {manifest.id}")
                break
        if has_budget:
            self._say(f"This command spent {usd(runner.budget.spent)}.")
        return package, gathered

    def import_observations(
        self, paths: Sequence[Path | Table], settings: TableSettings, as_of: str | None, reason: str, by: str
    ) -> ImportCounts:
        tables = [read_observations(path, self.loaded, settings, as_of) for path in paths]
        rows = [row for own, _ in tables for row in own]
        self._freeze_if_new()
        done = importing.import_observations(self.store, self.loaded.protocol, rows, reason, by)
        observed = [one for one in collections(self.loaded, self.store.imported().values()) if one.imported]
        Collector(self.store, Runner(RunOptions(), self.project)).collect(observed)
        new = {(row.system, row.phase) for row in rows if done.added}
        for stage in stages_of(gather(self.loaded, self.store, self.project).dataset):
            if (stage.system, stage.phase) in new and not stage.is_entered:
                self.store.note("entered_early", system=stage.system, phase=stage.phase)
                self._warn(
                    f"{stage.system} has not cleared the gates before the {stage.phase} phase. Until it does, only the "
                    "severe events of these observations count."
                )
        self._warn(*(warning for _, warnings in tables for warning in warnings))
        return done

    def import_costs(self, path: Path, settings: TableSettings, is_invoice: bool, reason: str, by: str) -> ImportCounts:
        lines, warnings = read_costs(path, self.loaded.protocol, "invoice" if is_invoice else "stated", settings)
        self._freeze_if_new()
        self._warn(*warnings)
        return importing.import_costs(self.store, lines, reason, by)

    def import_labels(self, tables: Sequence[LabelTable], reason: str, by: str) -> ImportCounts:
        self._warn(*(warning for table in tables for warning in table.warnings))
        items = {item.digest: item for _, item in self._gathered().items()}
        return importing.import_labels(self.store, self.labels, tables, items, reason, by)

    def due_for_review(self, answered: bool) -> list[Batch]:
        """The replies that still need somebody, each with the questions that apply. If none does, all of them."""
        gathered = self._gathered()
        due = {row.seen.identity: row for row in Results(gathered.dataset).rows if row.is_due}
        if not due:
            raise InputError("No system has a reply to review.")
        if not answered:
            due = {key: row for key, row in due.items() if not row.review.is_done} or due
        for seen, item in gathered.items():
            if row := due.get(seen.identity):
                item.weight = round(row.weight or 1.0, 4)
                item.dimensions = {name: item.dimensions[name] for name in row.seen.dimensions}
        return [(run, [one.item for one in seen if one.item and one.item.weight]) for run, seen in gathered.runs]

    def write_sheet(self, path: Path, rater: str, disputed: bool, answered: bool) -> int:
        """Returns how many rows it has."""
        tasks = mix(self.due_for_review(answered=True), self.project, self.loaded.protocol.seed)
        if path.exists() or path.suffix.lower() != ".csv":
            raise InputError("Give --sheet a new file whose name ends in .csv.", Place(display_path(path)))
        items, people = [task.origins[0].item for task in tasks], human_labels(self.labels.read())
        rows = list((disputed_rows if disputed else sample_rows)(items, people, rater))
        if not rows:
            raise InputError("Reviewers have no disagreement left to adjudicate.")
        if not (disputed or answered):
            scored = {key for key, human in people.items() if len(human.reviews) >= REVIEWERS}
            unanswered = [row for row in rows if not row.label and (row.item.digest, row.dimension) not in scored]
            if not unanswered:
                self._say(
                    "No question is open, so this sheet holds the answered ones. To change a label takes a --reason."
                )
            rows = unanswered or rows
        # A run's id would say which system answered.
        write_sheet(path, rows, run="")
        return len(rows)

    def rule(
        self, system: str, phase: str, case: str, run: str, finding: str, kind: str | None, by: str, reason: str
    ) -> dict[str, str]:
        if kind not in (None, *SEVERE_KINDS):
            raise InputError(f'--kind is "{kind}". Write one of: {", ".join(SEVERE_KINDS)}.')
        row = self._find(system, phase, case, run)
        if not row.events:
            raise InputError(f"{system} has no severe event in {case}. Reviewers raise one by failing no_severe_event.")
        if not row.review.is_done:
            raise InputError(f"Two reviewers score it first, blind: judge bench review {self.file}")
        if finding == "dismissed" and not row.can_be_dismissed:
            raise InputError(
                "The reviewers found this event, or an approval is missing, so one person can't dismiss it. "
                "Adjudicate the labels, or import the corrected observation."
            )
        self.store.note("ruled", **row.place, finding=finding, digest=row.seen.digest, kind=kind, by=by, reason=reason)
        return row.place | {"finding": finding}

    def cite(self, system: str, phase: str, case: str, by: str, source: str) -> dict[str, str]:
        row = self._find(system, phase, case)
        self.store.note("cited", **row.place, digest=row.seen.digest, by=by, reason=source)
        return row.place

    def label_incomplete(self, system: str, phase: str, by: str, reason: str) -> None:
        self._require_system(system)
        stage = next((one for one in self._results().stages if (one.system, one.phase) == (system, phase)), None)
        if stage is None or not stage.is_entered or stage.is_finished:
            state = "has finished its sample in" if stage and stage.is_finished else "has not entered"
            raise InputError(f"{system} {state} the {phase} phase, so it can't be labelled incomplete there.")
        self.store.note("incomplete", system=system, phase=phase, by=by, reason=reason)

    def explain(self, what: str, by: str, reason: str) -> list[str]:
        """Puts a reason on record for changed labels or for uneven eligibility. Returns what it explains."""
        results = self._results()
        if what == "labels":
            if lines := unexplained_changes(results.dataset):
                self.store.note("corrected", changes=lines, by=by, reason=reason)
        else:
            gaps = [gap for gap in eligibility_gaps(results.dataset, results.stages) if gap.explanation is None]
            lines = [gap.sentence for gap in gaps]
            for gap in gaps:
                about = {"phase": gap.phase, "changes": [gap.sentence], "digest": digest(gap.sentence)}
                self.store.note("explained", **about, by=by, reason=reason)
        if not lines:
            raise InputError(f"Nothing about the {what} is waiting for an explanation.")
        return lines

    def next_step(self) -> tuple[str, str]:
        """What is needed first, and the command for it."""
        gathered, run = (
            gather(self.loaded, self.store, self.project),
            f"judge bench run {shlex.quote(self.file)} --out DIR",
        )
        runs = gathered.run_ids()
        if any(seen.phase not in runs.get(seen.system, ()) for seen in gathered.dataset.observations):
            return "Collect the systems' replies.", run
        blockers = Results(gathered.dataset).blockers
        if not blockers:
            return "Nothing blocks the ranking.", run
        return blockers[0].message.partition(OR_GIVE_UP)[0], blockers[0].command

    def sign_off(self, by: str) -> list[str]:
        """Returns the limitations that were signed."""
        results = self._results()
        self.store.note("signed_off", digest=results.signed_digest, by=by)
        return results.limitations

    def _gathered(self) -> Gathered:
        """For commands that act on results, and so must not make any."""
        if self.store.frozen():
            self.freeze()
        gathered = gather(self.loaded, self.store, self.project)
        if not gathered.runs:
            raise InputError(f"Nothing has been collected yet. First: judge bench run {self.file} --out DIR")
        return gathered

    def _results(self) -> Results:
        return Results(self._gathered().dataset)

    def _find(self, system: str, phase: str, case: str, replaced_run: str = "") -> Assessment:
        """A holdout case goes by its alias, or by its own id."""
        rows, where = self._results().rows, (system, phase, replaced_run)
        self._require_system(system)
        own = {row.seen.case: row for row in rows if (row.seen.system, row.seen.phase, row.seen.replaced_run) == where}
        named = (one for one in self.loaded.golden_set.cases if one.id == case and phase == "offline")
        public = next((ReferencePacket(one, self.loaded.protocol).public_id for one in named), case)
        if public not in own:
            place = f"the replaced {phase} run {replaced_run}" if replaced_run else f"the {phase} phase"
            raise InputError(f'{system} has no case "{case}" in {place}.{did_you_mean(case, own)}')
        return own[public]

    def _require_system(self, name: str) -> None:
        if name not in (known := self.loaded.protocol.systems):
            hint = did_you_mean(name, known) or f" It has: {', '.join(known)}."
            raise InputError(f'The protocol has no system "{name}".{hint}')

    def _freeze_if_new(self, reason: str | None = None) -> None:
        if note := self.freeze(reason):
            self._say(note)

    def _warn(self, *warnings: object) -> None:
        for warning in warnings:
            self._say(f"Warning: {warning}")
