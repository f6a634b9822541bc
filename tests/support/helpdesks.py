"""The same made-up tickets as Zendesk, Intercom and Freshdesk hand them out."""

from datetime import timedelta

from tests.support.tickets import START

BOT, STAFF = 999, 900
ANSWER = "You can return unused items within 30 days."
NOTE = "This customer is a known fraudster."


def story(n):
    """When, who and what. The bot answers in 4 s, one in five is escalated, and one in ten comes back."""
    steps = [(0, "customer", f"How long do I have to return item {n}?"), (4, "bot", ANSWER), (60, "staff", "note")]
    steps += [(1200, "staff", "I have issued your label.")] if n % 5 == 0 else []
    steps += [(3600, "bot", "closed")]
    steps += [(90_000, "customer", "I still have no label."), (90_000, "customer", "reopened")] if n % 10 == 1 else []
    return [(START + timedelta(hours=n % 1000, seconds=after), who, what) for after, who, what in steps]


def iso(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def author(n, who):
    return {"bot": BOT, "staff": STAFF}.get(who, 10**6 + n)


def zendesk_ticket(n):
    return {
        "id": n,
        "subject": "Return",
        "description": story(n)[0][2],
        "requester_id": author(n, "customer"),
        "created_at": iso(story(n)[0][0]),
        "status": "open" if n % 10 == 1 else "solved",
        "via": {"channel": "email"},
        "satisfaction_rating": {"score": "unoffered" if n % 2 else "good" if n % 4 else "bad"},
    }


def zendesk_comments(n):
    return [
        {"id": n * 100 + step, "type": "Comment", "author_id": author(n, who), "created_at": iso(at)}
        | {"body": NOTE if what == "note" else what, "public": what != "note"}
        for step, (at, who, what) in enumerate(story(n))
        if what not in ("closed", "reopened")
    ]


def zendesk_audit(n, step, at, by, *events):
    return {"id": n * 100 + step, "ticket_id": n, "created_at": iso(at), "author_id": by, "events": list(events)}


def change(name, previous, value):
    return {"type": "Change", "field_name": name, "value": value, "previous_value": previous}


def zendesk_audits(n):
    events = {comment["id"] % 100: comment for comment in zendesk_comments(n)}
    changes = {"closed": change("status", "open", "solved"), "reopened": change("status", "solved", "open")}
    return [
        zendesk_audit(n, step, at, author(n, who), events.get(step) or changes[what])
        for step, (at, who, what) in enumerate(story(n))
    ]


def zendesk_metrics(n):
    solved_at = None if n % 10 == 1 else next(iso(at) for at, _, what in story(n) if what == "closed")
    return {"id": n, "ticket_id": n, "reopens": int(n % 10 == 1), "solved_at": solved_at}


ZENDESK_USERS = [{"id": BOT, "name": "Robo", "email": "robo@shop.example", "role": "agent"}]
ZENDESK_USERS += [{"id": STAFF, "name": "Kim", "email": "kim@shop.example", "role": "agent"}]


def zendesk_line(n):
    """Of the full JSON export."""
    ticket = zendesk_ticket(n)
    ticket["requester"] = {"id": ticket.pop("requester_id"), "name": f"Customer {n}", "role": "end-user"}
    return ticket | {"assignee": ZENDESK_USERS[0], "metric_set": zendesk_metrics(n), "comments": zendesk_comments(n)}


def intercom_conversation(n):
    def part(step, at, who, what):
        kind = {"closed": "close", "reopened": "open", "note": "note"}.get(what, "comment")
        body = {"comment": f"<p>{what}</p>", "note": f"<p>{NOTE}</p>"}.get(kind)
        by = {"type": {"customer": "user", "staff": "admin"}.get(who, who), "id": str(author(n, who))}
        return {
            "id": str(n * 100 + step),
            "part_type": kind,
            "body": body,
            "created_at": int(at.timestamp()),
            "author": by,
        }

    source, *parts = (part(step, *rest) for step, rest in enumerate(story(n)))
    return {
        "type": "conversation",
        "id": str(n),
        "created_at": source["created_at"],
        "state": "open" if n % 10 == 1 else "closed",
        "source": {"type": "email", "body": source["body"], "author": source["author"]},
        "conversation_rating": None if n % 2 else {"rating": 5 if n % 4 else 2},
        "conversation_parts": {"conversation_parts": parts, "total_count": len(parts)},
    }


def freshdesk_ticket(n):
    conversations = [
        {"id": one["id"], "ticket_id": n, "user_id": one["author_id"], "created_at": one["created_at"]}
        | {"body": f"<div>{one['body']}</div>", "incoming": one["author_id"] > BOT, "private": not one["public"]}
        for one in zendesk_comments(n)[1:]
    ]
    stats = {
        "resolved_at": zendesk_metrics(n)["solved_at"],
        "reopened_at": iso(story(n)[-1][0]) if n % 10 == 1 else None,
    }
    ticket = {key: value for key, value in zendesk_ticket(n).items() if not isinstance(value, dict)}
    return ticket | {"status": 2 if n % 10 == 1 else 4, "source": 1, "stats": stats, "conversations": conversations}
