"""--batch, held against the provider's own bill."""

import time

import pytest

from judge.llm import batches
from judge.llm.batch_apis import BATCH_APIS
from tests.support.discounts import ABSENT, EXPIRED, answer_all, prices
from tests.support.provider import MODEL, PRICE_TOML, Refuse, Say, verdict
from tests.support.shop import dimension, wait_for

MODELS = {"openai": MODEL, "anthropic": "claude-haiku-4-5", "gemini": "gemini/gemini-3.5-flash-lite"}
everywhere = pytest.mark.parametrize("name", MODELS)


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(batches, "FIRST_POLL_SECONDS", 0.01)


def use(shop, discounts, name="openai", count=6, dimensions=("kind",), **judge):
    base = discounts.url + ("beta" if name == "gemini" else "")
    shop.judged_set(discounts, count, dimensions, judge={"model": MODELS[name], "api_base": base, **judge})
    shop.write("budgets.toml", prices(*MODELS.values()))
    shop.env |= {"ANTHROPIC_API_KEY": "made-up-key-1", "GEMINI_API_KEY": "made-up-key-2"}


def resume(shop, *flags, budget=5):
    return shop.run("--budget", budget, "--resume", *flags)


def assert_billed(shop, discounts):
    total = shop.judge("spend", "--json").json["total"]
    assert (total["usd"], total["estimated_usd"]) == (pytest.approx(float(discounts.bill)), 0)


@everywhere
def test_a_batch_is_reserved_then_settled_once_at_half_price(shop, discounts, name):
    use(shop, discounts, name)
    discounts.answer = lambda seen: Say(verdict("fail" if "Answer 2 " in seen.prompt else "pass"))
    sent = shop.run("--budget", 5, "--batch")
    assert (sent.code, sent.json["batch"]["pending"], len(sent.json["batch"]["ids"])) == (3, 6, 1), sent.err
    assert resume(shop).json["batch"] == sent.json["batch"]
    discounts.finish()
    assert sent.json["spend"]["estimated_usd"] > discounts.bill
    done = resume(shop)
    assert (done.code, done.json["batch"]) == (1, {"ids": [], "pending": 0})
    assert [case for case, status in done.grade("kind").items() if status != "pass"] == ["c2"]
    assert done.json["spend"]["batch_saved_usd"] == pytest.approx(float(discounts.full_price / 2))
    assert shop.run("--budget", 0).json["spend"]["cached"] == 6
    assert shop.run("--budget", 5, "--batch").code == 1 and len(discounts.batches) == 1
    assert_billed(shop, discounts)


@everywhere
def test_only_what_expired_failed_or_was_garbled_is_asked_again(shop, discounts, name):
    use(shop, discounts, name)
    faults = {0: EXPIRED, 1: Refuse(500, "Overloaded."), 2: Say("Hm.")}
    discounts.answer, discounts.is_quick = lambda seen: faults.get(seen.number, Say()), True
    assert shop.run("--budget", 5, "--batch", "--wait").code == 0
    assert [len(batch.rows) for batch in discounts.batches] == [6, 3]
    assert sum("could not be read" in prompt for prompt in discounts.prompts) == 1
    assert_billed(shop, discounts)


@everywhere
def test_a_row_that_was_billed_but_is_missing_keeps_its_reservation(shop, discounts, name):
    use(shop, discounts, name)
    discounts.answer, discounts.is_quick = lambda seen: Say() if seen.number else ABSENT, True
    outcome = shop.run("--budget", 5, "--batch", "--wait")
    assert outcome.code == 0 and len(discounts.seen) == 7
    assert outcome.json["spend"]["judge_usd"] > discounts.bill and outcome.json["spend"]["estimated_usd"]


def test_a_row_that_fails_twice_is_an_error(shop, discounts):
    use(shop, discounts)
    discounts.answer = lambda seen: Refuse(400, "Too long.") if "Answer 1 " in seen.prompt else Say()
    discounts.is_quick = True
    outcome = shop.run("--budget", 5, "--batch", "--wait")
    assert (outcome.code, outcome.grade("kind")["c1"], len(discounts.batches)) == (3, "error", 2)
    assert "Too long" in outcome.grade("kind", "reason")["c1"]


