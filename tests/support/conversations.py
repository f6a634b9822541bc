"""A set of whole conversations with tool calls, and a rubric that judges them."""

from tests.support.provider import MODEL, Say, verdict

POLICY = "Ask before each refund. Refunds take 5 days."
REFUND = {"name": "refund", "arguments": {"order": 7}, "result": "done"}


def whole_dimension(**more):
    anchors = [
        {
            "verdict": label,
            "transcript": [{"customer": "Can you help?"}, {"agent": f"Sample {n} that is a {label}."}],
            "why": "It is.",
        }
        for label in ("pass", "fail")
        for n in range(3)
    ]
    return {"scope": "conversation", "question": "Was the policy kept?", "anchors": anchors, **more}


def conversation_set(shop, provider, size=2, dimensions=None, case=None, first=None, **settings):
    """Cases c0, c1 and so on, of two turns each. `case` and `first` add to each case and to its first reply."""
    shop.write("shop/policy.md", POLICY)
    shop.write("rubric.yaml", {"dimensions": dimensions or {"kept": whole_dimension()}})
    cases, replies = [], []
    for n in range(size):
        cases.append({"id": f"c{n}", "turns": [{"message": f"Query {n}?"}, {"message": "Thanks."}], **(case or {})})
        opening = {"text": "One moment.\n\nRefunded.", "actions": [REFUND], "action_places": [1], **(first or {})}
        replies += [{"case": f"c{n}", "turn": 1, **opening}, {"case": f"c{n}", "turn": 2, "text": "Goodbye."}]
    judge = {"model": MODEL, "api_base": provider.url, "family": "till", "max_tokens": 300, "client": "direct"}
    shop.golden_set(cases, replies, **{"rubric": "../rubric.yaml", "policy": "policy.md", "judge": judge, **settings})


def system_of(seen):
    return seen.body["messages"][0]["content"]


def graded(seen):
    return seen.body["messages"][-1]["content"]


def fails_on(text):
    return lambda seen: Say(verdict("fail", "In turn 1.") if text in graded(seen) else verdict("pass"))
