"""The system prompt of an agent that takes chat messages."""

import json
from pathlib import Path
from typing import Any

from judge.core.agent_settings import AgentSettings
from judge.formats.files import read_text


def load_system_prompt(settings: AgentSettings, folder: Path) -> str:
    if settings.system_prompt_file:
        return read_text(folder / settings.system_prompt_file).strip()
    return (settings.system_prompt or "").strip()


def system_messages(prompt: str, as_of: str | None, context: dict[str, Any], *more: str) -> list[dict[str, Any]]:
    """One message, with the fixed part first so that providers can cache it. None if there is nothing to say."""
    parts = [
        prompt,
        f"Today's date is {as_of}." if as_of else "",
        f"Context of this conversation:\n{json.dumps(context, ensure_ascii=False)}" if context else "",
        *more,
    ]
    content = "\n\n".join(filter(None, parts))
    return [{"role": "system", "content": content}] if content else []
