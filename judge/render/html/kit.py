"""The page kit: what every HTML page of ours is made of.

A page is a Jinja template that extends `base.html`:

    {% extends "base.html" %}
    {% import "ui.html" as ui %}
    {% block title %}Ship scorecard{% endblock %}
    {% block main %}{{ ui.verdict("pass", "Ready to ship", ["All five gates pass."]) }}{% endblock %}

    Page("scorecard.html", styles=("scorecard.css",)).render(gates=gates)

| Template | Holds |
|---|---|
| `base.html` | The blocks `title`, `header`, `main` and `footer` |
| `ui.html` | `masthead`, `verdict`, `badge`, `icon`, `notices`, `tile`, `facts` |
| `charts.html` | `intervals` and `trend`, drawn from the types in `charts.py`. `SHARES` is the axis from 0 to 100% |
| `chat.html` | `subject`, and its parts `history`, `transcript`, `message`, `reply` and `evidence` |
| `kit.css` | Design tokens for light, dark and print, and classes such as `panel`, `tiles`, `columns` and `button` |

Every value that a template prints is escaped, has its secrets redacted and its control characters spelled out. Put
`dir="auto"` or `<bdi>` around other people's text. The Content-Security-Policy admits only the page's own `styles` and
`scripts`, so `style="..."` and `onclick="..."` do nothing. Hand data to a script with the filter `script_json`, inside
`<script type="application/json">`. Other filters: `percent`, `percent_interval`, `duration`, `usd`, `counted`,
`number`, `excerpt`, `as_text` (any JSON value), `label` (`correct_answer` as "Correct answer") and `when` (a time).
"""

import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from judge.core.display import counted, excerpt, inert, some_of, usd
from judge.core.secrets import redact
from judge.core.version import VERSION
from judge.render import phrases
from judge.render.console import plain
from judge.render.html.charts import Axis
from judge.render.phrases import label

_to_json = json.JSONEncoder(ensure_ascii=False).encode
_KIT = "judge.render.html"
_LOCKED = {"default-src": "'none'", "img-src": "data:", "base-uri": "'none'", "form-action": "'none'"}


@dataclass(frozen=True)
class Page:
    template: str
    styles: tuple[str, ...] = ()
    """Files beside the templates, put into the page after `kit.css`."""
    scripts: tuple[str, ...] = ()
    package: str = _KIT
    """A package whose `templates` folder is searched before the kit's."""
    allow: Mapping[str, str] = field(default_factory=dict)
    """Further policy directives, such as `{"form-action": "'self'"}` for a page that is served."""

    def render(self, **context: Any) -> str:
        return environment(self.package).get_template(self.template).render(context, page=self)

    @property
    def css(self) -> Markup:
        return _joined(self.package, ("kit.css", *self.styles))

    @property
    def js(self) -> Markup:
        return _joined(self.package, self.scripts)

    @property
    def policy(self) -> str:
        """The Content-Security-Policy. It is in the page, and a server may send it as a header too."""
        own = {"style-src": _hash(self.css), "script-src": _hash(self.js) if self.scripts else "'none'"}
        return "; ".join(f"{name} {sources}" for name, sources in {**_LOCKED, **own, **self.allow}.items())


@cache
def environment(package: str = _KIT) -> Environment:
    env = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in dict.fromkeys((package, _KIT))]),
        autoescape=True,
        finalize=_safe_to_show,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    env.globals.update(version=VERSION, NOT_MEASURED=phrases.NOT_MEASURED, SHARES=Axis(), phrases=phrases)
    env.filters.update(
        percent=phrases.percent,
        percent_interval=phrases.percent_interval,
        duration=phrases.duration,
        unread_parts=phrases.unread_parts,
        usd=usd,
        counted=counted,
        some_of=some_of,
        number="{:,}".format,
        excerpt=lambda text, limit=120: excerpt(redact(text), limit),
        as_text=as_text,
        label=label,
        anchor=anchor,
        when=when,
        script_json=script_json,
    )
    return env


def script_json(value: Any) -> Markup:
    """JSON that can't end or confuse the script element that holds it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    if inert(text) != text:
        text = json.dumps(value, allow_nan=False, separators=(",", ":")).replace("\x7f", "\\u007f")
    return Markup(redact(text).replace("<", "\\u003c"))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else _to_json(value)


def anchor(case: str) -> str:
    return "case-" + quote(redact(case), safe="", errors="backslashreplace")


def when(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


def _safe_to_show(value: Any) -> Any:
    return value if isinstance(value, Markup) else plain(value)


@cache
def _joined(package: str, names: tuple[str, ...]) -> Markup:
    env = environment(package)
    assert env.loader
    # Browsers hash the text after turning its line ends into line feeds.
    return Markup("".join(env.loader.get_source(env, name)[0] for name in names).replace("\r\n", "\n"))


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
