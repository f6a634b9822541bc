"""From a file of tickets to a scorecard."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from judge.core.display import counted, excerpt, some_of, usd
from judge.core.errors import InputError, Place, did_you_mean
from judge.core.estimate import Estimate
from judge.core.golden_set import GoldenSet
from judge.core.language import detect_language
from judge.formats.files import display_path, read_text
from judge.labels.label import LabelStore
from judge.runs.cluster.workers import one_local_cluster
from judge.runs.jobs import Runner
from judge.sets.golden_set import SET_FILES, find_set_file
from judge.ship import labelling
from judge.ship.drafts import DraftStore, ShadowDraft, drafted_handling
from judge.ship.export import Export, TicketChoice, read_export
from judge.ship.grading import SampleJudge, ship_rubric
from judge.ship.labelling import read_sheet
from judge.ship.measures import Conditions, Measure
from judge.ship.next_steps import next_steps
from judge.ship.reply_rules import LANGUAGES
from judge.ship.scorecard import Grading, Numbers, Scorecard, Strictness, humans_key
from judge.ship.settings import DEFAULT_THRESHOLDS, has_tag, load_agent_set, set_folder
from judge.ship.ticket import Ticket

_LANGUAGE_SAMPLE = 200
_MOST_FOREIGN = 0.1
_FEWEST_REPEATS = 20
_INFERRED_BASELINE = "the baseline's figure is inferred"


@dataclass(frozen=True, slots=True)
class ShipRequest:
    choice: TicketChoice
    strictness: Strictness = field(default_factory=Strictness)
    humans_only: bool = False
    labels: Sequence[Path] = ()
    baseline: Path | None = None
    review: Callable[[Sequence[Ticket], SampleJudge], None] | None = None
    """Lets people label replies before anything is judged."""


def assess(request: ShipRequest, runner: Runner) -> Scorecard:
    export = read_export(request.choice, runner.project)
    setup, notes = export.setup, export.notes
    baseline = _baseline(request.baseline, notes)
    is_live = any(ticket.agent for ticket in export.tickets)
    folder = set_folder(setup, request.choice.golden_set)
    if request.humans_only:
        export.tickets = _without_agent(export.tickets)
    else:
        folder = _attach_drafts(export, folder, runner, is_live)
    base = replace(load_agent_set(setup, folder), folder=_label_folder(setup.folder))
    tickets = export.tickets
    _label(tickets, request.labels, base, runner, notes)
    place = Place(display_path(find_set_file(folder))) if folder else setup.place_of("agent")
    judge = SampleJudge(base, place, setup.settings, setup.zone, runner, notes)
    if request.review:
        request.review(tickets, judge)
        _label(tickets, (), base, runner, notes)
    if runner.options.is_judged:
        with one_local_cluster():
            judge.judge(tickets)
    notes += _remarks(export, base, runner, judge.grading)
    language = "" if export.is_scored or setup.settings.holding_replies else _foreign_language(tickets)
    card = Scorecard(
        title=setup.settings.name or request.choice.path.stem or "Tickets",
        tickets=tickets,
        conditions=Conditions(
            setup.settings, export.as_of, setup.zone, frozenset(judge.stopped), is_live, language, export.likely_agent
        ),
        base=base,
        strictness=request.strictness,
        humans_only=request.humans_only,
        as_of_from=export.as_of_from,
        grading=judge.grading,
        baseline=baseline,
        follow_ups=export.follow_ups,
        notes=notes,
    )
    card.next_steps = next_steps(card, export, runner.options.is_judged)
    return card


def _estimate(figure: dict[str, Any]) -> Estimate:
    low, high = (None if figure[key] is None else float(figure[key]) for key in ("low", "high"))
    if not all(math.isfinite(number) for number in (figure["value"], low or 0, high or 0)):
        raise ValueError("not a number")
    return Estimate(float(figure["value"]), low, high, int(figure["n"]))


def _without_agent(tickets: Sequence[Ticket]) -> list[Ticket]:
    if own := [replace(ticket, agent=None) for ticket in tickets if ticket.human]:
        return own
    raise InputError('The agent answered every ticket, so there is no baseline. Check "roles" in ship.yaml.')


def _label_folder(folder: Path) -> Path:
    """Never a golden set's own, whose labels and runs are about other things."""
    return folder / "ship" if any((folder / name).is_file() for name in SET_FILES) else folder


def _attach_drafts(export: Export, folder: Path | None, runner: Runner, is_live: bool) -> Path | None:
    """Returns the folder of the set whose drafts they are."""
    tickets, notes = [ticket for ticket in export.tickets if ticket.can_be_drafted], export.notes
    location, drafts = _find_drafts(tickets, folder, runner)
    if not drafts:
        if not (is_live or export.likely_agent):
            notes.append(
                "The agent has no replies here. Draft them with judge shadow, name its role under "
                '"roles" in ship.yaml, or measure the team alone with --humans-only.'
            )
        return folder
    for ticket in tickets:
        draft = drafts.get(ticket.id)
        if draft or not is_live:
            ticket.agent = drafted_handling(ticket, draft, export.setup.settings.holding_replies)
            ticket.severe += draft.severe if draft else ()
    if not is_live and (lacking := len(tickets) - len(drafts)):
        notes.append(
            f"No draft yet for {counted(lacking, 'ticket')}. Run judge shadow, or narrow the period with --since."
        )
    if len(versions := {draft.agent for draft in drafts.values()}) > 1:
        notes.append(f"The drafts are by {len(versions)} versions of the agent. judge shadow --redraft renews them.")
    drafters = runner.project.root / location
    return drafters if any((drafters / name).is_file() for name in SET_FILES) else None