def test_a_refused_parameter_is_left_out_of_the_next_batch(shop, discounts):
    use(shop, discounts)
    discounts.answer = lambda seen: Refuse(400, "Unsupported: temperature") if "temperature" in seen.body else Say()
    shop.run("--budget", 5, "--batch")
    discounts.finish()
    assert resume(shop).json["batch"]["pending"] == 6
    discounts.finish()
    assert resume(shop).code == 0
    assert_billed(shop, discounts)


@everywhere
def test_a_batch_whose_receipt_was_lost_is_found_again(shop, discounts, name):
    use(shop, discounts, name, timeout=0.001)
    discounts.on_create = lambda batch: Refuse(502)
    assert shop.run("--budget", 5, "--batch", "--case", "c[012]").json["batch"] == {"ids": [], "pending": 3}
    discounts.on_create = lambda batch: None
    # A second batch of the same size must not be taken for it.
    assert shop.run("--budget", 5, "--batch").json["batch"]["pending"] == 6
    discounts.finish()
    assert resume(shop).code == 0
    assert [len(batch.rows) for batch in discounts.batches] == [3, 3]
    assert_billed(shop, discounts)


@everywhere
def test_a_batch_that_never_arrived_is_sent_again(shop, discounts, name):
    use(shop, discounts, name, timeout=0.001)
    discounts.on_create = lambda batch: discounts.batches.clear() or Refuse(503)
    assert shop.run("--budget", 5, "--batch").code == 3
    discounts.on_create, discounts.is_quick = lambda batch: None, True
    assert resume(shop, "--wait").code == 0
    assert_billed(shop, discounts)


def test_a_kill_between_sending_and_recording_does_not_pay_twice(shop, discounts):
    use(shop, discounts)
    process = shop.start("run", "shop", "--budget", 5, "--batch")
    discounts.on_create = lambda batch: process.kill() or time.sleep(0.1)
    assert wait_for(process).code == -9
    discounts.on_create, discounts.is_quick = lambda batch: None, True
    outcome = resume(shop)
    assert (outcome.code, len(discounts.batches)) == (0, 1)
    assert outcome.json["spend"]["judge_usd"] == pytest.approx(float(discounts.bill))


def test_the_summary_says_how_to_collect(shop, discounts):
    use(shop, discounts)
    assert "judge run shop --resume --budget 5.0 " in shop.judge("run", "shop", "--budget", 5, "--batch").out


def test_a_refused_batch_costs_nothing(shop, discounts):
    use(shop, discounts)
    discounts.on_create = lambda batch: discounts.batches.clear() or Refuse(429, "You exceeded your current quota.")
    outcome = shop.run("--budget", 5, "--batch", "--wait")
    assert (outcome.code, outcome.json["spend"]["judge_usd"]) == (3, 0) and "quota" in outcome.err


def test_a_tight_budget_sends_what_fits_and_goes_on_with_what_comes_back(shop, discounts):
    use(shop, discounts, count=12)
    sent = shop.run("--budget", 0.03, "--batch").json
    assert 0 < sent["batch"]["pending"] < 12 and sent["spend"]["judge_usd"] <= 0.03
    assert resume(shop, budget=0.03).json["batch"] == sent["batch"]
    discounts.is_quick = True
    assert resume(shop, "--wait", budget=0.03).code == 0
    assert len(discounts.seen) == 12
    assert_billed(shop, discounts)


@pytest.mark.parametrize("limit", ["", "[limits]\nday_usd = 0.01\n"])
def test_no_limit_is_passed(shop, discounts, limit):
    use(shop, discounts, count=30)
    shop.write("budgets.toml", prices(MODEL) + limit)
    discounts.answer, discounts.is_quick = lambda seen: Say(output_tokens=300), True
    outcome = shop.run("--budget", 5 if limit else 0.01, "--batch", "--wait")
    assert outcome.code == 3 and 0 < discounts.bill <= 0.01 and "no room left" in outcome.err
    assert outcome.json["spend"]["to_finish_usd"]


@pytest.mark.parametrize(("limit", "value"), [("most_rows", 4), ("most_bytes", 10_000)])
def test_a_batch_is_split_at_the_providers_limits(shop, discounts, monkeypatch, limit, value):
    monkeypatch.setattr(BATCH_APIS["openai"], limit, value)
    use(shop, discounts)
    batch = shop.run("--budget", 5, "--batch").json["batch"]
    assert batch["pending"] == 6 and len(batch["ids"]) == len(discounts.batches) > 1


