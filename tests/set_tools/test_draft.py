import io
import json

import pytest
import yaml

from judge.render.console import console
from judge.set_tools.draft_review import review_drafts
from judge.set_tools.drafting import load_for_drafts
from tests.support.provider import MODEL, Say

RULE = "Unused items can be returned within 30 days."
RETURNS = f"# Returns\n\n## How long do I have to return an item?\n\n{RULE}\n\n"
RETURNS += "## Labels\n\nA label costs $6. It lasts 2 weeks.\n"


@pytest.fixture
def articles(shop):
    shop.golden_set(replies=[])
    shop.write("shop/knowledge/returns.md", RETURNS)
    shop.write("shop/knowledge/shipping.md", "# Shipping\n\nStandard shipping costs $4.95.\n")
    return shop


def draft(shop, *args):
    return shop.judge("draft", "shop", "--json", *args)


def file(shop):
    return shop.root / "shop/cases/drafts.yaml"


def drafts(shop):
    return yaml.safe_load(file(shop).read_text("utf-8")) or []


def test_a_set_with_no_cases_gets_pinned_and_quoted_drafts_from_questions_headings_and_figures(articles):
    assert "judge draft shop" in articles.judge("validate", "shop").err
    assert draft(articles).json["drafted"] == 4
    cases = drafts(articles)
    assert [(case["message"], case["expect"]["text"]) for case in cases] == [
        ("How long do I have to return an item?", ["30 days"]),
        ("Can you tell me about Shipping?", ["$4.95"]),
        ("Can you tell me about Labels (Returns)?", ["$6"]),
        ('Labels (Returns): "It lasts ___ weeks." What is the missing figure?', ["2 weeks"]),
    ]
    assert all(case["draft"] and case["pins"].keys() == case["quotes"].keys() for case in cases)
    assert "stale" not in articles.judge("validate", "shop").err
    articles.write("shop/knowledge/shipping.md", "# Shipping\n\nStandard shipping costs $5.95.\n")
    assert articles.judge("validate", "shop").err.count("is stale") == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", f"---\ntitle: x\n---\n## How long do I have?\n\n{RULE}".replace("\n", "\r\n").encode("utf-16")),
        ("a.md", "**Q: How long do I have?**\n\nA: Unused items can be [returned](/r) within\n**30 days**.\n"),
        ("a.txt", f"How long do I have? {RULE}\nWas this helpful?\nTell us what you think.\n"),
        ("a.html", f"<nav>Why us? We are good.</nav>\n    <h2>How long do I have?</h2>\n\n    <p>{RULE}</p>"),
    ],
)
def test_markup_makes_no_difference(shop, name, content):
    shop.golden_set(replies=[])
    shop.write(f"shop/knowledge/{name}", content)
    draft(shop)
    assert [(case["message"], case["quotes"]) for case in drafts(shop)] == [("How long do I have?", {"a": [RULE]})]


