"""Writes YAML that a person can read and edit."""

import re
from functools import lru_cache
from itertools import chain
from typing import Any

import yaml

from judge.core.secrets import redact

# Numbers such as 1e5 and 089, which PyYAML would leave bare though other readers take them for numbers.
_NUMBER_LIKE = re.compile(r"[-+]?[0-9.][0-9.eE+-]*|true|false|null", re.IGNORECASE)
# A block that ends in a line break would take in the blank line after its case.
_NEEDS_ESCAPES = re.compile("[\x85\u2028\u2029]|\n$")
_ASTRAL_ESCAPE = "\\U0"
_TEXT_TAG = "tag:yaml.org,2002:str"
_DUMPERS = (getattr(yaml, "CSafeDumper", yaml.SafeDumper), yaml.SafeDumper)
_RESOLVER: Any = yaml.resolver.Resolver()
_OPENING = (yaml.StreamStartEvent(), yaml.DocumentStartEvent())
_CLOSING = (yaml.DocumentEndEvent(), yaml.StreamEndEvent())
_MAPPING = (yaml.MappingStartEvent(None, None, True, flow_style=False), yaml.MappingEndEvent())
_SEQUENCE = (yaml.SequenceStartEvent(None, None, True, flow_style=False), yaml.SequenceEndEvent())


def readable_yaml(data: Any) -> str:
    """The emitter is given events, as going through `yaml.dump` takes over twice as long."""
    events: list[yaml.Event] = [*_OPENING]
    _add_events(data, events)
    events += _CLOSING
    for dumper in _DUMPERS:
        text: str = yaml.emit(events, Dumper=dumper, allow_unicode=True, width=2**30)
        # The quick writer spells an emoji as an escape.
        if _ASTRAL_ESCAPE not in text:
            break
    return text


def whole_characters(text: str) -> str:
    """Half an emoji, as left by a tool that cut a text short, can't be stored."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _add_events(data: Any, events: list[yaml.Event]) -> None:
    if isinstance(data, str):
        events.append(_text_event(whole_characters(redact(str(data)))))
    elif isinstance(data, dict | list | tuple):
        start, end = _MAPPING if isinstance(data, dict) else _SEQUENCE
        events.append(start)
        for item in chain.from_iterable(data.items()) if isinstance(data, dict) else data:
            _add_events(item, events)
        events.append(end)
    else:
        node = yaml.representer.SafeRepresenter().represent_data(data)
        events.append(yaml.ScalarEvent(None, node.tag, (True, False), node.value))


@lru_cache(maxsize=256)
def _text_event(text: str) -> yaml.ScalarEvent:
    style = (
        '"' if _NEEDS_ESCAPES.search(text) else "|" if "\n" in text else "'" if _NUMBER_LIKE.fullmatch(text) else None
    )
    can_be_bare = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _TEXT_TAG
    return yaml.ScalarEvent(None, _TEXT_TAG, (can_be_bare, True), text, style=style)
