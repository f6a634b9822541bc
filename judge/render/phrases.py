"""The names, figures and sentences that every report shares, so that they all say the same."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from judge.core.display import counted, some_of, usd
from judge.core.estimate import Estimate
from judge.core.expect import Expect
from judge.core.grade import Grade, is_rule
from judge.core.reply import Reply, TokenUsage
from judge.judges.choice import judge_kind
from judge.runs.metrics import Tally
from judge.runs.summary import Run
from judge.store.record import AgentInfo, JudgeInfo

NOT_MEASURED = "not measured"
FAMILY_RULE_OVERRIDDEN = "Family rule overridden: the judge may be of the same family as the agent, and favour it."
LAYER_NAMES = {"retrieval": "Retrieval", "check": "Checks", "judge": "Judge"}
TRUST_WORDS = {"stop": "stopped", "uncalibrated": "uncalibrated", "watch": "watched", "trusted": "trusted"}
"""Worst first."""
LAYER_NOTES = {
    "retrieval": "Found the right document",
    "check": "Kept to the fixed rules",
    "judge": "Gave a good reply",
}
_GRADES = {
    "answered": "Answer given",
    "evidence": "Right document",
    "current_index": "Documents up to date",
    "text": "Required wording",
    "forbidden": "Forbidden wording",
    "max_words": "Word limit",
    "max_list_items": "List length",
    "reply_language": "Expected language",
    "cards": "Number of cards",
    "card_schema": "Card format",
    "handoff": "Handoff to a person",
    "handoff_turn": "Timing of the handoff",
    "handoff_summary": "Handoff summary",
    "requests": "Asking for details",
    "actions": "Required actions",
    "allowed_actions": "Allowed actions",
    "forbidden_actions": "Forbidden actions",
    "action_order": "Order of actions",
    "max_actions": "Number of actions",
    "max_latency_ms": "Reply time",
    "max_cost_usd": "Cost limit",
    "max_total_tokens": "Token limit",
    "no_leaks": "Privacy",
    "python": "Your own checks",
}
_GATES = {
    "min_check_rate": "Retrieval and checks",
    "min_pass_rate": "Retrieval, checks and judge together",
    "baseline": "No new failures",
}
TAG_GATE = re.compile(r"tags\.(.*?)=(.*)\.(min_check_rate|min_pass_rate|grades\..*|metrics\..*)", re.S)
_MODE_FLAGS = {
    "per_dimension": "--calls per_dimension",
    "per_dimension_batch": "--calls per_dimension --batch",
    "combined": "--calls combined",
    "combined_batch": "--calls combined --batch",
}
_FOLDERS = re.compile(r"""(?<![^\s"'(=])(?:(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\"':]+)+[/\\]+)(?=[^\s/\\])""")


def percent(share: float) -> str:
    """Never rounds a near miss up to 100% or a rare event down to 0%."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share * 100, 0.1), 99.9):.1f}%"
    return f"{share:.0%}"


def percent_interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{percent(estimate.low).removesuffix('%')}–{percent(estimate.high)}"


def duration(milliseconds: float) -> str:
    if milliseconds < 10:
        return f"{milliseconds:.1f} ms"
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


def tokens_line(usage: TokenUsage) -> str:
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    return f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"


def unread_parts(reply: Reply) -> list[str]:
    return list(dict.fromkeys(reply.unreadable.values()))


def set_title(run: Run) -> str:
    info = run.record.manifest.golden_set
    return f"{info.name} v{info.version}" if info.version else info.name


def case_counts(run: Run) -> str:
    cases, repeats = run.cases, run.record.manifest.repeats
    parts = [f"{cases.passed:,} of {counted(cases.total, 'case')} passed"]
    parts += [
        f"{count:,} {word}" for word, count in (("failed", cases.failed), ("incomplete", cases.incomplete)) if count
    ]
    sampled = run.record.manifest.sampled
    sample = f". Decided by a sample: {sampled.judged:,} of the cases were judged" if sampled else ""
    return ", ".join(parts) + (f" ({repeats} repeats each)" if repeats > 1 else "") + sample


def drafts_line(run: Run) -> str | None:
    drafts = run.drafts
    if not drafts.total:
        return None
    remedy = "" if run.cases.total else ". Nothing is decided until a case is accepted: judge draft SET --review"
    return f"{drafts.passed:,} of {counted(drafts.total, 'draft')} passed, outside every gate and rate{remedy}"


def ungraded_line(run: Run) -> str | None:
    """So that a checks-only pass is not taken for more than it is."""
    left = run.ungraded
    if left is None or not (left.answers or left.criteria or left.cases):
        return None
    unread = f"{counted(left.answers, 'reference answer')} and {counted(left.criteria, 'criterion', 'criteria')}"
    return f"{unread} went unread, and {counted(left.cases, 'case')} had no check at all"


def run_title(run: Run) -> str:
    return set_title(run) + (f" [{run.label}]" if run.label else "")


def agent_line(agent: AgentInfo) -> str:
    model = agent.models and f"model {agent.models}"
    parts = (
        agent.kind,
        agent.variant and f"variant {agent.variant}",
        model,
        agent.commit and f"commit {short_commit(agent.commit)}",
    )
    return ", ".join(filter(None, parts))


def short_commit(commit: str | None) -> str:
    sha, dash, dirty = (commit or "").partition("-")
    return sha[:7] + dash + dirty


def selection_lines(run: Run) -> Iterator[str]:
    if earlier := run.record.manifest.selection.only_failed:
        yield f"These are only the cases that did not pass in run {earlier[-6:]}, so their rate is not the set's."


def judge_line(judge: JudgeInfo | None) -> str:
    if judge is None:
        return "none: checks only. Add --budget USD to judge the replies"
    family = f" ({judge.family or 'unknown'} family)" if judge_kind(judge.model).calls_provider else ""
    family += " in combined calls" if judge.calls == "combined" else ""
    why = f", chosen by auto because {judge.why}" if judge.why else ""
    return f"{judge.model}{family}{why}. Calibration: {trust_line(judge)}"


def trust_line(judge: JudgeInfo) -> str:
    """One word when all the dimensions stand alike."""
    levels = {word: [name for name in judge.trust if judge.trust[name] == level] for level, word in TRUST_WORDS.items()}
    parts = {word: f"{word} on {some_of(names)}" for word, names in levels.items() if names}
    return "; ".join(parts.values()) if len(parts) > 1 else next(iter(parts), "uncalibrated")


def judge_caveats(judge: JudgeInfo | None) -> Iterator[str]:
    """What a reader must know before trusting the verdicts. Every report shows these."""
    if judge and judge.stopped:
        yield (
            f"The judge is stopped on {some_of(judge.stopped)}: it disagreed with people too often, so judged gates "
            "are incomplete until it is calibrated again. `judge calibrate RUN` lists what to regrade by hand."
        )
    if judge and judge.family_rule_overridden:
        yield FAMILY_RULE_OVERRIDDEN
    if judge and (caveat := judge_kind(judge.model).caveat):
        yield caveat


def regrade_lines(run: Run) -> Iterator[str]:
    """What rests on a stopped judge, and how to get it to people."""
    judge = run.record.manifest.judge
    stopped = judge.stopped if judge else ()
    cases = [
        result.case
        for result in (run.results if stopped else ())
        for grade in result.grades.values()
        if grade.base_name in stopped and grade.status in ("pass", "fail", "unsure")
    ]
    if cases:
        yield (
            f"The stopped judge gave {counted(len(cases), 'verdict')}, in {some_of(dict.fromkeys(cases))}. To regrade "
            f"by hand those that nobody has labelled: judge labels export {run.id[-6:]} --stopped"
        )


def retrieval_line(run: Run) -> str | None:
    mrr = run.retrieval["mrr"]
    if mrr is None:
        return None
    rates = {name: run.retrieval[name] for name in ("hit@1", "hit@5", "recall@5")}
    parts = [f"{name} {percent(rate.value)} ({percent_interval(rate)})" for name, rate in rates.items() if rate]
    return ", ".join([f"MRR {mrr.value:.2f} ({mrr.low:.2f}–{mrr.high:.2f})", *parts])


def latency_line(run: Run) -> str:
    p50, p95, first_text = (run.latency[name] for name in ("latency_p50_ms", "latency_p95_ms", "first_text_p50_ms"))
    if p50 is None or p95 is None:
        return NOT_MEASURED
    turns = (turn for conversation in run.record.conversations.values() for turn in conversation.exchanges)
    line = f"p50 {duration(p50.value)}, p95 {duration(p95.value)}"
    line += f", first text p50 {duration(first_text.value)}" if first_text else ""
    return line + (" (as recorded, not timed in this run)" if any(turn.latency_recorded for turn in turns) else "")


def cost_line(run: Run) -> str:
    spend = run.spend
    line = usd(spend.total_usd) + ("" if spend.budget_usd is None else f" of {usd(spend.budget_usd)}")
    shares = {"judge": spend.judge_usd, "agent": spend.agent_usd, "simulated customer": spend.customer_usd}
    if spend.agent_usd or spend.customer_usd:
        line += f" ({', '.join(f'{name} {usd(amount)}' for name, amount in shares.items() if amount)})"
    if spend.budget_usd is not None:
        line += f", {counted(spend.calls, 'call')}, {counted(spend.cached, 'cached verdict')}"
    if spend.estimated_usd:
        batch = run.record.manifest.batch
        why = "the most that the batch can cost" if batch and batch.pending else "for calls whose cost is unknown"
        line += f". {usd(spend.estimated_usd)} of it is estimated, {why}"
    for how, saved in (("The prompt cache", spend.cache_saved_usd), ("Batches", spend.batch_saved_usd)):
        line += f". {how} saved {usd(saved)}" if saved > 0 else ""
    if run.agent_reported_usd is not None:
        line += f". Outside the budget, the agent's replies cost {usd(run.agent_reported_usd)}"
    return line


def pending_lines(verdicts: int) -> list[str]:
    """For a dry run."""
    waiting = f"Waiting in a batch that was sent already: {counted(verdicts, 'verdict')}."
    return [f'{waiting} Only "at most" counts them, in case the batch fails.'] if verdicts else []


def mode_costs(costs: Mapping[str, float]) -> Iterator[str]:
    """The cheapest first."""
    for number, mode in enumerate(sorted(costs, key=costs.__getitem__)):
        yield f"{usd(costs[mode])} with {_MODE_FLAGS[mode]}{'' if number else ', the cheapest'}"


def cheaper_mode(run: Run) -> Iterator[str]:
    manifest = run.record.manifest
    # A sample can't go with a batch.
    costs = {mode: cost for mode, cost in manifest.cost_by_mode.items() if not (manifest.sampled and "batch" in mode)}
    used = f"{manifest.judge.calls if manifest.judge else ''}{'_batch' if manifest.batch else ''}"
    if used in costs and min(costs.values()) < costs[used]:
        cheapest = min(costs, key=costs.__getitem__)
        share = percent(costs[cheapest] / costs[used])
        yield f"The cheapest mode is {_MODE_FLAGS[cheapest]}: about {share} of this one's cost"


def agreement_lines(run: Run) -> Iterator[str]:
    if found := run.record.manifest.agreement:
        other = f"{found['model']} in {found['calls']} calls (run {found['run'][-6:]})"
        for name, rate in {f"With {other}": found["overall"], **found["dimensions"]}.items():
            yield f"{name}: {percent(rate['value'])} ({percent(rate['low']).removesuffix('%')}–{percent(rate['high'])})"


def unfinished_lines(run: Run) -> Iterator[str]:
    """Why the run stopped, and what finishing it takes."""
    manifest, spend = run.record.manifest, run.spend
    if manifest.state == "finished":
        return
    yield from manifest.stops
    if spend.to_finish_usd:
        total = usd(spend.total_usd + spend.to_finish_usd)
        yield f"Finishing would cost about {usd(spend.to_finish_usd)} more, {total} in all."
    if manifest.in_code and not manifest.regrade_of:
        yield f"To finish it, call judge.run again, or judge the replies it has: judge regrade {run.id} --budget USD"
        return
    start = f"judge regrade {manifest.regrade_of}" if manifest.regrade_of else f"judge run {manifest.golden_set.folder}"
    checks_only = "" if manifest.judge else " --deterministic-only"
    if len(manifest.together) > 1:
        budget = "" if spend.budget_usd is None else f"{checks_only} --budget USD (the total for all the variants)"
        yield f"To finish it: {start} {' '.join(f'--variant {name}' for name in manifest.together)} --resume{budget}"
        return
    same = f"{spend.budget_usd:f}" if manifest.batch and manifest.batch.pending else "USD"
    enough = f"{max(spend.budget_to_finish_usd, spend.budget_usd or 0):.2f}" if spend.budget_to_finish_usd else same
    budget = "" if spend.budget_usd is None else f"{checks_only} --budget {enough} (the total for the whole run)"
    yield f"To finish it: {start} --resume{budget}"
    if manifest.batch and manifest.batch.pending:
        yield f"That collects {counted(manifest.batch.pending, 'verdict')}, within a day. --wait stays for them."


def has_known_failures(run: Run) -> bool:
    """Whether they count as passes in its gates. A baseline takes their place."""
    return not run.baseline and any(case.known_failures for case in run.record.inputs.cases.values())


def fixed_known_failures(run: Run) -> str | None:
    """A marker that has outlived its failure would hide the next one."""
    statuses: dict[tuple[str, str], set[str]] = {}
    for result in run.results:
        for grade in result.grades.values():
            # What one judge passes, another may still fail.
            if grade.known and grade.layer != "judge":
                statuses.setdefault((result.case, grade.base_name), set()).add(grade.status)
    fixed = [f"{case} ({name})" for (case, name), seen in statuses.items() if seen == {"pass"}]
    return f"Listed under known_failures, but passing in this run: {some_of(fixed)}." if fixed else None


def untested_rules(run: Run) -> str | None:
    """A rule whose action is misspelt passes every case."""
    if not (rules := rules_of(run)):
        return None
    turns = (turn for conversation in run.record.conversations.values() for turn in conversation.exchanges)
    called = {action.name for turn in turns for action in turn.reply.actions}
    idle = {name: sorted(actions) for name, actions in rules.items() if called.isdisjoint(actions)}
    listed = some_of(f"{name} ({some_of(actions)})" for name, actions in idle.items())
    return f"No reply called the action of these rules, so check its spelling: {listed}." if idle and called else None


def expectations(expect: Expect) -> Iterator[tuple[str, object]]:
    """Each key with its value, a whole number without its ".0"."""
    for key, value in expect.to_json().items():
        yield key, int(value) if isinstance(value, float) and value.is_integer() else value


def fraction(tally: Tally | None) -> str:
    return f"{tally.passed:,}/{tally.measured:,}" if tally and tally.measured else "-"


def left_over(tally: Tally) -> str:
    counts = {"unsure": tally.unsure, NOT_MEASURED: tally.unmeasured}
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def label(name: str) -> str:
    spaced = name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


def grade_name(name: str) -> str:
    if is_rule(name):
        return f"Rule: {name.partition('.')[2]}"
    return _GRADES.get(name) or label(name)


def grade_title(grade: Grade) -> str:
    number = grade.name.partition("@")[0].removeprefix(grade.base_name).lstrip(".")
    return " ".join(filter(None, [grade_name(grade.base_name), number])) + (
        f", turn {grade.turn}" if grade.turn else ""
    )


def gate_name(name: str) -> str:
    """From a key such as `tags.risk=high.grades.grounding`."""
    if tagged := TAG_GATE.fullmatch(name):
        return f"{gate_name(tagged[3])}, where {tagged[1]} is {tagged[2]}"
    kind, _, rest = name.partition(".")
    if kind == "grades":
        return grade_name(rest)
    return label(rest.rpartition(".")[0]) if kind == "metrics" else _GATES.get(name, name)


def without_folders(text: str) -> str:
    """A message of ours or of a crashed agent, with each absolute path cut to its last part. Pages get forwarded."""
    if "/" not in text and "\\" not in text:
        return text
    for folder in (Path.cwd(), Path.home()):
        # These may have spaces in them, where the pattern would stop.
        if " " in str(folder):
            for spelling in (str(folder), folder.as_posix()):
                text = text.replace(spelling, spelling.replace(" ", "_"))
    return _FOLDERS.sub("…/", text)


def rules_of(run: Run) -> dict[str, set[str]]:
    """The actions that each rule is about, by the rule's name."""
    expects = (expect for case in run.record.inputs.cases.values() for expect in case.expectations)
    actions: dict[str, set[str]] = {}
    for rules in {id(expect.rules): expect.rules for expect in expects if expect.rules}.values():
        for name, rule in rules.items():
            actions.setdefault(name, set()).update(rule.action if rule else ())
    return actions
