"""The columns of a ticket table, under our names and the usual ones of helpdesks."""

from judge.ship.ticket import Side

TAG = "tag:"
USUAL_TAGS = ("intent", "topic", "category", "channel", "language", "priority")

SCORED: dict[Side, dict[str, str]] = {
    "agent": {
        "reply": "agent_reply",
        "latency": "agent_latency_ms",
        "closed": "closed_by_agent",
        "quality": "quality_agent",
    },
    "human": {
        "reply": "human_reply",
        "latency": "human_latency_ms",
        "closed": "closed_by_human",
        "quality": "quality_human",
    },
}
OUTCOMES = ("escalated", "reopened_within_7d", "closed_at", "reopened_at", "wrong_and_confident", "wrong", "hedged")
"""The agent's. With `human_` in front, the team's."""

OTHER_NAMES = {
    "created_at": ("opened_at", "timestamp", "sent_at", "created", "time", "date"),
    "customer_id": ("requester_id", "customer_email", "requester_email", "contact_id", "customer", "requester"),
    "need": ("intent", "topic", "tag:intent", "tag:topic"),
    "message": ("customer_message", "question"),
    "closed_at": ("solved_at", "resolved_at"),
    "replied_at": ("first_reply_at", "first_response_at", "answered_at"),
    "event": ("event_type", "type", "part_type"),
    "status": ("state",),
}

COLUMNS = frozenset(
    {
        *("ticket_id", "role", "escalated_at", "evidence", "retrieved", "severe", "basis"),
        *OTHER_NAMES,
        *(column for columns in SCORED.values() for column in columns.values()),
        *(prefix + column for prefix in ("", "human_") for column in OUTCOMES),
    }
)