def _find_drafts(tickets: Sequence[Ticket], folder: Path | None, runner: Runner) -> tuple[str, dict[str, ShadowDraft]]:
    """By ticket. With no set named, those of the one set that has drafted any of these tickets."""
    store = DraftStore(runner.project.home)
    found = {}
    for location in ([runner.project.location(folder)] if folder else store.sets()) if tickets else ():
        stored = store.read(location, runner.warnings)
        if drafts := {
            ticket.id: draft for ticket in tickets if stored and (draft := stored.get(ticket.request_digest()))
        }:
            found[location] = drafts
    if len(found) > 1:
        raise InputError(f"Several agents have drafted these tickets: {some_of(found)}. Choose one with --set.")
    return next(iter(found.items()), ("", {}))


def _label(
    tickets: Sequence[Ticket], sheets: Sequence[Path], base: GoldenSet, runner: Runner, notes: list[str]
) -> None:
    store = LabelStore.of_set(base.folder, runner.project)
    labels = store.read(runner.warnings)
    if sheets:
        items = {t.reply_id(reply) for t in tickets for one in t.handlings for reply in one.replies}
        read = [read_sheet(path, items) for path in sheets]
        latest = {(one.case, one.dimension, one.rater): (one.value, one.reason) for one in labels}
        new = [
            one
            for own, _ in read
            for one in own
            if latest.get((one.case, one.dimension, one.rater)) != (one.value, one.reason)
        ]
        labels += new if runner.is_dry else store.add(new)
        runner.observer.note(
            f"{counted(len(new), 'new label')} {'read' if runner.is_dry else f'kept in {display_path(store.path)}'}."
        )
        if strays := sum(count for _, count in read):
            notes.append(f"Not counted: {counted(strays, 'labelled row')} about replies outside these tickets.")
    if labels:
        labelling.apply_labels(tickets, labels, list(ship_rubric("quality", base, runner).dimensions))
    labelling.classify_hedging(tickets)


def _baseline(path: Path | None, notes: list[str]) -> Numbers:
    """The figures that an earlier `--humans-only --json` measured in full."""
    if path is None:
        return {}
    notes.append(f"Where these tickets have too little for a figure of the human team, it is from {path.name}.")
    try:
        humans = json.loads(read_text(path))["humans"]
        return {
            name: Measure(_estimate(figure), inferred=_INFERRED_BASELINE if figure["basis"] == "inferred" else "")
            for name in DEFAULT_THRESHOLDS
            if (figure := humans.get(humans_key(name))) and figure["value"] is not None and not figure.get("doubt")
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        problem = "this is not a baseline. Make one with: judge ship TICKETS --humans-only --json > FILE"
        raise InputError(problem, Place(display_path(path))) from None


def _foreign_language(tickets: Sequence[Ticket]) -> str:
    texts = [one.answer.text for ticket in tickets for one in ticket.handlings if one.answer]
    sample = texts[:: len(texts) // _LANGUAGE_SAMPLE + 1]
    foreign = Counter(code for text in sample if (code := detect_language(text, "en")) and code not in LANGUAGES)
    return foreign.most_common(1)[0][0] if foreign.total() > _MOST_FOREIGN * len(sample) else ""


def _remarks(export: Export, base: GoldenSet, runner: Runner, grading: Grading) -> Iterator[str]:
    settings = export.setup.settings
    yield from (*runner.stops, *runner.warnings)
    if to_finish := grading.spend.to_finish_usd:
        yield f"Finishing the judging would cost about {usd(to_finish)} more. Verdicts so far are cached."
    for tag in settings.tags:
        if not any(has_tag(ticket.tags, tag) for ticket in export.tickets):
            known = {f"{name}={value}" for ticket in export.tickets for name, value in ticket.tags.items()}
            yield f'No ticket has the tag "{tag}" of ship.yaml.{did_you_mean(tag, known)}'
    answers = Counter(
        t.agent.answer.text for t in export.tickets if t.agent and t.agent.answer and t.agent.answer.is_useful
    )
    for text, count in answers.most_common(1):
        if count >= _FEWEST_REPEATS and count * 2 > answers.total():
            yield (
                f'The agent opened {counted(count, "ticket")} with the same words: "{excerpt(text, 80)}". If that only '
                'holds the customer, list it under "holding_replies" in ship.yaml.'
            )
    named = {name for ticket in export.tickets for name in ticket.evidence}
    if base.knowledge and (unknown := sorted(named - base.knowledge.keys())):
        yield f"Named as evidence, but not in knowledge/: {some_of(unknown)}."
    closes = [one.closed_at for ticket in export.tickets for one in ticket.handlings if one.closed_at]
    if export.as_of_from == "clock" and closes:
        stale = export.as_of - max(closes) > timedelta(1)
        yield (
            "Reopen windows are counted up to today, so this result can change from day to day. Give the day of the "
            "export with --as-of" + (": it can't show reopens that came after it was made." if stale else ".")
        )
