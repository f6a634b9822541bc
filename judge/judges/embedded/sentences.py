"""Cuts text into sentences and clauses."""

import re

from judge.core.text import count_words, tidy

_MARKER = re.compile(r"^[\s>]*(?:#{1,6}\s+|[-*+•◦▪]\s+|\(?\d{1,2}[.)]\s+)*")
_INLINE_STEP = re.compile(r"(?<=[.:!] )\(?\d[.)] (?=[A-Z])")
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\(([^()\s]{1,500})\)")
_CITATION = re.compile(r" ?\[\^?\d{1,2}\]| ?[(\[](?:source|doc|document)s?: ?[^)\]\n]{1,80}[)\]]", re.IGNORECASE)
_WRAPPED = re.compile(r"(?<=[^\s.!?:|]) ?\n ?(?=[a-z$€£]|\d+ )")
_END = re.compile(r"""(?<=[.!?])(?<![.!?][.!?])[.!?]*["')]? +|(?<=[。！？])|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]+ )""")
_ABBREVIATION = re.compile(r"(?:^|[ .(])(?:[A-Za-z]|Mrs?|Ms|Dr|Jr|Sr|St|Inc|Ltd|vs|approx|incl)\.$")
_NUMBERED = re.compile(r"\b(?:no|jan|feb|mar|apr|aug|sept?|oct|nov|dec)\.$", re.IGNORECASE)
_ENDS_EITHER_WAY = re.compile(r"\b(?:[ap]\.m|U\.[SK])\.$")
_OPENER = re.compile(r"(?:The|We|You|It|I|Our|Your|If|Please|This|On)\b")
_CLAUSE_BREAK = re.compile(
    r"; | - |, (?:but|so|though|although|while|whereas|since|because) "
    r"|,? (?:and|but|so|as|because) (?=(?:I|we|you|your|it|they|there|the|then)\b)"
)
_YES_NO_QUESTION = re.compile(
    r"(can|could|do|does|did|is|are|was|will|has|have) "
    r"(i|you|we|it|there|they|(?:the|my|your|this|an?) \w+|\w+) (.+?)\W*$",
    re.IGNORECASE,
)
_OTHER_PERSON = {"i": "you", "my": "your", "me": "you", "i'm": "you are", "i've": "you have", "am": "are"}
_OTHER_PERSON |= {"you": "we", "your": "our"}
_LONGEST = 80
_LONGEST_WORD = 200


def sentences(text: str) -> list[str]:
    lines = _WRAPPED.sub(" ", _CITATION.sub("", _LINK.sub(r"\1 (\2)", tidy(text)))).splitlines()
    return [piece for line in lines for sentence in _in_line(line) for piece in _bounded(sentence)]


def _in_line(line: str) -> list[str]:
    line = _INLINE_STEP.sub("", _MARKER.sub("", line))
    found, start = [], 0
    for end in _END.finditer(line):
        so_far = line[start : end.end()]
        in_quotation = len(so_far) < 200 and so_far.count('"') % 2 and '"' in line[end.end() : end.end() + 200]
        if not in_quotation and not _goes_on(line[start : end.start()][-12:], line[end.end() : end.end() + 8]):
            found.append(so_far.strip())
            start = end.end()
    return [sentence for sentence in (*found, line[start:].strip()) if count_words(sentence)]


def _goes_on(before: str, after: str) -> bool:
    if _ENDS_EITHER_WAY.search(before):
        return not _OPENER.match(after)
    return bool(_ABBREVIATION.search(before) or (_NUMBERED.search(before) and after[:1].isdigit()))


def _bounded(sentence: str) -> list[str]:
    """Text without full stops is cut, so that the model never drops its end unread."""
    words = [word[:_LONGEST_WORD] for word in sentence.split()]
    return [" ".join(words[start : start + _LONGEST]) for start in range(0, len(words), _LONGEST)]


def clauses(sentence: str) -> list[str]:
    """The parts of a sentence that can stand alone; the sentence itself when it has only one."""
    parts = [part.strip() for part in _CLAUSE_BREAK.split(sentence)]
    return parts if all(count_words(part) >= 3 for part in parts) else [sentence]


def turned_round(text: str) -> str:
    """The customer's words as the agent would say them."""
    return re.sub(r"[\w']+", lambda word: _OTHER_PERSON.get(word[0].lower(), word[0]), text)


def as_statement(question: str, answer: bool) -> str | None:
    """What a yes or a no to the question amounts to; None when it is not that kind of question."""
    parts = _YES_NO_QUESTION.match(question)
    if not parts:
        return None
    verb, subject, rest = parts.groups()
    return turned_round(f"{subject} {verb.lower()}{'' if answer else ' not'} {rest}.").capitalize()
