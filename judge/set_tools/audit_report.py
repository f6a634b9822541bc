"""An audit on one screen, with the expectations that would close its holes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import yaml
from rich.console import Console

from judge.core.display import counted, excerpt, some_of, usd
from judge.core.text import count_words
from judge.render.blocks import Block, Cautions, Cell, Facts, FigureTable, Headline, print_blocks, row_limit
from judge.render.console import styled
from judge.render.phrases import judge_caveats, judge_line, percent, percent_interval
from judge.set_tools.audit import Audit, MutantTrial

_MOST_NAMED = 12
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def print_audit(audit: Audit, out: Console, everything: bool = False) -> None:
    facts: dict[str, list[Cell]] = defaultdict(list)
    for label, line in _findings(audit, 10**9 if everything else _MOST_NAMED):
        facts[label].append(line)
    screen: list[Block] = [
        Headline(audit.decision, audit.golden_set.name, _headline(audit)),
        _kinds(audit),
        Facts(facts),
        Cautions([*judge_caveats(audit.judge), *audit.stops]),
    ]
    print_blocks(screen, out, everything)
    _print_remedies(audit, out, row_limit(out, everything))


def _headline(audit: Audit) -> str:
    if (rate := audit.caught_rate) is None:
        return "no reply was broken, as " + ("none passes its checks" if audit.replies else "there are none")
    caught = len(audit.trials) - len(audit.survivors)
    broken = counted(len(audit.trials), "broken reply", "broken replies")
    return f"caught {caught:,} of {broken}, {percent(rate.value)} ({percent_interval(rate)})"


def _kinds(audit: Audit) -> FigureTable:
    rows: list[list[Cell]] = []
    for kind, tally in audit.mutations.items():
        made, caught, undecided = tally["made"], tally["caught"], tally["undecided"]
        counts = [made, tally["by_checks"], *[caught] * bool(audit.judge)]
        survived = styled(f"{made - caught - undecided:,}", "red" if made > caught + undecided else "dim")
        note = styled(f"{undecided:,} undecided" if undecided else "", "yellow")
        rows.append([kind, *(f"{count:,}" for count in counts), survived, note])
    return FigureTable(
        ("Broken by", "Made", "Caught free", *["With the judge"] * bool(audit.judge), "Survived", ""), rows
    )


def _findings(audit: Audit, most: int) -> Iterator[tuple[str, str]]:
    if audit.gate:
        yield "Gate", f"{audit.gate.status} --min-caught: {audit.gate.detail.replace('passed', 'caught')}"
    for clash in audit.contradictions[:most]:
        yield "Contradictions", f"{' and '.join(clash.cases)} ask the same, but {clash.reason}"
    lists = {
        "Ungraded": ("expect nothing at all", audit.ungraded),
        "Toothless": ("pass a nonsense reply in a checks-only run", audit.toothless),
        "Duplicates": ("ask nearly the same", [some_of(ids, most).replace(", ", " = ") for ids in audit.duplicates]),
        "Uncovered": ("documents are cited by no case", audit.uncovered),
        "Missing kinds": ("hard kinds have no case", [kind for kind, count in audit.hard_kinds.items() if not count]),
        "Not broken": ("have no reply that passes their checks", list(audit.not_mutated) if audit.replies else []),
    }
    yield from ((label, f"These {what}: {some_of(ids, most)}") for label, (what, ids) in lists.items() if ids)
    if drafts := sum(case.draft for case in audit.golden_set.cases):
        yield "Drafts", f"{drafts:,} left out until they are accepted"
    yield "Replies", audit.replies or "none. Run the set first, or name them with --run or --replies"
    yield "Judge", judge_line(audit.judge)
    if audit.judge:
        spend = audit.spend
        work = f"{counted(spend.calls, 'call')}, {counted(spend.cached, 'cached verdict')}"
        rest = f". Run it again to finish, for about {usd(spend.to_finish_usd)}" if spend.to_finish_usd else ""
        yield "Cost", f"{usd(spend.total_usd)} of {usd(spend.budget_usd or 0)}, {work}{rest}"


def _print_remedies(audit: Audit, out: Console, limit: int | None) -> None:
    if not audit.survivors:
        return
    shared = {key: (value, count) for key, value, count in _for_the_defaults(audit)}
    by_place: dict[tuple[str, int | None], list[MutantTrial]] = defaultdict(list)
    for trial in audit.survivors:
        if not any(_default_catches(key, value, trial) for key, (value, _) in shared.items()):
            by_place[trial.good.case.id, trial.turn].append(trial)
    out.print(styled(f"\nTo catch {counted(len(audit.survivors), 'survivor')}, put these under expect", "bold"))
    if shared:
        out.print(styled("\n  # defaults in set.yaml, which a case that differs can override", "bold"))
        for key, (value, count) in shared.items():
            out.print(styled(f"    {yaml_line(key, value)}  # wanted by {count:,} cases"), soft_wrap=True)
    for (case, turn), trials in sorted(by_place.items(), key=lambda item: -len(item[1]))[:limit]:
        title = f"{case}, turn {turn}" if turn else case
        out.print(styled(f"\n  # {title} ({audit.golden_set.places[case]})", "bold"), soft_wrap=True)
        for line in _remedy_lines(trials):
            out.print(styled(f"    {line}"), soft_wrap=True)
    if limit is not None and len(by_place) > limit:
        out.print(styled(f"\n  and {len(by_place) - limit:,} more: add --all", "dim"))


def _for_the_defaults(audit: Audit) -> Iterator[tuple[str, Any, int]]:
    """One line in set.yaml beats the same line in most cases. Each key, its value and how many want it."""
    wanted: dict[str, dict[str, Any]] = defaultdict(dict)
    for trial in audit.survivors:
        if trial.remedy and not isinstance(trial.remedy[1], list):
            wanted[trial.remedy[0]][trial.good.case.id] = trial.remedy[1]
    least = max(2, len({trial.good.case.id for trial in audit.trials}) / 3)
    for key, by_case in wanted.items():
        values = list(by_case.values())
        value, count = (max(values), len(values)) if key == "max_words" else Counter(values).most_common(1)[0]
        if count > least:
            yield key, value, count


def _default_catches(key: str, value: Any, trial: MutantTrial) -> bool:
    """A case that has the key may have set it itself, and would then override the default."""
    if not trial.remedy or trial.remedy[0] != key or trial.turn or getattr(trial.good.case.expect, key) is not None:
        return False
    if key == "max_words":
        return bool(count_words(trial.mutant.conversation.exchanges[trial.mutant.turn - 1].reply.text) > value)
    return bool(trial.remedy[1] == value)


def _remedy_lines(trials: list[MutantTrial]) -> Iterator[str]:
    """One line for each key, as a key can't be written twice."""
    values: dict[str, Any] = {}
    caught: dict[str, list[str]] = defaultdict(list)
    for trial in trials:
        kind, change = trial.mutant.kind, excerpt(trial.mutant.change, 80)
        if trial.remedy is None:
            yield f"# {kind} ({change}): no simple check tells it apart. Write a criterion for the judge"
            continue
        key, value = trial.remedy
        earlier = values.get(key, [])
        values[key] = [*earlier, *(one for one in value if one not in earlier)] if isinstance(value, list) else value
        caught[key].append(f"{kind} ({change})" if kind in ("changed_number", "flipped_negation") else kind)
    yield from (f"{yaml_line(key, value)}  # {', '.join(dict.fromkeys(caught[key]))}" for key, value in values.items())


def yaml_line(key: str, value: Any) -> str:
    text = yaml.dump(
        {key: value}, Dumper=_DUMPER, default_flow_style=True, allow_unicode=True, width=2**30, sort_keys=False
    )
    return re.sub(r"\s*\n\s*", " ", text.strip())[1:-1]