@everywhere
def test_cancelling_keeps_what_was_answered_and_frees_the_rest(shop, discounts, name):
    use(shop, discounts, name)
    shop.run("--budget", 5, "--batch")
    outcome = resume(shop, "--cancel-batch")
    assert sorted(outcome.grade("kind").values()) == ["pass", *["skipped"] * 5]
    assert (outcome.json["batch"]["pending"], len(discounts.batches)) == (0, 1)
    assert_billed(shop, discounts)


def test_a_batch_that_is_not_found_is_given_up_only_on_request(shop, discounts):
    use(shop, discounts)
    reserved = shop.run("--budget", 5, "--batch").json["spend"]["judge_usd"]
    discounts.batches.clear()
    assert "--cancel-batch" in resume(shop).err and not discounts.batches
    outcome = resume(shop, "--cancel-batch").json
    assert (outcome["batch"]["pending"], outcome["spend"]["judge_usd"]) == (0, pytest.approx(reserved))


def test_a_regrade_collects_the_batch_of_a_run_which_can_still_be_resumed(shop, discounts):
    use(shop, discounts, dimensions=("kind", "brief"), calls="combined")
    discounts.answer = lambda seen: answer_all(seen, brief="fail")
    assert shop.run("--budget", 5, "--batch").json["batch"]["pending"] == 12
    discounts.finish()
    regraded = shop.judge("regrade", "latest", "--budget", 5, "--batch", "--json")
    assert (set(regraded.grade("kind").values()), set(regraded.grade("brief").values())) == ({"pass"}, {"fail"})
    assert (resume(shop).code, len(discounts.seen)) == (1, 6)
    assert_billed(shop, discounts)


def test_claude_gets_room_to_think_in_a_batch(shop, discounts):
    use(shop, discounts, "anthropic", reasoning_effort="low", max_tokens=3000)
    discounts.is_quick = True
    assert shop.run("--budget", 5, "--batch", "--wait").code == 0
    assert discounts.seen[0].body["thinking"]["budget_tokens"] == 1024


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--batch"], "batch_input_per_million"),
        (["--batch", "--judge", "mistral/mistral-small-2603", "--dry-run"], "not for mistral"),
        (["--batch", "--judge", "embedded"], "no batch API"),
        (["--batch", "--until-decided"], "Choose one"),
        (["--batch", "--deterministic-only"], "judge's calls"),
        (["--wait"], "Add --batch"),
    ],
)
def test_what_cant_be_batched_is_refused(shop, discounts, flags, words):
    use(shop, discounts)
    shop.write("budgets.toml", PRICE_TOML)
    outcome = shop.run("--budget", 5, *flags)
    assert outcome.code == 2 and words in outcome.err


@everywhere
def test_a_run_without_the_flag_skips_what_a_batch_holds_and_collects_it_later(shop, discounts, name):
    use(shop, discounts, name)
    (batch,) = shop.run("--budget", 5, "--batch").json["batch"]["ids"]
    early = shop.run("--budget", 5)
    assert (early.code, set(early.grade("kind").values()), early.json["spend"]["calls"]) == (3, {"skipped"}, 0)
    assert f"waiting in batch {batch}" in early.err
    discounts.finish()
    assert (resume(shop).code, len(discounts.seen), len(discounts.batches)) == (0, 6, 1)
    assert_billed(shop, discounts)


@pytest.mark.parametrize("calls", ["per_dimension", "combined"])
def test_a_run_without_the_flag_pays_for_what_no_batch_brings(shop, discounts, calls):
    use(shop, discounts, calls=calls, client="direct")
    say = answer_all if calls == "combined" else lambda seen: Say()
    discounts.answer = say
    shop.run("--budget", 5, "--batch", "--case", "c[012]")
    assert list(shop.run("--budget", 5).grade("kind").values()) == ["skipped"] * 3 + ["pass"] * 3
    discounts.answer = lambda seen: EXPIRED if seen.number == 3 else say(seen)
    discounts.finish()
    outcome = shop.run("--budget", 5)
    assert (outcome.code, outcome.json["spend"]["calls"], len(discounts.seen)) == (0, 1, 7)
    assert_billed(shop, discounts)


