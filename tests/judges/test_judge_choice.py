import pytest

from judge.core.model_settings import JudgeSettings
from judge.judges.choice import families_in_name, with_model
from tests.support.provider import MODEL


@pytest.mark.parametrize(
    ("model", "families"),
    [
        ("bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", ("anthropic",)),
        ("vertex_ai/claude-sonnet-4-5", ("anthropic",)),
        ("openrouter/anthropic/claude-haiku-4.5", ("anthropic",)),
        ("openai/claude-behind-a-gateway", ("anthropic",)),
        ("groq/openai/gpt-oss-120b", ("openai",)),
        ("ft:gpt-4o-mini:shop::x1", ("openai",)),
        ("o3-mini", ("openai",)),
        ("ollama/gemma3:4b", ("google",)),
        ("ollama_chat/qwen3", ("alibaba",)),
        ("together_ai/meta-llama/Llama-3.3-70B", ("meta",)),
        ("bedrock/mistral.mixtral-8x7b", ("mistral",)),
        ("groq/deepseek-r1-distill-llama-70b", ("deepseek", "meta")),
        ("azure/gpt-4o", ()),
        ("openai/my-model", ()),
        ("ollama/my-model", ()),
        ("openrouter/auto", ()),
    ],
)
def test_the_family_comes_from_the_model_not_the_route(model, families):
    assert families_in_name(model) == families


def replay(**lineage):
    return {"replay": "replies.jsonl", **lineage}


@pytest.mark.parametrize(
    ("agent", "judge", "remedy"),
    [
        (replay(family="Till"), {}, "--judge MODEL"),
        (replay(), {}, 'Under "agent"'),
        (replay(model="azure/prod"), {}, 'Under "agent"'),
        (replay(family="openai"), {"family": None}, 'Under "judge"'),
        (replay(family="GPT"), {"model": "gpt-5.4-mini", "family": "something else"}, "same family"),
        (replay(model="gpt-4o", family="none"), {"model": "gpt-5.4-mini"}, "same family"),
        (replay(), {"model": "auto"}, 'Under "agent"'),
    ],
)
def test_a_family_that_is_shared_or_untold_is_refused(shop, provider, agent, judge, remedy):
    shop.judged_set(provider, 1, agent=agent, judge=judge)
    outcome = shop.run("--budget", 1)
    assert (outcome.code, provider.seen) == (2, [])
    assert remedy in outcome.err and "--allow-same-family" in outcome.err
    assert shop.run().code == 0


def test_an_override_is_stamped_on_every_report(shop, provider):
    shop.judged_set(provider, 1, agent=replay(family="till"))
    outcome = shop.run(
        "--budget", 1, "--allow-same-family", "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"
    )
    assert outcome.json["judge"]["family_rule_overridden"] is True
    reports = [shop.judge("show", "latest").out, shop.judge("show", "latest", "c0").out]
    reports += [(shop.root / name).read_text(encoding="utf-8") for name in ("r.html", "r.md", "r.xml")]
    assert all("Family rule overridden" in report for report in reports)


@pytest.mark.parametrize(
    ("keys", "family", "chosen"),
    [
        (["OPENAI", "ANTHROPIC"], "none", "claude-haiku-4-5"),
        (["OPENAI", "ANTHROPIC"], "anthropic", "gpt-5.4-mini"),
        (["GEMINI"], "openai", "gemini/gemini-3.5-flash-lite"),
        (["OPENAI"], "openai", "embedded"),
        ([], "openai", "embedded"),
    ],
)
def test_auto_takes_the_first_judge_with_a_key_and_another_family(shop, provider, keys, family, chosen):
    shop.judged_set(provider, 1, dimensions=["brevity"], agent=replay(family=family), judge={"model": "auto"})
    shop.env = {f"{name}_API_KEY": "made-up-key-4" for name in keys}
    judge = shop.run("--budget", 1, "--dry-run").json["judge"]
    assert judge["model"] == chosen and judge["why"]


def test_budgets_toml_lists_the_judges_and_the_run_says_which_it_took(shop, provider):
    shop.judged_set(provider, 1, judge={"model": "auto"})
    shop.write("budgets.toml", f'[auto]\njudges = ["{MODEL}"]\n' + (shop.root / "budgets.toml").read_text())
    assert f"The judge is {MODEL}" in shop.run("--budget", 1).err


def test_a_named_judge_without_its_key_is_an_error_not_a_fallback(shop, provider):
    shop.judged_set(provider, 1)
    shop.env = {}
    outcome = shop.run("--budget", 1)
    assert (outcome.code, provider.seen) == (2, []) and "OPENAI_API_KEY" in outcome.err


def test_the_embedded_judge_skips_what_it_does_not_know_and_judges_the_rest(shop):
    dimensions = {"kind": {"question": "Is it kind?"}, "language": {"question": "Is it in the customer's language?"}}
    shop.write("rubric.yaml", {"name": "mixed", "version": 1, "dimensions": dimensions})
    case = {"id": "a", "message": "Where is my order?", "expect": {"criteria": ["Is warm"]}}
    shop.golden_set([case], [{"case": "a", "text": "It is on the way to you."}], rubric="../rubric.yaml")
    outcome = shop.run("--budget", 0, "--judge", "embedded")
    assert (outcome.code, outcome.grade("language")) == (3, {"a": "pass"})
    for name in ("kind", "criteria.1"):
        assert outcome.grade(name) == {"a": "skipped"} and "Use an LLM judge" in outcome.grade(name, "reason")["a"]


def test_with_no_model_the_checks_and_rules_still_run_and_the_run_is_incomplete(shop):
    reply = {
        "case": "a",
        "text": "Returns are free for 30 days.",
        "retrieved": [{"id": "r", "text": "You have a month."}],
    }
    shop.golden_set(
        [{"id": "a", "message": "Can I send these shoes back to you?"}], [reply], judge={"model_dir": "no-models-here"}
    )
    shop.env = {}
    outcome = shop.run("--budget", 5)
    assert (outcome.code, outcome.grade("answered"), outcome.grade("language")) == (3, {"a": "pass"}, {"a": "pass"})
    assert outcome.grade("grounding") == {"a": "skipped"}
    assert "no-models-here" in outcome.err and "not an LLM judge" in outcome.err


def test_a_key_written_for_one_provider_does_not_follow_the_judge_flag_to_another():
    settings = JudgeSettings(model="gpt-5.4-mini", api_key="made-up-key-6")
    assert [with_model(settings, model).api_key for model in ("gpt-4o", "claude-haiku-4-5")] == ["made-up-key-6", None]