def test_uncovered_documents_come_first(articles):
    articles.golden_set([{"id": "a", "message": "Returns?", "expect": {"evidence": ["returns"]}}])
    found = draft(articles, "--count", 1, "--no-evidence").json
    assert found["more"] and [(list(c["pins"]), "evidence" in c["expect"]) for c in drafts(articles)] == [
        (["shipping"], False)
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_drafting_again_keeps_every_edit_and_brings_back_nothing_deleted(articles, newline):
    draft(articles, "--count", 2)
    header, first, _ = file(articles).read_text("utf-8").split("\n- ")
    edited = "\n- " + first.replace("How long do I have", "how long").replace("draft: true", "# mine").rstrip()
    file(articles).write_bytes((header + edited).replace("\n", newline).encode())
    assert [draft(articles).json["drafted"] for _ in range(2)] == [2, 0]
    assert edited.replace("\n", newline).encode() in file(articles).read_bytes()
    assert [list(case["pins"]) for case in drafts(articles)] == [["returns"]] * 3


def test_a_file_that_cannot_be_added_to_is_left_alone(articles):
    articles.write("shop/cases/drafts.yaml", '[{"id": "a", "message": "Hi"}]')
    refused = draft(articles)
    assert refused.code == 2 and "drafts.yaml" in refused.err and len(drafts(articles)) == 1


def review(shop, monkeypatch, keys):
    monkeypatch.chdir(shop.root)
    monkeypatch.setattr("sys.stdin", io.StringIO(keys))
    return review_drafts(load_for_drafts(shop.root / "shop"), console(), input)


def test_a_review_changes_only_what_was_decided(articles, monkeypatch, capsys):
    articles.write("shop/knowledge/returns.md", RETURNS.replace("Unused", "Ünused 🥾"))
    draft(articles)
    file(articles).write_text(file(articles).read_text("utf-8").replace("\n- ", "\n# next\n- "), "utf-8")
    first, second, *rest = drafts(articles)
    done = review(articles, monkeypatch, "what\na\nr\ns\n")
    assert (done.accepted, done.deleted, done.left) == ([first["id"]], [second["id"]], 2)
    assert drafts(articles) == [{key: value for key, value in first.items() if key != "draft"}, *rest]
    assert file(articles).read_text("utf-8").count("# next") == 4 and "$4.95" in capsys.readouterr().out


def test_a_review_takes_drafts_written_by_hand_and_says_which_it_cannot_edit(articles, monkeypatch, capsys):
    articles.write("shop/cases.jsonl", [{"id": "a", "message": "A?", "draft": True}])
    path = articles.write("shop/cases/own.yaml", "cases:\n  - {id: b, message: B, draft: yes}  # mine\n")
    assert review(articles, monkeypatch, "a\na\n").accepted == ["b"] and "by hand" in capsys.readouterr().out
    assert path.read_text() == "cases:\n  - {id: b, message: B, draft: false}  # mine\n"


def written(seen, **changes):
    brief = json.loads(seen.prompt[seen.prompt.rindex("\n{") :])
    opening = {"en": "Hello, how long do I have to send this back", "de": "Hallo, wie lange kann ich das zurückgeben"}
    message = f"{opening[brief['customer_language']]}, {'x' * (seen.number + 1)}?"
    case = {
        "messages": ["I bought boots.", message] if "two or three" in brief["task"] else [message],
        "facts": [{"statement": "You have 30 days.", "quote": RULE}],
        "must_say": ["30 days", "You have"],
        "must_not_say": ["60 days", "days"],
        "tool": "find_order",
    }
    return Say(f"```json\n{json.dumps(case | changes)}\n```")


@pytest.fixture
def writer(shop, provider):
    judge = {"model": MODEL, "api_base": provider.url, "client": "direct"}
    shop.golden_set(replies=[], judge=judge, tools={"find_order": {}})
    shop.write("shop/knowledge/returns.md", RETURNS)
    provider.answer = written
    return shop


def test_a_model_writes_every_hard_kind_and_is_paid_once(writer, provider):
    found = draft(writer, "--budget", 1).json
    cases = {case["tags"]["kind"]: case for case in drafts(writer)}
    assert (found["drafted"], found["rejected"], len(cases)) == (8, 0, 8)
    assert found["spend"]["judge_usd"] == pytest.approx(float(provider.bill))
    wanted = {"answer": "You have 30 days.", "text": ["30 days"], "forbidden": ["60 days"], "language": "en"}
    assert cases["answerable"]["expect"] == wanted | {"evidence": ["returns"]}
    assert cases["card_bait"]["expect"]["cards"] == 0 and cases["outage"]["faults"] == {"find_order": "outage"}
    assert "answer" not in cases["unknown"]["expect"] and len(cases["multi_step"]["turns"]) == 2
    assert all(case["tags"]["written_by"] == "model" and MODEL in case["notes"] for case in cases.values())
    assert writer.judge("validate", "shop").code == 0 and draft(writer, "--budget", 1).json["drafted"] == 0
    file(writer).unlink()
    assert (draft(writer, "--budget", 0).json["drafted"], len(provider.seen)) == (8, 8)


def test_a_model_writes_in_the_languages_of_the_set(writer):
    writer.write("shop/cases.jsonl", [{"id": "a", "message": "Hallo", "expect": {"language": "de"}}])
    draft(writer, "--budget", 1)
    assert {case["tags"]["language"] for case in drafts(writer)} == {"en", "de"}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"facts": [{"statement": "You have 60 days.", "quote": RULE.replace("30", "60")}]}, "not in the document"),
        ({"facts": [{"statement": "You have 60 days.", "quote": RULE}]}, "the number 60"),
        ({"facts": [{"statement": "It is free.", "quote": "can"}]}, "proves nothing"),
        ({"facts": []}, "no quotation"),
        ({"messages": []}, "no such case"),
        ({"messages": ["¿Cuántos días tengo para devolver un artículo?"]}, "is in es"),
    ],
)
def test_an_unproven_case_is_rejected(writer, provider, changes, reason):
    provider.answer = lambda seen: written(seen, **changes)
    found = draft(writer, "--budget", 1, "--count", 1).json
    assert (found["drafted"], found["rejected"], drafts(writer)) == (0, 1, [])
    assert reason in found["rejections"][0]["reason"]


