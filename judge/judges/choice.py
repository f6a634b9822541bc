"""Which model judges a run."""

from dataclasses import dataclass

from judge.core.budgets import Budgets
from judge.core.errors import InputError, Place
from judge.core.model_settings import AUTO, EMBEDDED, JudgeSettings
from judge.judges.families import Lineage, families_in_name, family_conflict
from judge.llm.keys import find_key, key_variables, lacks_key


@dataclass(frozen=True, slots=True)
class Choice:
    settings: JudgeSettings
    """With a real model in place of `auto`."""
    family: str | None
    why: str | None = None
    """How `auto` came to it. None for a named judge."""
    family_rule_overridden: bool = False
    unavailable: str | None = None


def choose_judge(
    settings: JudgeSettings,
    agent: Lineage,
    budgets: Budgets,
    recorded: Lineage | None = None,
    place: Place | None = None,
) -> Choice:
    """`recorded` is the judge of the set's verdicts.jsonl, or of the run being resumed."""
    why = unavailable = None
    if settings.model == AUTO and recorded and recorded.model:
        settings = settings.model_copy(update={"model": recorded.model, "family": recorded.declared})
        why = "it gave the recorded verdicts"
        if settings.model != EMBEDDED and lacks_key(settings):
            unavailable = f"{settings.model} has no key. Set {key_variables(settings.model)[0]} to judge what is new."
    elif settings.model == AUTO:
        model, why = _first_usable(settings, agent, budgets, place)
        settings = settings.model_copy(update={"model": model, "family": None})
    if settings.model == EMBEDDED:
        return Choice(settings, EMBEDDED, why)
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


def _first_usable(settings: JudgeSettings, agent: Lineage, budgets: Budgets, place: Place | None) -> tuple[str, str]:
    if settings.api_key:
        raise InputError('"api_key" belongs to one provider, so "judge" needs a "model" other than auto.', place)
    with_key = [m for m in budgets.auto.judges if m == EMBEDDED or find_key(settings.model_copy(update={"model": m}))]
    for model in with_key:
        # An agent of unknown family is refused by the caller: falling back would hide the missing setting.
        if model == EMBEDDED or not agent.families or not family_conflict(agent, Lineage(model, None)):
            return model, "it is the first listed judge with a key and another family"
    if with_key:
        return EMBEDDED, f"no listed judge with a key is of another family than the agent's ({agent.family})"
    return EMBEDDED, "no listed judge has a key"
