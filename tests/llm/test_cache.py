import json
import os
import pickle
import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml

from tests.support.provider import MODEL, Say, verdict

DIRECT = {"client": "direct"}


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_repeated_run_makes_no_call_and_imports_no_litellm(shop, provider):
    shop.judged_set(provider, 3)
    shop.run("--budget", 1)
    shop.env |= {"PYTHONPROFILEIMPORTTIME": "1", "OPENAI_API_KEY": "another-made-up-key-3"}
    again = shop.spawn("run", "shop", "--budget", 1, "--json")
    assert (again.code, len(provider.seen), again.json["spend"]["cached"]) == (0, 3, 3)
    assert "judge.llm.cache" in again.err and "| litellm\n" not in again.err


def test_an_anchor_edit_rejudges_its_dimension_alone(shop, provider):
    shop.judged_set(provider, 3, dimensions=("kind", "clear"), judge=DIRECT)
    shop.run("--budget", 1)
    edit(shop.root / "rubric.yaml", "Sample 1 that is a clear fail", "A sharper example")
    shop.run("--budget", 1)
    assert ["A sharper example" in prompt for prompt in provider.prompts[6:]] == [True] * 3


def test_what_cannot_change_a_verdict_is_not_in_the_key(shop, provider):
    shop.judged_set(provider, 2, judge=DIRECT)
    shop.run("--budget", 1)
    shop.judged_set(provider, 2, judge={"timeout": 9, **DIRECT}, name="renamed", version=8)
    rubric = yaml.safe_load((shop.root / "rubric.yaml").read_text()) | {"version": 2}
    rubric["dimensions"]["kind"]["anchors"][0] |= {"id": "x", "source": "a ticket"}
    shop.write("rubric.yaml", rubric)
    for name in ("cases", "replies"):
        edit(shop.root / f"shop/{name}.jsonl", '"c0"', '"first"')
    (shop.root / "shop").rename(shop.root / "moved")
    assert (shop.judge("run", "moved", "--budget", 1).code, len(provider.seen)) == (0, 2)


@pytest.mark.parametrize("change", [{"judge": {"temperature": 1, **DIRECT}}, {"as_of": "2026-01-01", "judge": DIRECT}])
def test_what_can_change_a_verdict_is_in_the_key(shop, provider, change):
    for settings in ({"judge": DIRECT}, change):
        shop.judged_set(provider, 1, **settings)
        shop.run("--budget", 1)
    assert len(provider.seen) == 2


def test_identical_prompts_share_one_call(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.write("shop/cases.jsonl", [{"id": f"c{n}", "message": "Hi"} for n in range(30)])
    shop.write("shop/replies.jsonl", [{"case": f"c{n}", "text": "Hello."} for n in range(30)])
    provider.answer = lambda seen: Say(delay=0.1)
    assert (shop.run("--budget", 1).code, len(provider.seen)) == (0, 1)


def test_a_corrupt_cache_is_set_aside_with_a_warning(shop, provider):
    shop.judged_set(provider, 2, judge=DIRECT)
    shop.write(".judge/cache/cache.db", "this is no database" * 100)
    outcome = shop.run("--budget", 1)
    assert outcome.code == 0 and "set aside" in outcome.err
    assert len(list(shop.root.glob(".judge/cache.corrupt-*"))) == 1
    assert shop.run("--budget", 1).json["spend"]["cached"] == 2


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    ("mode", "value"), [(4, pickle.dumps(MakesAFolder())), (1, '{"answer": {"verdict": "great"}}'), (1, "{")]
)
def test_an_entry_that_is_no_verdict_is_a_miss_and_is_never_unpickled(shop, provider, mode, value):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.run("--budget", 1)
    with closing(sqlite3.connect(shop.root / ".judge/cache/cache.db")) as database, database:
        database.execute("UPDATE Cache SET mode = ?, value = ?", (mode, value))
    assert (shop.run("--budget", 1).code, len(provider.seen)) == (0, 2)
    assert not (shop.root / "unpickled").exists()


