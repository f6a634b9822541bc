"""Makes the agent that a golden set describes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from judge.agents.base import Agent
from judge.agents.replay import ReplayAgent, load_replies
from judge.core.case import Case
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet

if TYPE_CHECKING:
    from judge.llm.chat import ModelSource


def build_agent(
    golden_set: GoldenSet, cases: Sequence[Case], models: "ModelSource", replies: Path | None = None
) -> Agent:
    """Calls nothing, and raises `InputError` for whatever can be known beforehand. `replies` replaces the agent."""
    settings = golden_set.settings.agent
    if replies is None and settings.replay:
        if unset := golden_set.unset.get("agent"):
            raise InputError(unset)
        replies = golden_set.folder / settings.replay
    if replies is not None:
        return ReplayAgent(load_replies(replies, settings), golden_set.places.keys())

    # Replaying doesn't pay for importing every kind of live agent.
    from judge.agents.build_live import build_live_agent

    return build_live_agent(golden_set, cases, models)
