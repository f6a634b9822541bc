"""Which judge a run gets. A model is kind to its own relatives, so they may not judge each other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judge.core.budgets import Budgets
from judge.core.display import some_of
from judge.core.errors import InputError, Place
from judge.core.golden_set import GoldenSet
from judge.core.model_settings import AUTO, EMBEDDED, JudgeSettings
from judge.judges.base import Judge
from judge.judges.llm_judge import LlmJudge
from judge.judges.local_judge import LocalJudge
from judge.llm.catalog import find_key, key_variables, lacks_key, traits_of
from judge.sets.settings import has_reference

NAMED_JUDGES: dict[str, type[Judge]] = {EMBEDDED: LocalJudge}
"""By what `--judge` calls them. Any other name is a model's id."""
NO_LLM = "none"
_MAKERS = {
    "anthropic": r"claude",
    "openai": r"chatgpt|gpt(?!-?j|-?neo|4all|q)|o[1345](?![a-z0-9])|codex|davinci",
    "google": r"gemini|(code|med|pali)?gemma|palm|chat-bison",
    "meta": r"(code|meta-)?llama(?!\.?cpp|file)",
    "mistral": r"(mi[sx]|minis|magis|codes|devs|pix|vox)tral",
    "deepseek": r"deepseek",
    "alibaba": r"qwen|qwq",
    "xai": r"grok",
    "cohere": r"command-?(r|a|light|text|nightly)|aya-",
    "amazon": r"nova-(\d|micro|lite|pro|premier)|titan",
    "microsoft": r"phi-?\d",
    "moonshot": r"kimi|moonshot",
    "zhipu": r"(chat)?glm",
    "minimax": r"minimax",
    "ai21": r"jamba",
    "ibm": r"granite",
    "nvidia": r"nemotron",
    "huggingface": r"smollm",
}
_PATTERNS = {maker: rf"(?<![a-z])(?:{names})" for maker, names in _MAKERS.items()}
_OTHER_NAMES = {"open ai": "openai", "facebook": "meta", "mistralai": "mistral", "aws": "amazon", "x.ai": "xai"}


class Lineage(NamedTuple):
    model: str | None
    declared: str | None

    @property
    def families(self) -> tuple[str, ...]:
        """A declared family adds to what the name tells. It can't hide it."""
        named = families_in_name(self.model or "")
        declared = (self.declared or NO_LLM).strip().lower()
        spelled = families_in_name(declared) or (_OTHER_NAMES.get(declared, declared),)
        return tuple(dict.fromkeys(named + (() if declared == NO_LLM else spelled)))

    @property
    def is_no_llm(self) -> bool:
        return not self.families and (self.declared or "").strip().lower() == NO_LLM

    @property
    def family(self) -> str | None:
        return NO_LLM if self.is_no_llm else next(iter(self.families), None)


@dataclass(frozen=True, slots=True)
class Choice:
    settings: JudgeSettings
    """With a real model in place of `auto`."""
    family: str | None
    why: str | None = None
    """How `auto` came to it. None for a named judge."""
    family_rule_overridden: bool = False
    unavailable: str | None = None


def families_in_name(model: str) -> tuple[str, ...]:
    """Who made a model, whatever route serves it. A distilled model has two families; an unknown one has none."""
    name = model.lower()
    # An Azure deployment is called whatever its owner chose.
    if name.startswith("azure/") or name in ("", NO_LLM):
        return ()
    name = name.partition("/")[2] or name
    found = [(match.start(), maker) for maker, pattern in _PATTERNS.items() if (match := re.search(pattern, name))]
    return tuple(maker for _, maker in sorted(found))


def agent_lineage(golden_set: GoldenSet) -> Lineage:
    agent = golden_set.settings.agent
    model, family = (None if has_reference(text or "") else text for text in (agent.llm or agent.model, agent.family))
    return Lineage(model, family)