@pytest.mark.parametrize("flags", [(), ("--batch",), ("--calls", "combined")])
def test_a_dry_run_plans_no_call_for_what_a_batch_holds(shop, discounts, flags):
    def forecast(*more):
        return shop.run("--budget", 5, "--dry-run", *flags, *more).json["spend"]

    use(shop, discounts)
    whole, rest = forecast(), forecast("--case", "c[45]")
    assert (whole["planned_calls"], whole["pending"], list(shop.root.rglob("ledger.sqlite"))) == (6, 0, [])
    shop.run("--budget", 5, "--batch", *flags, "--case", "c[0-3]")
    assert forecast() == rest | {"pending": 4, "max_usd": pytest.approx(whole["max_usd"])}
    resumed = shop.run("--budget", 5, "--dry-run", "--resume").json["spend"]
    assert (resumed["planned_calls"], resumed["pending"], resumed["likely_usd"]) == (0, 4, 0)
    assert "sent already: 4 verdicts" in shop.judge("run", "shop", "--budget", 5, "--dry-run", *flags).out


def test_a_dry_run_of_a_rubric_command_plans_no_call_for_what_a_batch_holds(shop, discounts):
    use(shop, discounts)
    shop.run("--budget", 5, "--batch")
    shop.write("new.yaml", {"dimensions": {"kind": dimension("kind", guidance="Be strict.")}})
    spend = shop.judge("rubric", "diff", "rubric.yaml", "new.yaml", "--dry-run", "--json").json["spend"]
    assert (spend["planned_calls"], spend["pending"], spend["cached"]) == (6, 6, 0)


def test_a_dry_run_plans_a_call_for_what_a_collected_batch_left_unanswered(shop, discounts):
    use(shop, discounts)
    shop.run("--budget", 5, "--batch")
    resume(shop, "--cancel-batch")
    spend = shop.run("--budget", 5, "--dry-run").json["spend"]
    assert spend["pending"] == 0 and spend["planned_calls"] == 6 - spend["cached"] > 0


def two_variants(shop, discounts, count):
    """They give the same reply to the first case."""
    use(shop, discounts, count=count)
    shop.judged_set(discounts, count, variants={name: {"replay": f"{name}.jsonl"} for name in "ab"})
    shop.write("budgets.toml", prices(MODEL))
    for name in "ab":
        shop.write(f"shop/{name}.jsonl", [{"case": f"c{n}", "text": f"Of {name * n}."} for n in range(count)])


def judged(outcome):
    runs = outcome.json["variants"].values()
    return [{one["case"] for one in run["results"] if one["grades"]["kind"]["status"] != "skipped"} for run in runs]


def test_variants_share_a_batch_and_are_collected_together(shop, discounts):
    two_variants(shop, discounts, 6)
    discounts.answer = lambda seen: Say(verdict("fail" if "Of b" in seen.prompt else "pass"))
    sent = shop.run("--budget", 5, "--batch", "--variant", "all")
    assert (sent.code, [len(batch.rows) for batch in discounts.batches]) == (3, [11])
    assert [run["batch"]["pending"] for run in sent.json["variants"].values()] == [6, 6]
    assert "--variant a --variant b --resume" in sent.err
    discounts.finish()
    done = resume(shop)
    assert [run["cases"]["failed"] for run in done.json["variants"].values()] == [0, 5]
    assert (done.code, len(discounts.seen)) == (1, 11)
    assert done.json["spend"]["judge_usd"] == pytest.approx(float(discounts.bill))
    assert_billed(shop, discounts)


def test_variants_in_a_tight_batch_keep_the_same_cases(shop, discounts):
    two_variants(shop, discounts, 12)
    discounts.answer, discounts.is_quick = lambda seen: Say(output_tokens=300), True
    stopped = shop.run("--budget", 0.012, "--batch", "--wait", "--variant", "all")
    first, second = judged(stopped)
    assert stopped.code == 3 and discounts.bill <= 0.012 and 1 < len(second) < 12 and len(first ^ second) <= 1
    assert (resume(shop, "--wait").code, len(discounts.seen)) == (0, 23)
    assert_billed(shop, discounts)


def test_the_batch_of_variants_can_be_cancelled(shop, discounts):
    two_variants(shop, discounts, 6)
    shop.run("--budget", 5, "--batch", "--variant", "all")
    outcome = resume(shop, "--cancel-batch")
    assert [run["batch"]["pending"] for run in outcome.json["variants"].values()] == [0, 0]
    assert (outcome.code, len(discounts.batches)) == (3, 1)
    assert_billed(shop, discounts)
