"""Drafts that need no model: a document's own questions, headings and figures, answered in its own words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

from judge.core.digests import digest
from judge.core.golden_set import Document
from judge.core.language import detect_language
from judge.core.text import count_words
from judge.set_tools.passages import FIGURE, NUMBER, Passage, passages_of

_ANSWER_WORDS = 45
_LONGEST_SENTENCE = 70
_LONGEST_HEADING = 10
_MOST_FIGURES = 2
_QUESTION_LABEL = re.compile(r"^(?:(?:Q|A|Question|Answer)\s?\d*[:.]|\d+[.)])\s+")
# A page's own rhetoric and navigation open otherwise: "Need more help?", "Was this useful?"
_ENGLISH_QUESTION = re.compile(
    r"(?!(?:was|did) (?:this|that|you)\b)(?:wh|how|(?:if|i|my|can|could|do|does|did|is|are|am|was|will|would"
    r"|should|may|must|has)\b)",
    re.IGNORECASE,
)
_COUNT = re.compile(rf"(?<= )(?=\d{{1,3}} [a-zà-ÿ]{{4}}){NUMBER.pattern}")
_NO_TOPIC = re.compile(
    r"overview|introduction|summary|notes?|contents|table of contents|see also|related.*|examples?|faqs?|next steps",
    re.IGNORECASE,
)


class _Wording(NamedTuple):
    about: str
    missing: str


_WORDINGS = {
    "en": _Wording("Can you tell me about {}?", "What is the missing figure?"),
    "es": _Wording("¿Qué me pueden decir sobre {}?", "¿Qué cifra falta?"),
    "de": _Wording("Was gilt beim Thema {}?", "Welche Zahl fehlt?"),
    "fr": _Wording("Que pouvez-vous me dire sur {} ?", "Quel est le chiffre manquant ?"),
}
_IN_ANY_LANGUAGE = _Wording("{}?", "___?")


@dataclass(frozen=True, slots=True)
class DraftCase:
    document: Document
    key: str
    """Of what it was drafted from, so that it is not drafted twice."""
    kind: str
    language: str | None
    messages: list[str]
    quotes: list[str]
    expect: dict[str, Any]
    notes: str
    faults: dict[str, str] = field(default_factory=dict)


class _Extract(NamedTuple):
    source: str
    message: str
    quotes: list[str]
    figures: list[str]


def extract_drafts(document: Document) -> list[DraftCase]:
    """The best first: the document's questions, then its headings and figures in turn."""
    passages = passages_of(document.text)
    language = language_of(passages)
    wording = _WORDINGS.get(language or "en", _IN_ANY_LANGUAGE)
    questions = [found for passage in passages for found in _questions(passage, language)]
    asked = {quote for found in questions for quote in found.quotes}
    headings = [one for passage in passages if (one := _heading(passage, wording)) and asked.isdisjoint(one.quotes)]
    tested = {(quote, figure) for one in (*questions, *headings) for quote in one.quotes for figure in one.figures}
    gaps = [one for passage in passages for one in _gaps(passage, wording) if (*one.quotes, *one.figures) not in tested]
    for found in (questions, headings):
        found.sort(key=lambda one: not one.figures)
    ordered = [*questions, *(one for pair in zip_longest(headings, gaps) for one in pair if one)]
    return [
        DraftCase(
            document,
            digest([document.id, *one])[:8],
            "answerable",
            language,
            [one.message],
            one.quotes,
            {"answer": "".join(quote + (" " if _is_finished(quote) else "\n") for quote in one.quotes).strip()}
            | ({"text": one.figures} if one.figures else {}),
            f"Made with no model, from {one.source} of the document.",
        )
        for one in ordered
    ]


def language_of(passages: list[Passage]) -> str | None:
    return detect_language(" ".join(passage.text for passage in passages[:20]))


