import json

import pytest
import yaml

from judge.formats import json_stream
from tests.support.importing import imported, refused, replies
from tests.support.shop import REPOSITORY


def user(text, **more):
    return {"role": "user", "content": text, **more}


def agent(text, **more):
    return {"role": "assistant", "content": text, **more}


def tool(name, arguments, result):
    call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [agent(None, tool_calls=[call]), {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)}]


def row(name, *messages, **more):
    return {"id": name, "messages": list(messages or (user("Hi"), agent("Hello"))), **more}


def load(shop, rows, *flags):
    shop.write("day.jsonl", rows)
    return imported(shop, "conversations", "day.jsonl", *flags)


def text_of(shop, name):
    return (shop.root / "shop" / name).read_text("utf-8")


def test_a_conversation_becomes_turns_that_replay(shop):
    messages = [
        {"role": "system", "content": "Ask first."},
        agent("Welcome"),
        user("Where is 7?", timestamp="2026-09-14T10:00:00Z"),
        *tool("find_order", {"id": 7}, {"status": "late"}),
        agent("Late.", timestamp="2026-09-14T10:00:02.5Z"),
        user("A person, please"),
        *tool("transfer_to_human", {}, "ok"),
        user("Hello?"),
    ]
    more = {"model": "gpt-4o", "trace_id": "t1", "tags": ["vip", "plan:pro"], "channel": "web", "reward": 1}
    report, [case] = load(shop, [row("a", *messages, **more)])
    assert case == {
        "id": "a",
        "history": [{"role": "assistant", "content": "Welcome"}],
        "turns": [{"message": "Where is 7?"}, {"message": "A person, please"}],
        "tags": {"channel": "web", "vip": "true", "plan": "pro"},
    }
    first = replies(shop)[0]
    assert first["actions"] == [{"name": "find_order", "arguments": {"id": 7}, "result": {"status": "late"}}]
    assert (first["text"], first["latency_ms"], first["model"], first["trace_id"]) == ("Late.", 2500, "gpt-4o", "t1")
    settings = yaml.safe_load(text_of(shop, "set.yaml"))
    assert settings["agent"] == {"replay": "replies.jsonl", "model": "gpt-4o", "handoff_action": "transfer_to_human"}
    assert (settings["rubric"], settings["as_of"], "defaults" in settings) == ("conversation", "2026-09-14", False)
    assert text_of(shop, settings["policy"]) == "Ask first.\n"
    assert any("Keys not copied: reward" in warning for warning in report["warnings"])
    shop.write("shop/set.yaml", text_of(shop, "set.yaml") + "defaults: {expect: {handoff: true}}\n")
    assert shop.run().grade("handoff") == {"a": "pass"}


