"""Identity by content. Digests are stored, so a change here is a change of format."""

import json
from hashlib import sha256
from operator import methodcaller

_canonical = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), default=methodcaller("to_json"), check_circular=False
).encode


def digest(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys. A model in it counts as its `to_json`."""
    return sha256(_canonical(value).encode()).hexdigest()


def text_digest(text: str) -> str:
    """The SHA-256 of a document in UTF-8 with Unix line ends, so that a Windows checkout agrees."""
    return sha256(text.replace("\r\n", "\n").encode(errors="replace")).hexdigest()


def short(full: str) -> str:
    return full[:12]
