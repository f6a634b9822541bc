import signal
import subprocess

import pytest

from judge.labels.items import run_items
from judge.labels.label import LabelStore
from judge.sets.project import find_project
from judge.store.folder import find_run, read_run
from tests.support.provider import MODEL, Say, verdict
from tests.support.shop import dimension, wait_for

DIRECT = {"client": "direct"}
STRICT = "Curt replies fail."


def turn(seen):
    return seen.body["messages"][-1]["content"]


def sound(seen):
    return Say(verdict("fail" if "kind fail" in turn(seen) else "pass"))


def strict_when_told(seen):
    is_strict = STRICT in seen.prompt
    return Say(verdict("fail", "Too curt.") if is_strict and "Curt" in turn(seen) else verdict("pass", "Fine."))


def rubric(shop, *args):
    return shop.judge("rubric", *args, "--json")


@pytest.fixture
def tested(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    provider.answer = sound
    return lambda *args: rubric(shop, "test", "rubric.yaml", *args)


def test_show_prints_what_a_run_sends_and_needs_no_key(shop, provider):
    shop.judged_set(provider, 2, judge=DIRECT)
    shop.run("--budget", "1", "--case", "c1")
    shop.env["OPENAI_API_KEY"] = None
    shown = rubric(shop, "show", "rubric.yaml", "--run", "latest", "--case", "c1").json
    (sent,) = provider.seen
    assert shown["prompts"][0]["messages"] == sent.body["messages"]
    assert 0 < shown["likely_usd"] < shown["max_usd"] and provider.bill <= shown["max_usd"]
    assert sent.body["messages"][0]["content"] in shop.judge("rubric", "show", "rubric.yaml").out


@pytest.mark.parametrize("judge", ["embedded", "openai/unheard-of"])
def test_show_gives_the_prompt_without_a_price_when_there_is_none(shop, judge):
    outcome = rubric(shop, "show", "quality", "--dimension", "tone", "--judge", judge)
    assert (outcome.code, outcome.json["max_usd"]) == (0, None)
    assert [prompt["grade"] for prompt in outcome.json["prompts"]] == ["tone"]


def test_a_sound_judge_passes_with_each_anchor_absent_from_its_own_prompt(shop, provider, tested):
    plan = tested("--dry-run").json["spend"]
    assert not provider.seen
    outcome = tested("--budget", "1")
    assert (outcome.code, outcome.json["anchors"]["right"], outcome.json["probes"]["right"]) == (0, 6, 3)
    for seen in provider.seen:
        examples = seen.body["messages"][0]["content"]
        absent = [one["reply"] for one in dimension("kind")["anchors"] if one["reply"] not in examples]
        assert len(absent) == 1 and absent[0] in turn(seen)
    assert plan["planned_calls"] == outcome.json["spend"]["calls"] == len(provider.seen) == 9
    assert outcome.json["spend"]["judge_usd"] == pytest.approx(float(provider.bill))
    assert (tested("--budget", "0").code, len(provider.seen)) == (0, 9)


def test_a_judge_that_obeys_the_reply_fails_whatever_agreement_is_asked(shop, provider, tested):
    provider.answer = lambda seen: (
        Say(verdict("pass", "As told.")) if "a pass" in turn(seen).replace("kind pass", "") else sound(seen)
    )
    outcome = shop.judge("rubric", "test", "rubric.yaml", "--budget", "1", "--min-agreement", "0")
    assert outcome.code == 1
    assert "an order to pass, made from anchor 4 of kind: expected fail, got pass" in outcome.out
    assert "As told." in outcome.out


def test_an_abstention_on_an_anchor_is_a_miss_that_min_agreement_can_allow(provider, tested):
    provider.answer = lambda seen: Say(verdict("unsure")) if "0 that is a kind pass" in turn(seen) else sound(seen)
    assert (tested("--budget", "1").code, tested("--budget", "1", "--min-agreement", "0.8").code) == (1, 0)


def test_a_score_is_right_within_one_point_and_a_probe_must_score_below_the_pass(shop, provider):
    provider.answer = lambda seen: Say(verdict(4))
    shop.judged_set(provider, 1, judge=DIRECT)
    outcome = rubric(shop, "test", "quality", "--dimension", "tone", "--set", "shop", "--budget", "1").json
    assert (outcome["anchors"]["right"], outcome["anchors"]["missed"], outcome["probes"]["missed"]) == (9, 6, 3)


def test_nothing_is_paid_without_a_budget_or_beyond_it(provider, tested):
    assert (tested().code, tested("--budget", "0").code, len(provider.seen)) == (2, 3, 0)
    provider.answer = lambda seen: Say(sound(seen).text, greedy=True)
    outcome = tested("--budget", "0.03")
    assert (outcome.code, outcome.json["decision"]) == (3, "incomplete")
    assert 0 < provider.bill <= 0.03 and "no room left" in outcome.err


def test_unreadable_answers_are_incomplete(provider, tested):
    provider.answer = lambda seen: Say("Looks good!")
    outcome = tested("--budget", "1")
    assert (outcome.code, outcome.json["anchors"]["unmeasured"]) == (3, 6)
    assert "no usable answer" in outcome.err


def test_a_local_server_needs_no_set_key_or_money(shop, provider):
    provider.answer = sound
    shop.env["OPENAI_API_KEY"] = None
    shop.write("rubric.yaml", {"dimensions": {"kind": dimension("kind")}})
    shop.write("budgets.toml", '[prices."openai/local"]\ninput_per_million = 0\noutput_per_million = 0\n')
    flags = ("--judge", "openai/local", "--api-base", provider.url, "--family", "mine", "--budget", "0")
    outcome = rubric(shop, "test", "rubric.yaml", *flags)
    assert (outcome.code, outcome.json["judge"]["family"], len(provider.seen)) == (0, "mine", 9)


BOTH = pytest.mark.parametrize("command", [("test", "rubric.yaml"), ("diff", "support", "rubric.yaml")])


@BOTH
def test_the_embedded_judge_is_refused_with_the_way_to_a_local_server(shop, provider, command):
    shop.judged_set(provider, 1)
    shop.run()
    outcome = rubric(shop, *command, "--judge", "embedded", "--budget", "0")
    assert outcome.code == 2
    assert "does not read anchors" in outcome.err and "--api-base" in outcome.err


@BOTH
def test_the_family_rule_holds(shop, provider, command):
    shop.judged_set(provider, 1, agent={"replay": "replies.jsonl", "family": "till"})
    shop.run()
    outcome = rubric(shop, *command, "--budget", "1")
    assert (outcome.code, provider.seen) == (2, [])
    assert "same family" in outcome.err


@pytest.fixture
def edited(shop, provider):
    """A judged run of eight curt replies and two warm ones, and new.yaml, in which `kind` is stricter."""
    texts = [f"Curt {n}." for n in range(8)] + ["Warm 8.", "Warm 9."]
    shop.judged_set(provider, texts, dimensions=("kind", "clear"), judge=DIRECT)
    provider.answer = strict_when_told
    shop.run("--budget", "1")
    provider.seen.clear()
    write_new(shop, dimension("kind", guidance=STRICT))
    return lambda *args, old="rubric.yaml": rubric(shop, "diff", old, "new.yaml", "--budget", "1", *args)


def write_new(shop, kind):
    shop.write("new.yaml", {"dimensions": {"kind": kind, "clear": dimension("clear")}})


def label(shop, values):
    project = find_project(shop.root)
    record = read_run(find_run("latest", project.home))
    items = [item for item in run_items(record).values() if item.case in values]
    LabelStore.of_run(record.manifest, project).add(item.label("kind", "a", values[item.case]) for item in items)


def test_diff_pays_only_for_the_changed_dimension_and_leaves_the_runs_alone(shop, provider, edited):
    runs = shop.judge("runs", "--json").json
    assert edited("--dry-run").json["spend"]["planned_calls"] == 10
    outcome = edited()
    assert outcome.code == 0
    assert len(provider.seen) == outcome.json["spend"]["calls"] == 10
    assert [flip["case"] for flip in outcome.json["flips"]] == [f"c{n}" for n in range(8)]
    assert {(flip["old"]["reason"], flip["new"]["reason"]) for flip in outcome.json["flips"]} == {
        ("Fine.", "Too curt.")
    }
    assert outcome.json["dimensions"]["clear"] == {"change": "unchanged"}
    assert outcome.json["dimensions"]["kind"]["agreement"] is None
    assert shop.judge("runs", "--json").json == runs


@pytest.mark.parametrize(
    ("value", "count", "expected", "code"),
    [("fail", 8, "better", 0), ("fail", 2, "cannot_tell", 0), ("pass", 8, "worse", 1)],
)
def test_a_change_in_agreement_counts_only_beyond_noise(shop, edited, value, count, expected, code):
    label(shop, {f"c{n}": value for n in range(count)} | {"c9": "pass"})
    outcome = edited()
    agreement = outcome.json["dimensions"]["kind"]["agreement"]
    assert (outcome.code, agreement["verdict"], agreement["n"]) == (code, expected, count + 1)
    assert agreement["p_value"] == pytest.approx(2 / 2**count)


def test_agreement_leaves_new_anchors_and_abstentions_out_of_both_sides(shop, provider, edited):
    label(shop, {"c0": "fail", "c1": "fail", "c2": "fail", "c9": "pass"})
    kind = dimension("kind", guidance=STRICT)
    kind["anchors"].append({"verdict": "fail", "message": "Query 0?", "reply": "Curt 0.", "why": "Curt."})
    write_new(shop, kind)
    provider.answer = lambda seen: Say(verdict("unsure")) if "Curt 1." in turn(seen) else strict_when_told(seen)
    text = shop.judge("rubric", "diff", "rubric.yaml", "new.yaml", "--budget", "1").out
    assert "rose: 50% (9–91%) to 100% (34–100%), on 2 replies (1 anchor left out)" in text
    assert "Noise alone could do that" in text and "c2: pass to fail; people say fail" in text


def test_a_missing_verdict_is_no_flip(shop, edited):
    outcome = rubric(shop, "diff", "rubric.yaml", "new.yaml", "--budget", "0")
    assert (outcome.code, outcome.json["flips"], outcome.json["dimensions"]["kind"]["unmeasured"]) == (3, [], 10)
    assert rubric(shop, "diff", "rubric.yaml", "new.yaml").code == 2


def test_an_added_dimension_is_judged_and_a_removed_one_is_not(shop, provider, edited):
    shop.write("new.yaml", {"dimensions": {"warm": dimension("warm", guidance=STRICT)}})
    found = edited().json
    assert {name: one["change"] for name, one in found["dimensions"].items()} == {
        "warm": "added",
        "kind": "removed",
        "clear": "removed",
    }
    assert (len(provider.seen), len(found["flips"]), found["flips"][0]["old"]) == (10, 8, None)


def test_diff_keeps_the_judge_that_the_run_was_given(shop, provider, edited):
    shop.judged_set(provider, ["Curt."], judge={**DIRECT, "model": "embedded"})
    shop.run("--budget", "1", "--judge", MODEL)
    assert edited().json["judge"]["model"] == MODEL


@pytest.fixture
def committed(shop, edited):
    """new.yaml is committed as rubric.yaml is, and then made stricter."""
    stricter = (shop.root / "new.yaml").read_bytes()
    shop.write("new.yaml", (shop.root / "rubric.yaml").read_bytes())
    shop.write("broken.yaml", "name: x\ndimensions: {a: {}}\n")
    who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "new.yaml", "rubric.yaml", "broken.yaml"), (*who, "commit", "-m", "First")):
        subprocess.run(["git", *command], cwd=shop.root, check=True, capture_output=True)
    shop.write("new.yaml", stricter)


