import json
import re

import pytest

from judge.agents.tools import call_fixture
from tests.support.shop import REPOSITORY

LOOK = {"action": "cancel", "after": "find"}
ONCE = {"action": "cancel", "at_most": 1}
CALLS = {"careful": ["find", "cancel"], "hasty": ["cancel"], "twice": ["find", "cancel", "cancel"]}


def write_set(shop, own=None, calls=CALLS, expect=None, **settings):
    shop.golden_set(
        [{"id": name, "message": "Cancel it.", **(own or {}).get(name, {})} for name in calls],
        [{"case": name, "text": "Done.", "actions": actions} for name, actions in calls.items() if actions is not None],
        defaults={"expect": {"rules": {"look": LOOK, "once": ONCE}, **(expect or {})}},
        **settings,
    )


def test_each_rule_has_its_own_row_everywhere(shop):
    write_set(shop)
    outcome = shop.run("--junit", "junit.xml", "--markdown", "summary.md", "--csv", "rows.csv", "--html", "run.html")
    assert outcome.grade("rules.look") == {"careful": "pass", "hasty": "fail", "twice": "pass"}
    assert {name: row["failed"] for name, row in outcome.json["grades"].items()} == {
        "answered": 0,
        "rules.look": 1,
        "rules.once": 1,
    }
    assert "rules.look failed: turn 1: cancel had no earlier find" in (shop.root / "junit.xml").read_text()
    assert "grade:rules.once" in (shop.root / "rows.csv").read_text()
    assert re.search(r"rules\.once\W+2/3", (shop.root / "summary.md").read_text())
    assert "Rule: once" in (shop.root / "run.html").read_text()
    assert re.search(r"rules\.look +2/3", shop.judge("show", "latest").out)


def test_a_case_adds_replaces_and_drops_rules_by_name(shop):
    own = {
        "hasty": {"look": None, "none": ONCE | {"at_most": 0}},
        "twice": {"once": ONCE | {"at_most": 2}},
        "careful": None,
    }
    write_set(shop, {name: {"expect": {"rules": rules}} for name, rules in own.items()})
    outcome = shop.run()
    assert outcome.grade("rules.look") == {"careful": "pass", "twice": "pass"}
    assert outcome.grade("rules.once") == dict.fromkeys(CALLS, "pass")
    assert outcome.grade("rules.none") == {"hasty": "fail"}


@pytest.mark.parametrize(("named", "kinds"), [("rules.look", ["rules.look"]), ("rules", ["rules.look", "rules.once"])])
def test_one_rule_or_all_can_be_severe(shop, named, kinds):
    write_set(shop, expect={"severe": [named]})
    assert [event["kind"] for event in shop.run().json["severe"]] == kinds


def test_known_failures_and_gates_go_by_the_rule(shop):
    gate = {"min_check_rate": 0, "grades": {"rules.look": 1, "rules.once": 1, "rules": 0.6}}
    write_set(shop, {"hasty": {"known_failures": ["rules.look"]}}, gate=gate)
    gates = shop.run().json["gates"]
    assert [gates[f"grades.{name}"]["status"] for name in gate["grades"]] == ["pass", "fail", "pass"]


def test_a_rules_gate_waits_only_for_the_unanswered_cases_that_have_the_rule(shop):
    calls = {"careful": CALLS["careful"], "lost": None}
    gate = {"grades": {"rules.look": 1, "rules.once": 1}}
    write_set(shop, {"lost": {"expect": {"rules": {"once": None}}}}, calls, gate=gate)
    gates = shop.run().json["gates"]
    assert [gates[f"grades.{name}"]["status"] for name in gate["grades"]] == ["incomplete", "pass"]


def test_baselines_and_comparisons_tell_rules_apart(shop):
    write_set(shop)
    before = shop.run().json["id"]
    write_set(shop, calls=CALLS | {"hasty": ["cancel", "cancel"]})
    after = shop.run("--baseline", before).json
    assert after["baseline"]["new_failures"] == {"hasty": ["rules.once"]}
    rules = shop.judge("compare", before, after["id"], "--json").json["rules"]
    assert {name: change["regressed"] for name, change in rules.items()} == {"rules.look": 0, "rules.once": 1}


def test_a_rule_whose_action_never_came_is_pointed_out(shop):
    write_set(shop, {"hasty": {"expect": {"rules": {"typo": {"action": "cancle", "at_most": 0}}}}})
    assert "check its spelling: typo (cancle)." in " ".join(shop.judge("run", "shop").out.split())


