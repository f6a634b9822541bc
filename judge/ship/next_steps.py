"""The one thing to do next for each number that is missing or can't be relied on yet."""

from judge.core.display import counted
from judge.ship.export import Export
from judge.ship.measures import Measure
from judge.ship.scorecard import Scorecard, ShipGate
from judge.ship.settings import GateName

_LABELLED = ("quality_delta", "wrong_confident")
_SCORED_COLUMNS = {
    "resolution": "closes and reopens",
    "first_useful_reply_s": "replies and their latency",
    "escalation": "escalations",
}


def next_steps(card: Scorecard, export: Export, is_judged: bool) -> dict[GateName, str]:
    gates = {gate.key: gate for gate in card.gates}
    labelling = "Label replies with --review in your browser, or with --sheet to-label.csv"
    labelling += "." if is_judged else ". Or add --budget USD for a judge."
    steps = {}
    for name, measure in (card.humans if card.humans_only else card.agent).items():
        gate = gates.get(name)
        is_open = gate.status == "incomplete" if gate else not measure.estimate or measure.doubt or measure.inferred
        if unread := measure.counts.get("hedge_unread"):
            steps[name] = f"Nobody has read {counted(unread, 'wrong reply', 'wrong replies')} for a hedge. {labelling}"
        elif is_open:
            steps[name] = _missing_replies(name, card, export) or (
                labelling if name in _LABELLED and not measure.inferred else _for(name, measure, gate, card, export)
            )
    return steps


def _missing_replies(name: GateName, card: Scorecard, export: Export) -> str:
    if export.likely_agent:
        return f"Name your agent in a file ship.yaml beside the export, probably with: {export.likely_agent}"
    has_replies = any(one.answer for ticket in card.tickets for one in ticket.handlings)
    if not has_replies and (name in _LABELLED if export.is_scored else name != "resolution"):
        return f"Add the replies: {export.helpdesk.messages_file if export.helpdesk else 'the text of each'}."
    if not (card.humans_only or any(ticket.agent for ticket in card.tickets)):
        return 'Have your agent draft replies with judge shadow. If it is live, name it under "roles" in ship.yaml.'
    return ""


def _for(name: GateName, measure: Measure, gate: ShipGate | None, card: Scorecard, export: Export) -> str:
    """The first step that applies."""
    helpdesk, is_wait = export.helpdesk, name == "first_useful_reply_s"
    is_small = not measure.estimate or bool(gate and measure.estimate.n < gate.min_items)
    has_gaps = bool(measure.inferred or measure.missing or not measure.estimate)
    is_drafted = gate and any(ticket.agent and ticket.agent.is_draft for ticket in card.tickets)
    days = card.conditions.settings.reopen_days
    events = helpdesk.events_file if helpdesk else "An event column would show them"
    steps = (
        (
            name == "quality_delta",
            "Have the agent draft the team's tickets with judge shadow, or add --allow-inferred.",
        ),
        (is_wait and measure.inferred, 'List your stock phrases under "holding_replies" in ship.yaml.'),
        (
            is_small and measure.counts.get("too_recent"),
            f"Export again in {days:g} days, or give the day of the export with --as-of.",
        ),
        (is_drafted and measure.inferred, "Confirm it on a live pilot's export, or accept it with --allow-inferred."),
        (is_drafted and measure.missing and is_wait, "Draft the remaining tickets with judge shadow."),
        (has_gaps and export.is_scored, f"Fill in the columns for {_SCORED_COLUMNS.get(name)} with what was seen."),
        (has_gaps and is_wait, f"Add {helpdesk.messages_file if helpdesk else 'the time of each message and reply'}."),
        (has_gaps, f"Add the closes, reopens and handoffs. {events}."),
        (
            gate and gate.rule.vs_human is not None and not (is_small or gate.straddles),
            "Give the team's confirmed figures with --baseline.",
        ),
    )
    return next((step for applies, step in steps if applies), "Export a longer period, as this needs more tickets.")