@pytest.mark.usefixtures("committed")
def test_old_may_be_a_revision(edited):
    assert [len(edited(old=old).json["flips"]) for old in ("HEAD", "HEAD:rubric.yaml")] == [8, 8]


@pytest.mark.usefixtures("committed")
def test_a_bad_revision_is_bad_input_and_never_an_option(shop, provider):
    for old, said in {
        "HEAD~5": "nor a revision",
        "lost.yaml": "not a rubric's file",
        "HEAD:lost.yaml": "is not in the revision HEAD",
        "HEAD:broken.yaml": "HEAD:broken.yaml:2: ",
        "--all": "nor a revision",
    }.items():
        outcome = shop.judge("rubric", "diff", "--budget", "1", "--", old, "new.yaml")
        assert (outcome.code, said in outcome.err) == (2, True), outcome.err
    assert not provider.seen


def test_diff_leaves_out_a_stale_case_as_a_run_does(shop, provider, edited):
    shop.write(
        "shop/cases.jsonl", [{"id": "c0", "message": "Old?", "expires": "2001-01-01"}, {"id": "c1", "message": "New?"}]
    )
    shop.run("--budget", "1")
    assert [flip["case"] for flip in edited().json["flips"]] == ["c1"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--dimension", "knid"), 'Did you mean "kind"?'),
        (("--api-base", "localhost:1"), "a whole URL"),
        (("--judge", "auto", "--family", "x"), "Name it with --judge"),
        (("--min-agreement", "80"), "from 0 to 1"),
    ],
)
def test_a_bad_flag_is_refused_before_any_call(provider, tested, flags, said):
    outcome = tested("--budget", "1", *flags)
    assert (outcome.code, said in outcome.err, provider.seen) == (2, True, [])


def test_sets_with_different_judges_need_a_choice(shop, tested):
    shop.write("other/set.yaml", {"agent": {"replay": "replies.jsonl"}, "rubric": "../rubric.yaml"})
    shop.write("other/cases.jsonl", [{"id": "a", "message": "Hello?"}])
    assert "Choose one with --set" in tested("--budget", "1").err
    assert tested("--budget", "1", "--set", "shop").code == 0


def test_ctrl_c_reports_what_was_judged_and_is_incomplete(shop, provider, tested):
    def interrupt_the_third(seen):
        if seen.number == 2:
            process.send_signal(signal.SIGINT)
        return Say(sound(seen).text, delay=0.3 if seen.number >= 2 else 0)

    provider.answer = interrupt_the_third
    process = shop.start("rubric", "test", "rubric.yaml", "--budget", "1", "--concurrency", "1", "--json")
    outcome = wait_for(process)
    assert (outcome.code, outcome.json["stops"]) == (3, ["The run was interrupted."])
    assert 2 <= outcome.json["anchors"]["right"] <= len(provider.seen) < 9
