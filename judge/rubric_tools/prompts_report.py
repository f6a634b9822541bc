"""judge rubric show"""

from collections.abc import Iterator
from typing import Any

from judge.core.display import counted, usd
from judge.core.secrets import redact
from judge.llm.caller import Quote
from judge.rubric_tools.prompt_preview import Preview, ShownPrompt
from judge.rubric_tools.report import judge_json


def preview_json(preview: Preview) -> dict[str, Any]:
    return {
        "judge": judge_json(preview.judge) if preview.judge else None,
        "prompts": list(map(_prompt_json, preview.prompts)),
        **_cost_json(_total(preview)),
    }


def preview_lines(preview: Preview, is_placeholder: bool) -> Iterator[str]:
    for prompt in preview.prompts:
        for message in prompt.chat.messages:
            yield f"===== {prompt.grade}: {message['role']} message =====\n{message['content']}\n"
    width = max(len(prompt.grade) for prompt in preview.prompts)
    for prompt in preview.prompts:
        size = f"{prompt.characters:,} characters, about {prompt.likely_tokens:,} tokens"
        yield f"{prompt.grade:{width}}  {size}" + (f", {_cost(prompt.cost)}" if prompt.cost else "")
    if preview.judge and (total := _total(preview)):
        yield f"{counted(len(preview.prompts), 'call')} to {preview.judge.model}: {_cost(total)} if each is retried."
    if is_placeholder:
        yield "A real turn adds its own text and evidence. For one, give --run RUN --case ID."


def _total(preview: Preview) -> Quote | None:
    return sum((prompt.cost for prompt in preview.prompts if prompt.cost), Quote()) if preview.judge else None


def _cost(quote: Quote) -> str:
    return f"likely {usd(quote.likely)}, at most {usd(quote.most)}"


def _cost_json(quote: Quote | None) -> dict[str, float | None]:
    return {"likely_usd": float(quote.likely) if quote else None, "max_usd": float(quote.most) if quote else None}


def _prompt_json(prompt: ShownPrompt) -> dict[str, Any]:
    return {
        "grade": prompt.grade,
        "messages": [message | {"content": redact(message["content"])} for message in prompt.chat.messages],
        "schema": prompt.chat.schema,
        "characters": prompt.characters,
        "likely_tokens": prompt.likely_tokens,
        **_cost_json(prompt.cost),
    }
