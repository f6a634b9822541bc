"""The cross-family rule: a model is kind to its own relatives, so they don't judge each other."""

import re
from typing import NamedTuple

from judge.core.golden_set import GoldenSet
from judge.sets.settings import has_reference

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


def families_in_name(model: str) -> tuple[str, ...]:
    """Who made a model, whatever route serves it. A distilled model has two families; an unknown one has none."""
    name = model.lower()
    # An Azure deployment is called whatever its owner chose.
    if name.startswith("azure/") or name in ("", NO_LLM):
        return ()
    name = name.partition("/")[2] or name
    found = [(match.start(), maker) for maker, pattern in _PATTERNS.items() if (match := re.search(pattern, name))]
    return tuple(maker for _, maker in sorted(found))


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