def _questions(passage: Passage, language: str | None) -> Iterator[_Extract]:
    paragraphs = [list(passage.headings[-1:]), *passage.paragraphs]
    paragraphs = [[_QUESTION_LABEL.sub("", sentence) for sentence in paragraph] for paragraph in paragraphs]
    for number, paragraph in enumerate(paragraphs):
        # A question in the middle of a paragraph is the writer's, not a customer's.
        if (
            paragraph
            and _is_question(question := paragraph[0])
            and (language != "en" or _ENGLISH_QUESTION.match(question))
        ):
            quotes = _answer([paragraph[1:], *paragraphs[number + 1 : number + 12]])
            if quotes and 3 <= count_words(question) <= _ANSWER_WORDS:
                yield _Extract("a question", question, quotes, _figures(quotes, question))


def _heading(passage: Passage, wording: _Wording) -> _Extract | None:
    topic, quotes = _topic(passage), _answer(passage.paragraphs)
    if not (topic and quotes) or _is_question(passage.headings[-1]) or count_words(" ".join(quotes)) < 4:
        return None
    return _Extract("a heading", wording.about.format(topic), quotes, _figures(quotes, topic))


def _gaps(passage: Passage, wording: _Wording) -> Iterator[_Extract]:
    """A sentence with its figure left out is the one question that surely has that figure as its answer."""
    topic = _topic(passage)
    for sentence in (_QUESTION_LABEL.sub("", one) for paragraph in passage.paragraphs for one in paragraph):
        is_whole = sentence.endswith((".", "。")) or " | " in sentence
        if is_whole and (3 if topic else 7) <= count_words(sentence) <= _ANSWER_WORDS and not sentence[0].islower():
            pattern = FIGURE if FIGURE.search(sentence) else _COUNT
            for figure in [one for one in dict.fromkeys(pattern.findall(sentence)) if one not in topic][:_MOST_FIGURES]:
                gapped = pattern.sub(lambda found: _blank(found[0]) if found[0] == figure else found[0], sentence)  # noqa: B023
                message = f'{topic}{": " * bool(topic)}"{gapped}" {wording.missing}'
                yield _Extract("a figure", message, [sentence], [figure])


def _blank(figure: str) -> str:
    return re.sub(r"\d(?:.*\d)?", "___", figure)


def _topic(passage: Passage) -> str:
    """The heading, after the one above it unless it repeats that."""
    names = [_QUESTION_LABEL.sub("", name).rstrip(".:") for name in passage.headings]
    names = [n for n in names if n and count_words(n) <= _LONGEST_HEADING and not (_NO_TOPIC.fullmatch(n) or "?" in n)]
    if len(names) > 1 and names[-2].casefold().removesuffix("s") not in names[-1].casefold():
        return f"{names[-1]} ({names[-2]})"
    return names[-1] if names else ""


def _answer(paragraphs: list[list[str]]) -> list[str]:
    """The opening sentences of the first paragraph, and of the list that it leads into."""
    quotes: list[str] = []
    for paragraph in takewhile(lambda one: not (one and _is_question(one[0])), paragraphs):
        if re.fullmatch(r"\(.*\)", " ".join(paragraph)):
            continue
        for sentence in takewhile(lambda one: not _is_question(one), paragraph):
            is_full = count_words(" ".join(quotes)) >= _ANSWER_WORDS and not quotes[-1].endswith(":")
            if is_full or count_words(sentence) > _LONGEST_SENTENCE:
                return _whole(quotes)
            quotes.append(sentence)
        if count_words(" ".join(quotes)) > 2 and not any(quote.endswith(":") for quote in quotes):
            break
    return _whole(quotes)


def _whole(quotes: list[str]) -> list[str]:
    """Nothing, where all there is to quote is a label or the start of a list."""
    quotes = quotes[:-1] if quotes and quotes[-1].endswith(":") else quotes
    return quotes if any(_is_finished(quote) or quote.endswith(":") for quote in quotes) else []


def _is_finished(sentence: str) -> bool:
    return sentence.rstrip('")”').endswith((".", "!", "。"))


def _figures(quotes: list[str], asked: str) -> list[str]:
    """Those of the first sentence that has any. A later one may be beside the point."""
    found = ([figure for figure in FIGURE.findall(quote) if figure not in asked] for quote in quotes[:2])
    return list(dict.fromkeys(next(filter(None, found), [])))[:_MOST_FIGURES]


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))
