import json

import pytest

from judge.core import secrets
from judge.core.errors import InputError
from judge.sets.golden_set import load_set

AGENT = "agent: {http: 'http://localhost:1/chat'}\n"
CASE = "- {id: a, message: Hi}\n"


@pytest.fixture
def load(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    monkeypatch.setattr(secrets, "_spellings", [])

    def load_files(files, settings="", folder="shop"):
        for name, content in {"set.yaml": AGENT + settings, **files}.items():
            shop.write(f"{folder}/{name}", content)
        return load_set(shop.root / folder)

    return load_files


@pytest.fixture
def problems(load):
    def refused(files, settings=""):
        with pytest.raises(InputError) as caught:
            load(files, settings)
        return [str(problem).replace("\\", "/").removeprefix("shop/") for problem in caught.value.problems]

    return refused


def test_defaults_are_overridden_but_forbidden_lists_add_up(load):
    defaults = "defaults:\n  expect: {max_words: 80, forbidden: [free], text: [hi]}\n  tags: {risk: low, via: chat}\n"
    own = "{max_words: 5, forbidden: [voucher, free], text: []}"
    cases = f"{CASE}- {{id: b, message: Hi, tags: {{risk: high}}, expect: {own}}}\n"
    cases += f"- {{id: c, message: Hi, expect: {own}}}\n"
    a, b, c = load({"cases.yaml": cases}, defaults).cases
    assert (a.expect.max_words, a.expect.forbidden, a.expect.text) == (80, ("free",), ("hi",))
    assert (b.expect.max_words, b.expect.forbidden, b.expect.text) == (5, ("free", "voucher"), ())
    assert (b.tags, c.tags["risk"], c.expect) == ({"risk": "high", "via": "chat"}, "low", b.expect)


def test_the_digest_follows_content_and_not_how_it_is_filed(load):
    as_yaml = "- {id: 007, message: Hi, tags: {n: 1}, expect: {text: [19.90], max_words: 5}}\n- {id: b, message: Yo}\n"
    first = '{"id": "007", "message": "Hi", "tags": {"n": 1}, "expect": {"max_words": 5, "text": 19.90}}'
    layouts = [
        {"cases.yaml": as_yaml, "knowledge/a.md": "é\nb\n"},
        {"cases.jsonl": '{"id": "b", "message": "Yo", "history": null}\r\n' + first, "knowledge/a.txt": "é\r\nb\r\n"},
        {
            "cases/z.json": first,
            "cases/y/x.yml": "id: b\nmessage: Yo\nnotes: x",
            "knowledge/a.md": "é\nb\n".encode("utf-16"),
        },
        {"cases.csv": "ID;Message;Text;Max Words;tag:n\nb;Yo;;;\n007;Hi;19.90;5;1\n", "knowledge/a.md": "é\nb\n"},
    ]
    changes = [{"knowledge/a.md": "other"}, {"cases.yaml": as_yaml.replace("19.90", "19.9")}]
    changes += [{"set.yaml": AGENT + "as_of: 2026-01-01"}, {"cases.yaml": as_yaml.replace("Yo", "Yo, holdout: true")}]
    sets = [*layouts, *(layouts[0] | change for change in changes)]
    digests = [load(files, folder=f"set{number}").digest for number, files in enumerate(sets)]
    assert len(set(digests[:4])) == 1
    assert len(set(digests)) == 5


def test_the_digest_ignores_the_order_of_keys_and_defaults_that_are_spelled_out(load):
    plain = "{text: [a, {any: [b, {word: c}]}], cards: {max: 2}, actions: [{name: go, arguments: {x: 1, y: 2}}]}"
    spelled = (
        "{actions: [{arguments: {y: 2, x: 1}, name: go}], forbidden: [], max_words: null, cards: {max: 2, min: 0},"
        " text: [a, {regex: null, any: [b, {word: c}]}]}"
    )
    expects = [plain, spelled, plain.replace("word: c", "word: d"), plain.replace("y: 2", "y: 3")]
    files = [{"cases.yaml": f"- {{id: a, message: Hi, expect: {expect}}}"} for expect in expects]
    digests = [load(one, folder=f"set{number}").digest for number, one in enumerate(files)]
    assert digests[0] == digests[1]
    assert len(set(digests)) == 3


def test_a_number_and_its_text_differ_in_arguments(load):
    case = "- {{id: {}, message: Hi, expect: {{actions: [{{name: f, arguments: {{n: {}}}}}]}}}}\n"
    cases = load({"cases.yaml": case.format("a", "1") + case.format("b", "'1'")}).cases
    assert [case.expect.actions[0].arguments["n"] for case in cases] == [1, "1"]


def test_every_problem_of_every_file_is_listed_in_order(problems):
    cases = "- id: a\n  message: Hi\n  message: Again\n  expect:\n    forbiden: [x]\n    text:\n      - {regex: '('}\n"
    lines = '{"id": "a", "message": "Hi"}\n\n{"id": \n{"id": "b", "id": "c"}\n'
    files = {"cases.yaml": cases, "cases/more.jsonl": lines, "cases/old.txt": "x", "cases/.x": "", "cases/~$a.xlsx": ""}
    found = problems(files, "retrieval_k: 0\n")
    places = ["set.yaml:2", "cases.yaml:3", "cases.yaml:5", "cases.yaml:7"]
    places += ["cases/more.jsonl:1", "cases/more.jsonl:3", "cases/more.jsonl:4", "cases/old.txt"]
    assert [problem.partition(": ")[0] for problem in found] == places
    assert found[2] == 'cases.yaml:5: unknown key "forbiden" in expect. Did you mean "forbidden"?'
    assert 'duplicate id "a", first used at shop/cases.yaml:1' in found[4]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("forbidden: [x]", 'It belongs under "expect"'),
        ("expect: {tags: {a: b}}", "one level up"),
        ("expect: {contains: x}", 'Did you mean "text"?'),
        ("expect: {text: [{wrod: x}]}", 'Did you mean "word"?'),
        ("expect: {cards: {mni: 1}}", 'in expect.cards. Did you mean "min"?'),
        ("expect: {max_words: many}", 'expect.max_words must be a whole number, not "many".'),
        ("expect: {max_words: -1}", "must be at least 0, not -1."),
        ("expect: {text: ['']}", "expect.text item 1 must not be empty."),
        ("expect: {handoff: [a]}", "expect.handoff must be"),
        ("history: [{role: usr, content: Hi}]", 'message 1 has the unknown role "usr"'),
        ("history: [{role: user}]", "message 1 has no content"),
        ("expires: 03/04/2026", "must be a date such as"),
        ("expect: {evidence: [returns.md]}", 'not in knowledge/. Did you mean "returns"?'),
        ("pins: {retruns: abc}", 'Did you mean "returns"?'),
        ("expect: {text: [Free shipping], forbidden: [{word: free}]}", "no reply can pass"),
        ("expect: {actions: [f], forbidden_actions: [f]}", "both required and forbidden"),
        ("expect: {actions: [f], allowed_actions: []}", "Add it to allowed_actions"),
        ("expect: {card_schema: {type: thing}}", "not a valid JSON Schema"),
        ("expect: {language: klingon}", "not a language"),
        ("tools: {f: {parameters: {required: 3}}}", "not a valid JSON Schema"),
        ("faults: {f: outage}", 'unknown tool "f"'),
        ("customer: {goal: A refund}", "needs a model"),
        ("expect: {python: 'gone.py:f'}", 'no file "gone.py"'),
    ],
)
def test_one_mistake_gets_one_message_at_its_line(problems, line, words):
    [problem] = problems({"cases.yaml": f"- id: a\n  message: Hi\n  {line}\n", "knowledge/returns.md": "30 days"})
    assert problem.startswith("cases.yaml:3: ")
    assert words in problem


