"""A help article as its reader sees it: headings, sentences and figures, without the markup."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from judge.core.text import normalise

NUMBER = re.compile(r"(?<![A-Za-z\d.,:/#_])(?<![A-Za-z]-)\d{1,9}(?:[.,]\d{1,3}){0,3}(?![\d_]|[:/]\d)")
_UNIT = (
    r"(?:(?:business|working|calendar) )?(?:seconds?|minutes?|hours?|days?|weeks?|months?|years?)"
    r"|dollars?|euros?|pounds?|cents?|percent|usd|eur|gbp|chf|[kmgt]b|kg|lbs?|km|cm|miles|points|characters"
    r"|(?:werk)?tagen?|stunden?|wochen?|monaten?|jahren?|días?|horas?|mes(?:es)?|años?|jours?|heures?|mois|ans"
    r"|giorni|anni|dias|anos|dagen|jaar"
)
_SCALE = r"(?:(?:[km]|bn| [mb]illion)\b)?"
_RANGE = rf"{NUMBER.pattern}(?:(?: to |[-–]| bis | a | à )\d{{1,9}})?"
FIGURE = re.compile(
    rf"[$€£¥₹] ?{NUMBER.pattern}{_SCALE}|{_RANGE}(?: ?[%€£円]|[ -](?:{_UNIT})\b|日|年|時間|天|元)", re.IGNORECASE
)
"""A number with its currency or unit. Any other may be a year, a form or a step of a list."""

_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---[ \t]*\r?\n", re.DOTALL)
# An initial, "No." or "Inc." ends no sentence.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St|No|vs|ca)\.)(?<!\b(?:Mrs|Inc|Ltd)\.)\s+(?![a-z])|(?<=[。！？])"
)
# A line goes on if it was wrapped: the next starts in the middle of a sentence, or this one is full and unfinished.
_WRAP = re.compile(r"(?<![.!?:])\n(?= *[a-z(\d$€£])|(?<=[^\n]{69}[^\n.!?:])\n")
_HEADINGS = {"h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6, "summary": 7, "dt": 7}
_BLOCKS = frozenset({*_HEADINGS, "p", "li", "tr", "div", "dd", "br", "ul", "ol", "section", "blockquote"})
_UNREAD = frozenset({"script", "style", "nav", "footer", "pre", "title"})


class Passage(NamedTuple):
    """What stands under one heading."""

    headings: tuple[str, ...]
    """From the outermost."""
    paragraphs: list[list[str]]
    """Each as its sentences. An item of a list and a row of a table count as paragraphs."""

    @property
    def text(self) -> str:
        return "\n".join([*self.headings[-1:], *map(" ".join, self.paragraphs)])


def passages_of(text: str) -> list[Passage]:
    """Markdown, HTML and plain text take one way, as each of them is Markdown."""
    from markdown_it import MarkdownIt

    reader, text = _Reader(), text.replace("\xa0", " ")
    reader.feed(MarkdownIt().enable("table").disable("code").render(_FRONT_MATTER.sub("", text)) + "<p>")
    return [passage for passage in reader.passages if passage.paragraphs or passage.headings]


def sentences(text: str) -> Iterator[str]:
    parts = (part for line in text.split("\n") for part in _SENTENCE_END.split(line))
    return (" ".join(part.split()) for part in parts if part.strip())


def numbers_in(text: str) -> set[str]:
    """Digits alone, so that 4,95 in one language is 4.95 in another."""
    return {re.sub(r"[.,]00$|\D", "", number) for number in re.findall(r"\d+(?:[.,]\d+)*", normalise(text))}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.passages = [Passage((), [])]
        self._headings: dict[int, str] = {}
        self._pieces: list[str] = []
        self._level = self._unread = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unread += tag in _UNREAD
        if tag in _BLOCKS:
            self._end_block()
            self._level = _HEADINGS.get(tag, 0)
        elif tag in ("td", "th") and (row := "".join(self._pieces).strip()):
            self._pieces = [row, " | "]

    def handle_endtag(self, tag: str) -> None:
        self._unread -= tag in _UNREAD and self._unread > 0
        if tag in _BLOCKS:
            self._end_block()

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self._pieces.append(data)

    def _end_block(self) -> None:
        text, level = "".join(self._pieces).strip(), self._level
        self._pieces, self._level = [], 0
        if text and level:
            self._headings = {depth: name for depth, name in self._headings.items() if depth < level}
            self._headings[level] = " ".join(text.split())
            self.passages.append(Passage(tuple(self._headings.values()), []))
        elif text:
            self.passages[-1].paragraphs.extend(
                filter(None, map(list, map(sentences, _WRAP.sub(" ", text).split("\n"))))
            )