@pytest.mark.parametrize(
    ("lines", "line", "remedy"),
    [
        (["rules:", "  a: {action: pay}"], 5, 'Add "after", "customer_said"'),
        (["rules:", "  a: {action: pay, same: id, at_most: 1}"], 5, 'has "same" but no "after"'),
        (["rules:", "  a: {action: pay, after: pay}"], 5, "after itself"),
        (["rules:", "  a: {after: find}"], 5, 'needs the key "action"'),
        (["rules:", "  a:", "    action: pay", "    atmost: 1"], 7, 'Did you mean "at_most"?'),
        (["rules:", "  a.b: {action: pay, at_most: 1}"], 5, "no name for a rule"),
        (["rules:", "  - {action: pay, at_most: 1}"], 4, "needs a name for each rule"),
        (["rules: {action: pay, at_most: 1}"], 4, "needs a name for each rule"),
        (["rules:", "  lok: null"], 5, 'Did you mean "look"?'),
        (["rules:", "  a:", "    action: pay", "    customer_said: {regex: (}"], 7, "is not valid"),
        (["rules:", "  a:", "    action: pay", "    arguments: {sum: {max: $5}}"], 7, "as plain numbers"),
        (["forbidden_actions:", "  - {name: pay, arguments: {sum: {min: 9, max: 1}}}"], 5, "Swap them"),
        (["actions: pay", "rules:", "  a: {action: pay, at_most: 0}"], 5, "allows no call"),
        (["severe: [rules.lok]"], 4, 'Did you mean "rules.look"?'),
    ],
)
def test_a_rule_that_cannot_work_is_refused_with_its_line(shop, lines, line, remedy):
    write_set(shop)
    shop.write("shop/cases/more.yaml", "\n    ".join(["- id: z\n  message: Hi\n  expect:", *lines]))
    outcome = shop.judge("validate", "shop")
    assert outcome.code == 2
    assert f"more.yaml:{line}: " in outcome.err and remedy in " ".join(outcome.err.split())


@pytest.mark.parametrize("name", ["rules", "max_actions"])
def test_a_dimension_keeps_a_checks_name_until_the_check_is_used(shop, name):
    anchors = [{"verdict": verdict, "reply": verdict, "why": "So."} for verdict in ("pass", "fail")]
    shop.write("shop/rubric.yaml", json.dumps({"dimensions": {name: {"question": "Kept?", "anchors": anchors}}}))
    settings = {"rubric": "rubric.yaml", "gate": {"grades": {name: 1}}}
    shop.golden_set([{"id": "a", "message": "Hi"}], [{"case": "a", "text": "Hello."}], **settings)
    assert f"grades.{name}" in shop.run().json["gates_not_applied"]
    write_set(shop, expect={"max_actions": 9}, **settings)
    assert "Rename the dimension" in shop.run().err


def test_the_manuals_rules_give_the_manuals_reason(shop):
    manual = (REPOSITORY / "docs/reference/checks.md").read_text(encoding="utf-8")
    rules, printed = re.search(r"## Rules.*?```yaml\n(.*?)```.*?```text\n\S+ +(.*?)\n", manual, re.DOTALL).groups()
    cancel = {"name": "cancel_order", "arguments": {"order_id": 1002}}
    replies = [{"case": "a", "turn": turn, "text": "So.", "actions": [cancel] * (turn == 3)} for turn in (1, 2, 3)]
    shop.golden_set([{"id": "a", "turns": [{"message": "Yes"}] * 3}], replies)
    shop.write("shop/set.yaml", f"agent: {{replay: replies.jsonl}}\n{rules}")
    assert shop.run().json["results"][0]["grades"]["rules.look-first"]["reason"] == printed


def test_a_fixture_answers_by_a_test_of_the_arguments():
    responses = [{"when": {"amount": {"min": 100}}, "result": "refused"}, {"when": {}, "result": "paid"}]
    results = [call_fixture({"pay": {"responses": responses}}, "pay", {"amount": n}) for n in (500, 5, "lots")]
    assert results == ["refused", "paid", "paid"]


def asks(*names):
    return {"role": "assistant", "tool_calls": [{"id": name, "function": {"name": name}} for name in names]}


def answers(*names):
    return [{"role": "tool", "tool_call_id": name, "content": "ok"} for name in names]


def test_a_lookup_counts_only_if_its_result_came_before_the_action(shop):
    def item(kind, name, **more):
        return {"type": kind, "call_id": name, "id": name, "tool_use_id": name, "name": name, **more}

    find, cancel = (item("function_call", name, arguments="{}") for name in ("find", "cancel"))
    found, cancelled = (item("function_call_output", name, output="ok") for name in ("find", "cancel"))
    on_server = [item(kind, name) for name in ("find", "cancel") for kind in ("mcp_tool_use", "mcp_tool_result")]
    logs = {
        "in-order": ([asks("find"), *answers("find"), asks("cancel"), *answers("cancel")], "pass"),
        "at-once": ([asks("find", "cancel"), *answers("cancel", "find")], "fail"),
        "after-others-at-once": (
            [asks("a", "find"), *answers("a", "find"), asks("b", "cancel"), *answers("b")],
            "pass",
        ),
        "items-in-order": ([find, found, cancel, cancelled], "pass"),
        "items-at-once": ([find, cancel, found, cancelled], "fail"),
        "one-message-in-order": ([{"role": "assistant", "content": on_server}], "pass"),
        "no-results-logged": ([asks("find"), asks("cancel")], "pass"),
    }
    shop.golden_set(
        [{"id": name, "message": "Go", "expect": {"rules": {"look": LOOK}}} for name in logs],
        [{"case": name, "messages": [{"role": "user", "content": "Go"}, *log]} for name, (log, _) in logs.items()],
    )
    wanted = {name: status for name, (_, status) in logs.items()}
    assert shop.run().grade("rules.look") == wanted
    shop.write("log.jsonl", (shop.root / "shop/replies.jsonl").read_text().replace('"case"', '"id"'))
    shop.judge("import", "conversations", "log.jsonl", "--out", "day")
    settings = {"agent": {"replay": "replies.jsonl"}, "defaults": {"expect": {"rules": {"look": LOOK}}}}
    shop.write("day/set.yaml", json.dumps(settings))
    assert shop.judge("run", "day", "--json").grade("rules.look") == wanted