@pytest.mark.parametrize(
    "expect",
    [
        "{text: [30 days], forbidden: [0 days]}",
        "{text: [{any: [free, included]}], forbidden: [free]}",
        "{text: [refundable], forbidden: [{regex: '(?<!not )refundable'}]}",
        "{actions: [f], forbidden_actions: [{name: f, arguments: {n: 1}}]}",
        "{evidence: [unchecked without a knowledge folder]}",
    ],
)
def test_expectations_that_a_reply_could_meet_are_accepted(load, expect):
    assert len(load({"cases.yaml": f"- {{id: a, message: Hi, expect: {expect}}}"}).cases) == 1


def test_a_clash_with_the_defaults_says_so_for_each_case(problems):
    cases = [{"id": name, "message": "Hi", "expect": {"text": "free"}} for name in "ab"]
    found = problems({"cases.jsonl": cases}, "defaults: {expect: {forbidden: free}}")
    assert ["defaults in set.yaml" in problem for problem in found] == [True, True]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"cases.yaml": "# none yet\n"}, "the set has no cases"),
        ({"set.yaml": ""}, 'set.yaml:1: the set needs an "agent"'),
        ({"set.yaml": "agent:\n  python: agent.py:answer"}, 'set.yaml:2: there is no file "agent.py"'),
        ({"set.yaml": AGENT + "gate:\n  tags:\n    high: {}"}, "set.yaml:4: write the gate's tag"),
        ({"set.yaml": AGENT + "gate: {min_pass_rate: 90}"}, "0.9 for 90%"),
        ({"set.yaml": AGENT + "columns: {Q: mesage}"}, 'Did you mean "message"?'),
        ({"knowledge/a.md": "x", "knowledge/a.txt": "y"}, 'both have the id "a"'),
        ({"knowledge/a.pdf": b"%PDF-1.4"}, "not a text file"),
        ({"cases/a.jsonl": '{"id": "b", "message": "x", "context": ' + '{"a":' * 70 + "1" + "}" * 71}, "nested more"),
        ({"cases/a.jsonl": '{"id": "b", "message": "\\ud83d"}'}, "half of a Unicode character"),
        ({"cases/a.jsonl": '{"id": "b", "message": "x", "context": {"\\ud83d": 1}}'}, "half of a Unicode character"),
    ],
)
def test_a_faulty_folder_gets_one_message(problems, files, words):
    [problem] = problems({"cases.yaml": CASE, **files})
    assert words in problem


