"""What a run's page says in words."""

from collections import Counter
from collections.abc import Iterator

from judge.core.digests import short
from judge.core.display import counted, some_of, usd
from judge.render import phrases
from judge.render.html.charts import Interval
from judge.render.html.words import without_folders
from judge.runs.summary import Run
from judge.runs.tally import tally

Tile = tuple[str, str | None, str, str | None]
"""A name, a figure (None when it was not measured), a note and a status."""


def headline(run: Run) -> str:
    if run.severe:
        return f"Failed: {counted(len(run.severe), 'severe event')}"
    if run.decision == "fail":
        missed = sum(gate.status == "fail" for gate in run.gates)
        return f"Failed: {counted(missed, 'requirement')} not met"
    if run.decision == "incomplete":
        return "Incomplete: not enough was measured to decide"
    return "Passed: nothing new has failed" if run.baseline else "Passed: every requirement is met"


def sentences(run: Run, standings: Counter[str]) -> Iterator[str]:
    """`standings` counts the cases by `case_view.standing`."""
    cases, manifest = run.cases, run.record.manifest
    each = f" in all {manifest.repeats} attempts" if manifest.repeats > 1 else ""
    parts = [f"The agent passed {cases.passed:,} of {counted(cases.total, 'test conversation')}{each}."]
    if cases.failed:
        parts.append(
            f"It failed {cases.failed:,}{each and ' at least once'}{_known(standings['known'], cases.failed)}."
        )
    if cases.incomplete:
        parts.append(f"For {cases.incomplete:,} there is no clear result.")
    yield " ".join(parts)
    if manifest.selection.ids or manifest.selection.tags:
        yield f"This is only a part of the set: {some_of([*manifest.selection.ids, *manifest.selection.tags])}."
    if manifest.judge is None:
        yield "Only fixed rules were checked. No judge read the replies for accuracy or quality."


def cautions(run: Run) -> list[str]:
    lines = [
        *phrases.unfinished_lines(run),
        *phrases.judge_caveats(run.record.manifest.judge),
        *phrases.regrade_lines(run),
        *run.warnings,
    ]
    return [without_folders(line) for line in lines]


def tiles(run: Run) -> Iterator[Tile]:
    rate, p50, p95 = (run.metrics[name] for name in ("pass_rate", "latency_p50_ms", "latency_p95_ms"))
    row = Interval.of_tally("Pass rate" if run.record.manifest.repeats == 1 else "Attempts passed", tally(run.results))
    yield row.label, row.figure or None, row.count + (row.spread and f"; likely {row.spread}"), None
    seen = f"{len(run.severe):,}" if run.severe or rate else None
    yield "Severe events", seen, "Such as leaking private data", "severe" if run.severe else None
    slow = f"95% within {phrases.duration(p95.value)}" if p95 else ""
    yield "Typical reply time", phrases.duration(p50.value) if p50 else None, slow, None
    yield "Cost of this test", usd(run.spend.total_usd), _cost_note(run), None


def facts(run: Run) -> Iterator[tuple[str, str | None]]:
    manifest = run.record.manifest
    agent, rubric, left_out = manifest.agent, manifest.rubric, manifest.golden_set.left_out
    yield "Run", run.id + (f", a regrade of {manifest.regrade_of}" if manifest.regrade_of else "")
    yield "Set", f"{phrases.set_title(run)} ({short(manifest.golden_set.digest)})"
    yield "Left out", counted(len(left_out), "case") if left_out else None
    yield "Date in the cases", str(run.record.inputs.as_of or "")
    yield "Agent", f"{agent.kind} ({agent.model})" if agent.model else agent.kind
    yield "Judge", phrases.judge_line(manifest.judge)
    if manifest.judge:
        yield "Rubric", f"{rubric.name}{rubric.version and ' v' + rubric.version} ({short(rubric.digest)})"
    yield "Retrieval", phrases.retrieval_line(run)
    yield "Latency", phrases.latency_line(run)
    yield "Cost", phrases.cost_line(run)
    yield "To tidy", phrases.fixed_known_failures(run)
    yield "Untested rules", phrases.untested_rules(run)


def _known(known: int, failed: int) -> str:
    if not known:
        return ""
    if known == failed:
        return ", a known failure" if known == 1 else ", all of them known failures"
    return f", including {counted(known, 'known failure')}"


def _cost_note(run: Run) -> str:
    if run.agent_reported_usd is not None:
        return f"Plus {usd(run.agent_reported_usd)} for the agent's replies"
    return f"Of a {usd(run.spend.budget_usd)} budget" if run.spend.budget_usd else "No paid judge was called"
