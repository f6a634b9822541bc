"""Made-up tickets, as scored rows and as a helpdesk's messages."""

from datetime import UTC, datetime, timedelta

from tests.support.provider import MODEL, Say, verdict

START = datetime(2026, 5, 4, 10, tzinfo=UTC)
"""A Monday."""
LATER = ("--as-of", "2026-07-01")
HOLDING = "Thanks, we're looking into it."


def scored(count=100, change=lambda n: {}):
    """Tickets that clear every gate with room to spare."""
    return [
        {
            "ticket_id": f"t{n}",
            "agent_reply": "The parcel leaves on Friday.",
            "human_reply": "Friday.",
            "agent_latency_ms": 1000 + n,
            "closed_by_agent": n % 10 != 0,
            "escalated": n % 10 == 0,
            "reopened_within_7d": False,
            "quality_agent": 4,
            "quality_human": 4,
            "wrong_and_confident": False,
        }
        | change(n)
        for n in range(count)
    ]


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


def thread(name, *steps, start=START, **columns):
    """Each step is the seconds since `start`, a role, and a text or an event."""
    rows = []
    for seconds, role, what in steps:
        is_event = what in ("closed", "escalated", "reopened")
        content = {"body": "" if is_event else what, "event": what if is_event else ""}
        at = (start + timedelta(seconds=seconds)).isoformat()
        rows.append(
            {"ticket_id": name, "created_at": at, "role": role, **content, "customer_id": f"c-{name}"} | columns
        )
    return rows


def answered(count=60, by="staff", after=300, prefix="t", columns=lambda n: {}):
    """Tickets that were answered and closed, a minute apart."""
    return [
        row
        for n in range(count)
        for row in thread(
            f"{prefix}{n}",
            (0, "customer", f"When does parcel {1000 + n} leave?"),
            (after, by, f"Parcel {1000 + n} leaves on Friday."),
            (after + 60, by, "closed"),
            **{"start": START + timedelta(minutes=n), "escalated": False} | columns(n),
        )
    ]


def ship(shop, rows, *args, settings=None):
    if settings is not None:
        shop.write("ship.yaml", settings)
    return shop.judge("ship", shop.write("tickets.jsonl", rows).name, "--json", *args)


def statuses(result):
    """Of the gates that did not pass."""
    return {name: gate["status"] for name, gate in result.json["gates"].items() if gate["status"] != "pass"}


def shadowed(shop, rows, body='return {"text": "It goes out on Friday."}', **settings):
    """Drafts `rows` with a Python agent, whose function has this body."""
    shop.write("shop/agent.py", f"import json\ndef answer(request):\n    {body}\n")
    shop.write(
        "shop/set.yaml", {"agent": {"python": "agent.py:answer", "family": "none", "concurrency": 1}, **settings}
    )
    return shop.judge("shadow", shop.write("tickets.jsonl", rows).name, "--set", "shop", "--json")


def judge_settings(provider):
    return {"model": MODEL, "api_base": provider.url, "family": "till", "max_tokens": 100, "client": "direct"}


def turn_of(seen):
    return seen.body["messages"][-1]["content"]


def grading(score=lambda turn: 4, correct=lambda turn: "pass", hedges=lambda turn: "fail"):
    """A judge for `provider.answer`. Each function gets the turn that is graded."""

    def answer(seen):
        rule = score if '"score"' in seen.prompt else hedges if "may be wrong or needs" in seen.prompt else correct
        return Say(verdict(rule(turn_of(seen))))

    return answer