def test_a_set_that_is_wrong_throughout_stops_early(problems):
    found = problems({"cases.jsonl": [{"id": f"c{n}", "message": "Hi", "x": 1} for n in range(1500)]})
    assert len(found) == 1001
    assert found[-1].startswith("Stopped at")


def test_the_agents_files_may_be_missing_when_it_is_not_needed(shop):
    shop.golden_set([{"id": "a", "message": "Hi"}])
    assert load_set(shop.root / "shop/set.yaml", needs_agent=False).name == "shop"


def test_variables_are_expanded_only_where_services_are_named(load, monkeypatch):
    monkeypatch.setenv("T", "7")
    agent = "name: ${T}\nagent:\n  http: http://localhost:${T}/$${T}\n  timeout: ${T}\n"
    loaded = load({"set.yaml": agent, "cases.yaml": "id: a\nmessage: ${T}"})
    assert (loaded.settings.agent.timeout, loaded.settings.agent.http) == (7, "http://localhost:7/${T}")
    assert loaded.name == loaded.cases[0].message == loaded.written["agent"]["timeout"] == "${T}"


def test_missing_variables_wait_for_a_run_that_needs_them(load, monkeypatch):
    monkeypatch.setenv("BLANK_KEY", "")
    loaded = load({"cases.yaml": CASE}, "judge:\n  timeout: ${NOT_SET}\n  api_key: ${BLANK_KEY}\n")
    assert {section: [p.place.line for p in found] for section, found in loaded.unset.items()} == {"judge": [3, 4]}
    assert loaded.written["judge"] == {"timeout": "${NOT_SET}", "api_key": "${BLANK_KEY}"}


@pytest.mark.parametrize("value", ["${VALUE}", "made-up-4471"])
@pytest.mark.parametrize(
    "agent",
    [
        {"http": "http://localhost", "headers": {"Authorization": "Bearer %"}},
        {"http": "http://localhost", "headers": {"X-Signature": "%"}},
        {"http": "http://localhost", "body": {"auth": {"token": "%"}}},
        {"http": "http://me:%@localhost"},
        {"http": "http://localhost/?v=1&access_token=%&q={{message}}"},
        {"llm": "openai/x", "api_key": "%"},
        {"command": "bot --token=%"},
        {"command": ["bot", "--api-key", "%"]},
    ],
)
def test_credentials_are_used_but_never_written_or_shown(load, monkeypatch, agent, value):
    monkeypatch.setenv("VALUE", "made-up-4471")
    loaded = load({"set.yaml": json.dumps({"agent": agent}).replace("%", value), "cases.yaml": CASE})
    assert "made-up-4471" in json.dumps(loaded.settings.to_json())
    assert "made-up-4471" not in json.dumps(loaded.written)
    assert secrets.redact("made-up-4471") == secrets.REDACTED


def test_a_short_literal_credential_is_not_written_and_plain_headers_are(load):
    agent = {"http": "http://localhost", "headers": {"X-API-Key": "abc", "Accept": "application/json"}}
    written = load({"set.yaml": {"agent": agent}, "cases.yaml": CASE}).written
    assert written["agent"]["headers"] == {"X-API-Key": secrets.REDACTED, "Accept": "application/json"}


def test_a_table_gives_the_same_case_as_yaml(load):
    table = (
        "Ticket,Question,forbidden,cards,handoff,actions,holdout,expires,Tag:Intent,context:orderId,Comment,Owner\n"
        '007,Hi,"a, b\n{word: free}\n{{name}}",1-3,billing,"[{""name"": ""f""}]",Yes,03/04/2026,returns,0012,Old,Sam\n'
    )
    columns = "columns: {ticket: id, Question: message, Owner: ignore, expires: 'expires:dmy'}"
    case = {"id": "007", "message": "Hi", "holdout": True, "expires": "2026-04-03", "notes": "Old"}
    case |= {"tags": {"intent": "returns"}, "context": {"orderId": "0012"}}
    case["expect"] = {"forbidden": ["a, b", {"word": "free"}, "{{name}}"], "cards": {"min": 1, "max": 3}}
    case["expect"] |= {"handoff": "billing", "actions": ["f"]}
    assert load({"cases.csv": table}, columns).cases == load({"cases.yaml": [case]}, folder="other").cases


def test_a_table_names_the_setting_for_each_doubt(problems):
    found = problems({"cases.csv": "id,message,Must Say,max_words,expires\na,Hi,x,few,\nb,Hi,,,03/04/2026\n"})
    assert [problem.partition(": ")[0] for problem in found] == ["cases.csv:1", "cases.csv:2", "cases.csv:3"]
    assert "columns: {Must Say: ignore}" in found[0]
    assert 'columns: {expires: "expires:STYLE"}' in found[2]
