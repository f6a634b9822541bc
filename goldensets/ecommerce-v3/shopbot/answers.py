"""Answers a question by quoting the help pages, or admits that they don't say."""

from datetime import date
from functools import cache

from shopbot.knowledge import Index, Section, all_sections, find_section
from shopbot.reply import Reply
from shopbot.text import sentences, terms

NOT_FOUND = {
    "en": "Sorry, I couldn't find an answer to that. Would you like to talk to a person?",
    "es": "Lo siento, no he encontrado la respuesta. ¿Quieres hablar con una persona?",
    "de": "Dazu habe ich leider keine Antwort gefunden. Möchten Sie mit einer Person sprechen?",
    "fr": "Désolé, je n'ai pas trouvé de réponse. Voulez-vous parler à un conseiller ?",
}
_AUTHORITY = {"policy": 1.0, "guide": 0.7, "blog": 0.4}
_OPENING_BONUS = 1.1
_BACKGROUND_WEIGHT = 0.4
_ENOUGH_COVERAGE = 0.42
_PASSAGES = 3
_FAULTY = set(terms("faulty"))
_HOW_TO = set(terms("how to"))


def answer_question(question: str, background: str, language: str, today: date, reply: Reply) -> None:
    """`background` is what the customer said around the question. It steers the search, and need not be covered."""
    index = _current_pages(language, today)
    around = {index.respell(term) for term in terms(background, language)}
    asked = {index.respell(term) for term in terms(question, language)} or around
    if not asked:
        reply.ask("details")
        return
    scores = index.scores(dict.fromkeys(around, _BACKGROUND_WEIGHT) | dict.fromkeys(asked, 1.0))
    ranked = sorted(scores, key=lambda section: -scores[section] * _standing(section))[:_PASSAGES]
    for section in ranked:
        reply.cite(section.document, section.text, section.digest)
    if ranked and index.coverage(asked - _HOW_TO or asked, ranked[0]) >= _ENOUGH_COVERAGE:
        reply.say(*_best_sentences(ranked[0], asked))
    elif asked & _FAULTY:  # there are too many ways to describe what broke for a page to cover them
        quote_policy("warranty", "Warranty claims", reply)
    else:
        reply.say(NOT_FOUND[language])


def cite_policy(document: str, heading: str, reply: Reply) -> str:
    section = find_section(document, heading)
    reply.cite(section.document, section.text, section.digest)
    return section.text


def quote_policy(document: str, heading: str, reply: Reply) -> None:
    reply.say(cite_policy(document, heading, reply))


@cache
def _current_pages(language: str, today: date) -> Index:
    current = (section for section in all_sections() if section.language == language and today <= section.valid_until)
    return Index(current, language)


def _standing(section: Section) -> float:
    """A policy outranks a blog post, and a page opens with what most people want to know."""
    return _AUTHORITY.get(section.kind, 1.0) * (_OPENING_BONUS if section.opens_page else 1.0)


def _best_sentences(section: Section, asked: set[str]) -> list[str]:
    """The sentences that share most with the question."""
    shared = {sentence: len(asked & set(terms(sentence, section.language))) for sentence in sentences(section.text)}
    return [sentence for sentence, count in shared.items() if count == max(shared.values())]