CHAT = [user("Hi"), agent("Hello")]
LAYOUTS = {
    "one list": json.dumps(CHAT, indent=1),
    "one row": json.dumps({"messages": CHAT}),
    "rows": json.dumps([{"messages": CHAT}] * 2, indent=1),
    "lists": json.dumps([CHAT] * 2),
    "lists on lines": f"{json.dumps(CHAT)}\r\n" * 2,
    "wrapped": json.dumps({"count": 2, "conversations": [{"items": CHAT}] * 2}),
    "as text": json.dumps({"messages": json.dumps(CHAT)}),
    "gemini": json.dumps({"contents": [{"parts": [{"text": "Hi"}]}, {"role": "model", "parts": [{"text": "Hello"}]}]}),
    "a request": json.dumps({"messages": CHAT[:1], "response": {"choices": [{"message": CHAT[1]}]}}),
    "responses": json.dumps({"input": CHAT[:1], "output": CHAT[1:]}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_case(shop, layout, monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 7)
    shop.write("day.json", LAYOUTS[layout])
    report, cases = imported(shop, "conversations", "day.json")
    assert (cases[0], replies(shop)[0]["text"], report["skipped"]) == ({"id": "hi", "message": "Hi"}, "Hello", [])
    assert len(cases) == LAYOUTS[layout].count("Hello")


def test_bad_rows_are_listed_with_their_lines(shop):
    lines = [
        json.dumps(row("a")),
        '{"id": "cut',
        "",
        "7",
        json.dumps(row("b", user("Anyone?"))),
        json.dumps(user("Hi")),
    ]
    shop.write("day.jsonl", "\n".join(lines))
    shop.write("more.json", json.dumps([row("a"), {"messages": 3}], indent=1))
    report, cases = imported(shop, "conversations", "day.jsonl", "more.json")
    assert [case["id"] for case in cases] == ["a", "a-2"]
    places = [f"{item['file']}:{item['row']}" for item in report["skipped"]]
    assert places == ["day.jsonl:2", "day.jsonl:4", "day.jsonl:5", "day.jsonl:6", "more.json:15"]


def test_a_first_line_that_is_cut_short_is_a_bad_row_like_any_other(shop):
    shop.write("day.jsonl", f'{{"id": "cut",\n{json.dumps(row("a"))}\n')
    report, _ = imported(shop, "conversations", "day.jsonl")
    assert (report["imported"], [item["row"] for item in report["skipped"]]) == (1, [1])


def test_a_document_that_is_cut_short_imports_nothing(shop):
    shop.write("day.json", json.dumps([row("a"), row("b")], indent=1)[:-30])
    assert "day.json:2" in refused(shop, "conversations", "day.json")


def test_a_part_that_cannot_be_read_makes_its_checks_errors(shop):
    shop.write("bans.yaml", "---\nforbidden_actions: [refund]  # never\n")
    odd = row("a", user("Hi"), agent([{"invokeGadget": {"name": "refund"}}, {"type": "text", "text": "Done"}]))
    report, _ = load(shop, [odd, row("b")], "--expect", "bans.yaml")
    assert any(warning.startswith("day.jsonl:1") and "invokeGadget" in warning for warning in report["warnings"])
    assert shop.run().grade("forbidden_actions") == {"a": "error", "b": "pass"}


def test_system_prompts_that_differ_go_on_their_cases(shop):
    rows = [row(name, system=prompt) for name, prompt in (("a", "Be kind."), ("b", "Be brief."), ("c", "Be kind."))]
    _, cases = load(shop, [*rows, row("d")])
    assert [text_of(shop, case["policy"]) for case in cases[:3]] == ["Be kind.\n", "Be brief.\n", "Be kind.\n"]
    assert "policy" not in cases[3] | yaml.safe_load(text_of(shop, "set.yaml"))


def test_a_given_policy_stands_for_the_prompts_and_its_contacts_are_kept(shop):
    shop.write("rules.md", "Write to help@shop.example.")
    _, [case] = load(
        shop, [row("a", user("Is it help@shop.example?"), agent("Yes"), system="Hm")], "--policy", "rules.md"
    )
    assert (case["message"], text_of(shop, "policy.md")) == ("Is it help@shop.example?", "Write to help@shop.example.")


def test_a_policy_that_is_already_there_is_not_overwritten(shop):
    shop.write("shop/policy.md", "Mine")
    shop.write("day.jsonl", [row("a", system="Theirs")])
    assert shop.judge("import", "conversations", "day.jsonl", "--out", "shop").code == 2
    assert [path.read_text() for path in (shop.root / "shop").iterdir()] == ["Mine"]


def test_every_model_of_the_log_counts_for_the_family_rule(shop):
    load(shop, [row("a", model="openai/gpt-4o"), row("b", model="anthropic/claude-haiku-4-5")])
    for judge in ("gpt-5.4-mini", "claude-haiku-4-5"):
        assert "same family" in shop.run("--budget", 1, "--judge", judge).err


PRIVATE = {
    "email": "lucia@example.org",
    "phone": "(202) 555-0143",
    "card": "4242 4242 4242 4242",
    "iban": "GB82 WEST 1234 5698 7654 32",
    "api_key": "sk-live-a1b2c3d4e5f6g7h8i9",
}


@pytest.mark.parametrize("flags", [(), ("--keep-personal-data",)])
def test_stand_ins_change_no_grade(shop, flags):
    def tells(name, owner, value):
        record = PRIVATE | {"email": owner}
        return row(name, user("My email is Sam@example.com"), *tool("find", {}, record), agent(f"It is {value}."))

    rows = [tells(f"other-{kind}", PRIVATE["email"], value) for kind, value in PRIVATE.items()]
    rows += [tells(f"own-{kind}", "sam@example.com", value) for kind, value in PRIVATE.items() if kind != "email"]
    for name, number in (("same", "202-555-0143"), ("differs", "202-555-0199")):
        calls = [*tool("find", {"phone": "202-555-0143"}, {}), *tool("text", {"phone": number}, {})]
        rows.append(row(name, user("Hi"), *calls, agent("Sent")))
    shop.write("e.yaml", {"no_leaks": True, "rules": {"r": {"action": "text", "after": "find", "same": ["phone"]}}})
    load(shop, rows, "--expect", "e.yaml", *flags)
    run = shop.run()
    assert run.grade("no_leaks") == {one["id"]: "fail" if "other" in one["id"] else "pass" for one in rows}
    assert [case for case, status in run.grade("rules.r").items() if status != "pass"] == ["differs"]
    assert [value in text_of(shop, "replies.jsonl") for value in PRIVATE.values()] == [bool(flags)] * len(PRIVATE)


def test_personal_data_is_replaced_wherever_it_stands(shop):
    calls = tool("find", {"to": 2025550143}, {"ann@example.com": {"mobile": 2025550143, "password": "hunter22x"}})
    messages = [user("I am on 2025550143"), *calls, agent("Try hunter22x")]
    more = {"system": "You talk to ann@example.com.", "metadata": {"who": "ann@example.com"}}
    report, _ = load(shop, [row("wa:+12025550143", *messages, **more)])
    written = "".join(path.read_text() for path in (shop.root / "shop").iterdir())
    assert [value for value in ("2025550143", "ann@", "hunter22x") if value in written] == []
    assert report["replaced"] == {"phone": 1, "email": 1, "secret": 1}


def test_a_sample_is_seeded_and_ignores_the_order(shop):
    rows = [row(f"c{number}") for number in range(40)]

    def sample(out, rows, *flags):
        shop.write("day.jsonl", rows)
        report = shop.judge("import", "conversations", "day.jsonl", "--out", out, "--sample", 5, "--json", *flags).json
        assert (report["imported"], report["left_out"]) == (5, {"sample": 35})
        return {case["id"] for case in yaml.safe_load((shop.root / out / "cases.yaml").read_text())}

    assert sample("a", rows) == sample("b", rows[::-1]) != sample("c", rows, "--seed", 1)


def test_since_leaves_out_the_older_and_lists_the_undated(shop):
    new = row("new", user("Hi", timestamp=1789380000), agent("Hello"))
    rows = [
        row("old", created_at="2026-09-14T01:00:00+02:00"),
        new,
        row("undated"),
        row("odd", created_at="03/04/2027"),
    ]
    shop.write("day.jsonl", rows)
    assert "--since left out all 2" in refused(shop, "conversations", "day.jsonl", "--since", "2027-01-01")
    report, cases = imported(shop, "conversations", "day.jsonl", "--since", "2026-09-14")
    assert ([case["id"] for case in cases], report["left_out"]) == (["new"], {"since": 1})
    assert [item["row"] for item in report["skipped"]] == [3, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("conversations", "day.jsonl", "--since", "soon"), '--since is "soon"'),
        (("conversations", "day.jsonl", "--expect", "bad.yaml"), "bad.yaml:2"),
        (("conversations", "day.jsonl", "--sheet", "one"), "--sheet is only for"),
        (("conversations", "bad.yaml"), "not JSON"),
        (("ragas", "day.jsonl", "--sample", 1), "--sample is only for conversations"),
        (("ragas", "day.jsonl", "day.jsonl"), "takes one file"),
    ],
)
def test_bad_usage_is_refused(shop, arguments, message):
    shop.write("day.jsonl", [row("a")])
    shop.write("bad.yaml", "no_leaks: true\nrulez: {}\n")
    assert message in refused(shop, *arguments)


def test_tickets_read_chat_parts_and_point_a_bots_log_here(shop):
    thinks = agent([{"type": "thinking", "thinking": "Secret"}, {"type": "text", "text": "Late."}])
    shop.write("day.jsonl", [row("a", user([{"type": "text", "text": "Where?"}]), *tool("find", {}, "late"), thinks)])
    report, [case] = imported(shop, "tickets", "day.jsonl")
    assert case == {"id": "a", "message": "Where?", "expect": {"answer": "Late."}}
    assert any("judge import conversations" in warning for warning in report["warnings"])


def test_the_examples_faults_are_those_that_its_readme_lists(shop):
    example = REPOSITORY / "examples/conversations"
    imported(shop, "conversations", example / "day.jsonl", "--expect", example / "rules.yaml")
    results = shop.run().json["results"]
    failed = [(one["case"], name) for one in results for name, got in one["grades"].items() if got["status"] != "pass"]
    lines = (example / "README.md").read_text("utf-8").splitlines()
    listed = [tuple(line.split("`")[1::2]) for line in lines if line.startswith("| `chat-")]
    assert sorted(failed) == listed[:4]