def test_the_cache_never_evicts(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.run("--budget", 1)
    with closing(sqlite3.connect(shop.root / ".judge/cache/cache.db")) as database, database:
        database.execute("UPDATE Settings SET value = 1 WHERE key = 'size_limit'")
        database.execute("UPDATE Settings SET value = 'least-recently-stored' WHERE key = 'eviction_policy'")
    shop.judged_set(provider, 20, judge=DIRECT)
    shop.run("--budget", 1)
    assert shop.judge("cache", "stats", "--json").json["by_model"] == {MODEL: 20}


def test_clear_forgets_verdicts_but_not_spending(shop, provider):
    shop.judged_set(provider, 2, judge=DIRECT)
    shop.run("--budget", 1)
    assert shop.judge("cache", "clear", "--model", "other").code == 2
    assert shop.judge("cache", "clear", "--json").json["removed"] == 2
    assert shop.judge("cache", "stats", "--json").json["entries"] == 0
    assert shop.judge("spend", "--json").json["total"]["calls"] == 2


def on_another_machine(shop):
    shutil.rmtree(shop.root / ".judge")
    shop.env = {}


def test_exported_verdicts_repeat_a_run_that_auto_judged_with_no_key(shop, provider):
    shop.write("shop/agent.py", "import uuid\ndef answer(request): return f'Your reference is {uuid.uuid4()}.'")
    judge = {"model": "auto", "family": None, "api_base": "${GATEWAY}", **DIRECT}
    shop.judged_set(provider, 4, judge=judge, agent={"python": "agent.py:answer", "family": "anthropic"})
    shop.env["GATEWAY"] = provider.url
    provider.answer = lambda seen: Say(verdict("fail" if seen.number % 3 else "pass", f"Reason {seen.number}."))
    first = shop.run("--budget", 1, "--votes", 3)
    shop.judge("cache", "clear")
    assert shop.judge("cache", "export", "shop", "--replies", "saved.jsonl").code == 0

    on_another_machine(shop)
    again = shop.run("--budget", 0, "--votes", 3, "--replies", "saved.jsonl")
    assert (again.json["results"], len(provider.seen)) == (first.json["results"], 12)
    assert again.json["judge"]["model"] == "gpt-5.4-mini"


def test_the_export_is_sorted_and_the_same_every_time(shop, provider):
    shop.judged_set(provider, 5, judge=DIRECT)
    texts = []
    for seed in (1, 2):
        shop.run("--budget", 1, "--seed", seed)
        shop.judge("cache", "export", "shop")
        texts.append((shop.root / "shop/verdicts.jsonl").read_text())
    assert texts[0] == texts[1]
    assert [json.loads(line).get("case") for line in texts[0].splitlines()] == [None, "c0", "c1", "c2", "c3", "c4"]


@pytest.mark.parametrize(
    ("file", "old", "new", "why"),
    [
        ("shop/replies.jsonl", "Answer 0", "Other words", "the reply, its evidence or the case changed"),
        ("rubric.yaml", "Is it kind", "Is it warm", "the rubric's dimension changed"),
        ("shop/set.yaml", "max_tokens: 300", "max_tokens: 400", "the judge or its settings changed"),
    ],
)
def test_a_miss_at_budget_0_says_why(shop, provider, file, old, new, why):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.run("--budget", 1)
    shop.judge("cache", "export", "shop")
    on_another_machine(shop)
    edit(shop.root / file, old, new)
    outcome = shop.run("--budget", 0)
    assert (outcome.code, outcome.grade("kind"), len(provider.seen)) == (3, {"c0": "skipped"}, 1)
    assert why in outcome.grade("kind", "reason")["c0"]


def test_a_merge_conflict_in_the_export_is_named_with_its_line(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.run("--budget", 1)
    shop.judge("cache", "export", "shop")
    edit(shop.root / "shop/verdicts.jsonl", '{"case"', '<<<<<<< HEAD\n{"case"')
    outcome = shop.run("--budget", 0)
    assert outcome.code == 2 and "verdicts.jsonl:2:" in outcome.err


def test_a_cache_of_a_newer_format_is_refused_before_the_run_starts(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.write(".judge/cache/format", "2\n")
    outcome = shop.run("--budget", 1)
    assert outcome.code == 2 and "newer judge" in outcome.err
    assert shop.judge("runs", "--json").json["runs"] == []


def test_a_stub_named_by_the_environment_leaves_no_verdict_for_the_real_model(shop, provider):
    shop.judged_set(provider, 1, judge={"api_base": None, **DIRECT})
    for path, calls in (("/stub", 1), ("/real", 2), ("/stub", 2)):
        shop.env["OPENAI_BASE_URL"] = provider.url + path
        assert (shop.run("--budget", 1).code, len(provider.seen)) == (0, calls)
    shop.judge("cache", "export", "shop")
    on_another_machine(shop)
    assert shop.run("--budget", 0).code == 0


def test_the_command_that_export_prints_gives_the_same_majority(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    provider.answer = lambda seen: Say(verdict("fail" if seen.number else "pass"))
    shop.run("--budget", 1, "--votes", 3)
    command = shop.judge("cache", "export", "shop").out.rpartition(": judge ")[2].split()
    assert shop.judge(*command).code == 1
    assert "--votes 3" in shop.run("--budget", 0).err


def test_another_sets_run_is_not_exported(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.run("--budget", 1)
    shutil.copytree(shop.root / "shop", shop.root / "other")
    assert shop.judge("cache", "export", "other", "--run", "latest").code == 2
