"""Notices reply keys that were probably meant for us. A part under another name would read as "none"."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

from judge.agents.reading import CONTENT_KEYS
from judge.core.display import excerpt
from judge.core.secrets import redact

_OTHER_NAMES = {
    **dict.fromkeys(("answer", "output", "response", "content"), "text"),
    **dict.fromkeys(("sources", "documents", "citations", "contexts"), "retrieved"),
    **dict.fromkeys(("tool_calls", "toolcalls", "tools_called"), "actions"),
    **dict.fromkeys(("escalate", "escalated", "escalation", "handover"), "handoff"),
}


class StrayKeys:
    def __init__(self, also_ours: Iterable[str] = ()) -> None:
        """`also_ours` are further keys that can hold a reply."""
        self._ours = frozenset({*CONTENT_KEYS, *also_ours})
        self._shapes: Counter[tuple[str, ...]] = Counter()

    def note(self, keys: Iterable[str]) -> None:
        self._shapes[tuple(keys)] += 1

    def warnings(self, remedy: str) -> list[str]:
        foreign = [shape for shape in self._shapes if shape and self._ours.isdisjoint(shape)]
        if foreign:
            count = sum(self._shapes[shape] for shape in foreign)
            subject = "1 reply has" if count == 1 else f"{count} replies have"
            found = excerpt(redact(", ".join(foreign[0])))
            return [f"{subject} none of the keys {', '.join(CONTENT_KEYS)}. Found: {found}. {remedy}"]
        seen = dict.fromkeys(key for shape in self._shapes for key in shape)
        return [
            f'Replies have the key "{excerpt(key)}", which is ignored, and never "{meant}". {remedy}'
            for key in seen
            if key not in self._ours and (meant := _meant_by(key)) and meant not in seen
        ]


def _meant_by(key: str) -> str | None:
    nearest = get_close_matches(key.lower(), CONTENT_KEYS, n=1, cutoff=0.85)
    return nearest[0] if nearest else _OTHER_NAMES.get(key.lower())
