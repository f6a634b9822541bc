"""Makes the agent that a golden set describes."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TypeVar, cast

from judge.agents.answers import AnswerReader
from judge.agents.base import Agent, Transport
from judge.agents.live import LiveAgent, SimulatedCustomer
from judge.agents.replay import ReplayAgent, load_replies
from judge.agents.tools import case_fixtures
from judge.core.agent_settings import ProgramSettings
from judge.core.case import Case
from judge.core.errors import InputError, Place, Problem
from judge.core.golden_set import GoldenSet
from judge.formats.files import display_path
from judge.formats.located import place_of
from judge.formats.yaml_reader import read_yaml
from judge.llm.chat import ModelSource
from judge.sets.golden_set import find_set_file

T = TypeVar("T")


def build_agent(
    golden_set: GoldenSet, cases: Sequence[Case], models: ModelSource, replies: Path | None = None
) -> Agent:
    """Calls nothing, and raises `InputError` for whatever can be known beforehand. `replies` replaces the agent."""
    settings = golden_set.settings.agent
    if replies is None and settings.replay:
        if unset := golden_set.unset.get("agent"):
            raise InputError(unset)
        replies = golden_set.folder / settings.replay
    if replies is not None:
        return ReplayAgent(load_replies(replies, settings), golden_set.places.keys())
    return build_live_agent(golden_set, cases, models)


def build_live_agent(golden_set: GoldenSet, cases: Sequence[Case], models: ModelSource) -> LiveAgent:
    settings = golden_set.settings
    needs_customer = any(case.customer for case in cases)
    sections = ("agent", "customer") if needs_customer else ("agent",)
    if unset := [problem for section in sections for problem in golden_set.unset.get(section, ())]:
        raise InputError(unset)
    problems = _context_clashes(golden_set, cases)
    transport = _attempt(lambda: _transport(golden_set, models), problems)
    reader = _attempt(lambda: AnswerReader(settings.agent), problems)
    customer = _attempt(lambda: _customer(golden_set, models), problems) if needs_customer else None
    if problems or transport is None or reader is None:
        raise InputError(_placed(problem, golden_set) for problem in problems)
    sends_transcript = settings.agent.transcript if isinstance(settings.agent, ProgramSettings) else True
    return LiveAgent(transport, reader, settings.as_of, settings.tools, customer, sends_transcript)


def _attempt(make: Callable[[], T], problems: list[Problem]) -> T | None:
    try:
        return make()
    except InputError as error:
        problems += error.problems
        return None


def _transport(golden_set: GoldenSet, models: ModelSource) -> Transport:
    settings = golden_set.settings.agent
    if settings.replay:
        raise InputError("agent.replay only has recorded replies, so there is no agent to send a new message to.")
    # Only the kind in use is imported, since some load slow libraries.
    make = getattr(import_module(f"judge.agents.{settings.kind}"), f"{settings.kind.title()}Transport")
    return cast(Transport, make(settings, golden_set, models))


def _customer(golden_set: GoldenSet, models: ModelSource) -> SimulatedCustomer:
    settings = golden_set.settings
    if settings.customer is None:
        raise InputError('A simulated customer needs a model. Add "customer: {model: ...}" to set.yaml.')
    return SimulatedCustomer(models.open(settings.customer, "customer"), settings.as_of)


def _context_clashes(golden_set: GoldenSet, cases: Sequence[Case]) -> list[Problem]:
    return [
        Problem('the tool fixtures go in "context.tools", so rename this key.', golden_set.places.get(case.id))
        for case in cases
        if "tools" in case.context and (golden_set.settings.agent.llm or case_fixtures(golden_set.settings.tools, case))
    ]


def _placed(problem: Problem, golden_set: GoldenSet) -> Problem:
    """A problem that begins with a setting's name gets that setting's line."""
    setting = re.match(r"agent(\.\w+)+", problem.message)
    if problem.place is None and setting:
        with suppress(InputError):
            path = find_set_file(golden_set.folder)
            return Problem(problem.message, place_of(read_yaml(path), setting[0].split("."), Place(display_path(path))))
    return problem