def family_conflict(agent: Lineage, judge: Lineage) -> str | None:
    """Why this judge may not judge this agent, with the way to fix it."""
    if agent.is_no_llm:
        return None
    if not agent.families:
        whose = f'of the agent\'s model "{agent.model}"' if agent.model else "that writes the agent's replies"
        return (
            f"The model family {whose} can't be told, so {judge.model} might be judging its own kind. "
            'Under "agent", set "model" or "family" (such as openai; none if it has no LLM).'
        )
    if not judge.families:
        return f'The family of the judge "{judge.model}" can\'t be told from its name. Under "judge", set "family".'
    if shared := set(agent.families) & set(judge.families):
        return (
            f"The judge {judge.model} is of the same family as the agent ({min(shared)}), and would favour it. "
            "Choose a judge of another family with --judge MODEL."
        )
    return None


def judge_kind(model: str) -> type[Judge]:
    return NAMED_JUDGES.get(model, LlmJudge)


def choose_judge(
    settings: JudgeSettings,
    agent: Lineage,
    budgets: Budgets,
    recorded: Lineage | None = None,
    place: Place | None = None,
    rivals: Sequence[Lineage] = (),
) -> Choice:
    """`recorded` is the judge of the set's verdicts.jsonl, or of the run being resumed. `auto` suits `rivals` too."""
    why = unavailable = None
    if settings.model == AUTO and recorded and recorded.model:
        settings = settings.model_copy(update={"model": recorded.model, "family": recorded.declared})
        why = "it gave the recorded verdicts"
        if judge_kind(settings.model).calls_provider and lacks_key(settings):
            unavailable = f"{settings.model} has no key. Set {key_variables(settings.model)[0]} to judge what is new."
    elif settings.model == AUTO:
        model, why = _first_usable(settings, (agent, *rivals), budgets, place)
        settings = settings.model_copy(update={"model": model, "family": None})
    if not judge_kind(settings.model).calls_provider:
        return Choice(settings, settings.model, why)
    judge = Lineage(settings.model, settings.family)
    conflict = family_conflict(agent, judge)
    if conflict and not settings.allow_same_family:
        raise InputError(
            f"{conflict} To override the family rule, pass --allow-same-family; every report will say so.", place
        )
    return Choice(settings, judge.family, why, conflict is not None, unavailable)


def with_model(settings: JudgeSettings, model: str | None) -> JudgeSettings:
    """The settings under `--judge MODEL`. A family declared for another model gives way to what the name tells."""
    if model is None or model == settings.model:
        return settings
    change: dict[str, str | None] = {"model": model, "family": None if families_in_name(model) else settings.family}
    # A key that was written for one provider must not go to another. With an api_base, it is that server's.
    if settings.api_key and not settings.api_base and key_variables(model) != key_variables(settings.model):
        change["api_key"] = None
    return settings.model_copy(update=change)


def _first_usable(
    settings: JudgeSettings, agents: Sequence[Lineage], budgets: Budgets, place: Place | None
) -> tuple[str, str]:
    if settings.api_key:
        raise InputError('"api_key" belongs to one provider, so "judge" needs a "model" other than auto.', place)
    with_key, retired = False, []
    for model in budgets.auto.judges:
        is_local = not judge_kind(model).calls_provider
        if is_local or find_key(settings.model_copy(update={"model": model})):
            if not is_local and traits_of(model).retired_on:
                retired.append(model)
                continue
            with_key = True
            # An agent of unknown family is refused by the caller: falling back would hide the missing setting.
            if is_local or not any(one.families and family_conflict(one, Lineage(model, None)) for one in agents):
                return model, "it is the first listed judge with a key and another family"
    if with_key:
        families = ", ".join(sorted({str(agent.family) for agent in agents}))
        return EMBEDDED, f"no listed judge with a key is of another family than the agent's ({families})"
    return EMBEDDED, f"{some_of(retired)} is past its retirement date" if retired else "no listed judge has a key"