def test_a_spent_budget_keeps_what_was_written_and_the_next_run_goes_on(writer, provider):
    stopped = draft(writer, "--budget", "0.02")
    assert stopped.code == 3 and 0 < stopped.json["drafted"] < 8 and provider.bill <= 0.02
    assert draft(writer, "--budget", 1).code == 0 and len(drafts(writer)) == len(provider.seen) == 8


def test_an_unreadable_answer_is_incomplete_and_not_a_rejection(writer, provider):
    provider.answer = lambda seen: Say("Sure!")
    found = draft(writer, "--budget", 1, "--count", 1)
    assert (found.code, found.json["drafted"], found.json["rejected"]) == (3, 0, 0)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--budget", 1, "--model", "embedded"], "can't write"),
        (["--language", "de"], "--budget"),
        (["--budget", 1, "--language", "klingon"], "klingon"),
        (["--count", 0], "at least 1"),
        (["--review", "--count", 3], "--review"),
    ],
)
def test_bad_flags_are_refused(articles, flags, said):
    refused = draft(articles, *flags)
    assert refused.code == 2 and said in refused.err and not file(articles).exists()


@pytest.fixture
def with_drafts(shop):
    tags, wanted = {"topic": "returns"}, {"text": ["30 days"], "severe": ["text"]}
    cases = [{"id": "kept", "message": "How long?", "tags": tags, "expect": wanted}]
    draft = {"draft": True, "tags": tags | {"new": "yes"}, "expect": wanted}
    cases += [{"id": name, "message": f"{name}?", **draft} for name in ("wrong", "unanswered")]
    replies = [{"case": "kept", "text": RULE}, {"case": "wrong", "text": "Never."}]
    shop.golden_set(cases, replies, gate={"tags": {"topic=returns": {"min_check_rate": 1}}, "grades": {"text": 1}})
    return cases


def test_a_draft_is_graded_and_shown_but_outside_every_gate_and_rate(shop, with_drafts):
    run = shop.run("--junit", "j.xml", "--html", "r.html", "--markdown", "r.md", "--by", "topic")
    assert (run.code, run.json["severe"], run.grade("text")["wrong"]) == (0, [], "fail")
    assert (run.json["cases"]["total"], run.json["metrics"]["pass_rate"]["value"]) == (1, 1)
    assert list(run.json["tags"]) == ["topic"] and run.json["tags"]["topic"]["returns"]["cases"] == 1
    assert run.json["drafts"] == {"total": 2, "passed": 0, "failed": 1, "incomplete": 1}
    assert 'failures="0" errors="0"' in (shop.root / "j.xml").read_text()
    shown = [shop.judge("run", "shop").out, *((shop.root / name).read_text("utf-8") for name in ("r.html", "r.md"))]
    assert all("0 of 2 drafts passed" in text for text in shown) and "text (in a draft)" in shown[0]
    assert shop.run("--case", "wrong").code == 3


def test_a_draft_is_in_no_comparison_or_baseline_and_gates_once_accepted(shop, with_drafts):
    shop.write("good.jsonl", [{"case": case["id"], "text": RULE} for case in with_drafts])
    shop.run("--replies", "good.jsonl")
    shop.run()
    assert shop.judge("compare", "latest~1", "latest", "--json").json["regressed"] == []
    assert shop.judge("baseline", "latest").code == 0
    shop.golden_set([with_drafts[0], with_drafts[1] | {"draft": False}])
    run = shop.run("--baseline", "shop/baseline.json")
    assert (run.code, list(run.json["baseline"]["new_failures"])) == (1, ["wrong"])


def test_rejecting_every_draft_leaves_a_file_that_takes_more(articles, monkeypatch):
    draft(articles, "--count", 2)
    assert len(review(articles, monkeypatch, "r\nr\n").deleted) == 2
    assert (draft(articles).json["drafted"], len(drafts(articles))) == (2, 2)
