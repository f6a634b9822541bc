"""Cuts text into lines, sentences, clauses and words, and says which words carry content."""

import re
import unicodedata
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache

from judge.core.text import HAN_OR_KANA, count_words, normalise, tidy

_MARKER = re.compile(r"[\s>]*(?:(#{1,6})\s+|([-*+•◦▪]|\(?\d{1,2}[.)])\s+)?")
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\(([^()\s]{1,500})\)")
_CITATION = re.compile(r" ?\[\^?\d{1,2}(?:, ?\d{1,2})*\]| ?[(\[](?:source|doc|document)s?: ?[^)\]\n]{1,80}[)\]]", re.I)
_WRAPPED = re.compile(r"(?<=[^\s.!?:|]) ?\n ?(?=[a-z$€£]|\d+ )")
_TABLE = re.compile(r"^ *(\|.+\|) *\n *\|[-:| ]+\n((?: *\|.+\n?)+)", re.MULTILINE)
_END = re.compile(
    r"""(?<=[.!?])(?<![.!?][.!?])[.!?]*["')]? +|(?<=。)|(?<=[^\x00-\u2e7f][!?])|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]+ )"""
)
_ABBREVIATION = re.compile(r"(?:^|[ .(])(?:[A-Za-z]|Mrs?|Ms|Dr|Jr|Sr|St|Nr|Inc|Ltd|vs|approx|incl|ca|bzw|inkl)\.$")
_CLAUSE_BREAK = re.compile(
    r"; | - |,? (?:but(?! not )|aber|pero|mais) |, (?:so|though|although|while|whereas) "
    r"|,? and (?=(?:I|we|you|your|it|they|there)\b)|, and (?=the |\w+ly, )|, (?=(?:and )?(?:please|feel free|let me)\b)"
)
_CONDITION = re.compile(r"(?:if|once|when|wenn|falls|si) ", re.IGNORECASE)
_WORD = re.compile(rf"(?:{HAN_OR_KANA}){{1,2}}|[^\W\d_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")
# Grammar and discourse words of three letters or more, in seven European languages.
_GRAMMAR = frozenset(
    _WORD.findall("""
    about above according actually additionally after again against all already also although and another any anything
    appears are aren because been before being below between both but can cannot could couldn currently did didn does
    doesn doing don down during each either else etc even ever following for fortunately from further furthermore get
    gets got had has hasn have haven having her here hers him his how however include includes including indeed into
    isn its itself just know like may might mine more moreover most much must nor not note now off once one only onto
    other our ours out over own per please quite really same seems shall she should simply since some something sorry
    still successfully such sure than that the their theirs them then there therefore these they this those though
    through thus too under unfortunately until upon very via was wasn well were what when where whether which while who
    whom whose why will with within won would yeah yes yet you your yours yourself
    aber alle als also auch auf aus bei beim bereits bis bitte das dass dem den der des die diese diesem diesen dieser
    dieses durch ein eine einem einen einer eines für haben hat ich ihnen ihr ihre ihrem ihren ihrer innerhalb ist
    jedoch kann kein keine können leider mit nach nicht noch nur oder sein seine sich sie sind sowie über und uns unser
    unsere vom von vor war waren wenn werden wie wir wird wurde wurden zum zur
    como con cuando del desde entre era esta está están estas este esto estos fue fueron han hay las los más muy
    nuestra nuestro para pero por puede pueden que ser sin sobre son sus también tiene tienen una uno usted
    aux avec avez ces cet cette comme dans donc elle est été était être ils les leur leurs mais nos notre nous ont par
    pas peut peuvent plus pour pouvez qui ses sont sous sur une vos votre vous
    che dal dei della delle gli nel non può sono sua suo com dos não pelo pode são seu uma você
    aan een het kunt met naar niet van voor wordt zijn
    """)
)
_SUFFIX = re.compile(r"(?<=...)(?:ations?|ments?|(?:er)?ships?|ings?|ie[sd]|ed|e[sn]|ly|ers?|(?<!s)s|y)$")
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nor|neither|cannot|without|unless|non|unable|nicht|kein\w*|nie|ohne|nunca|sin|ningun\w*"
    r"|pas|jamais|sans|aucun\w*|não|sem|senza|niet|geen|zonder|nej|inte|ikke|не|нет)\b|n't|ません|ない|不|没"
)
_ADDRESSES = re.compile(r"\b(?:your?|we|our|us|ihre?\w*|wir|sus?|usted|vous|votre|vos|nous)\b", re.IGNORECASE)
_OTHER_PERSON = {"i": "you", "i'm": "you're", "am": "are", "my": "your", "me": "you", "you": "we", "your": "our"}
_STEM_LETTERS = 6
_LONGEST = 80
_LONGEST_WORD = 200


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    depth: int
    """Negative for a heading, 0 for a paragraph, and more for a list's item the further it is indented."""
    is_item: bool


def lines(text: str) -> list[Line]:
    """A table's row becomes an item, with its first cell leading and the others under it as `header: cell`."""
    plain = _WRAPPED.sub(" ", _CITATION.sub("", _LINK.sub(r"\1 (\2)", _TABLE.sub(_table_as_list, text))))
    found = []
    for line in plain.splitlines():
        marker = _MARKER.match(line)
        assert marker
        indent = len(line) - len(line.lstrip())
        depth = len(marker[1]) - 7 if marker[1] else 1 + indent if marker[2] else indent
        if count_words(words := tidy(line[marker.end() :]).strip()):
            found.append(Line(words, depth, bool(marker[2])))
    return found


def _table_as_list(table: re.Match[str]) -> str:
    written = (table[1], *table[2].splitlines())
    header, *rows = ([cell.strip() for cell in row.strip("| ").split("|")] for row in written)
    cells = (enumerate(zip(header, row, strict=False)) for row in rows)
    return "".join(f"{'  ' if place else ''}- {name}: {cell}\n" for row in cells for place, (name, cell) in row if cell)


def sentences(text: str) -> list[str]:
    return [sentence for line in lines(text) for sentence in sentences_in(line)]


def sentences_in(line: Line) -> Iterator[str]:
    start = 0
    for end in _END.finditer(line.text):
        before, after = line.text[start : end.start()][-12:], line.text[end.end() : end.end() + 1]
        is_ordinal = before[-2:-1].isdigit() and len(before.split()[-1]) <= 3 and not line.text.isascii()
        goes_on = _ABBREVIATION.search(before) and not (before.lower().endswith(".m.") and after.isupper())
        if not goes_on and not is_ordinal:
            yield from _bounded(line.text[start : end.end()])
            start = end.end()
    yield from _bounded(line.text[start:])


def _bounded(sentence: str) -> list[str]:
    """Text without full stops is cut, so that the model never drops its end unread."""
    words = [word[at : at + _LONGEST_WORD] for word in sentence.split() for at in range(0, len(word), _LONGEST_WORD)]
    pieces = (" ".join(words[start : start + _LONGEST]) for start in range(0, len(words), _LONGEST))
    return [piece for piece in pieces if count_words(piece)]


def clauses(sentence: str) -> list[str]:
    """The parts of a sentence that can stand alone."""
    found, start = [], 0
    for turn in _CLAUSE_BREAK.finditer(sentence):
        head = sentence[start : turn.start()]
        is_unfinished = head.count("(") > head.count(")") or (_CONDITION.match(head) and ", " not in head)
        if min(count_words(head), count_words(sentence[turn.end() :])) >= 3 and not is_unfinished:
            found.append(head)
            start = turn.end()
    return [*found, sentence[start:]]


def content_spans(text: str) -> list[tuple[int, int]]:
    """Where the words stand that carry meaning. Figures are not words."""
    return [
        word.span()
        for word in _WORD.finditer(text)
        if (len(word[0]) > 2 or word[0] > "\u2e7f")
        and word[0].lower() not in _GRAMMAR
        and not any(map(str.isdigit, text[max(0, word.start() - 1) : word.end() + 1] if word[0].isascii() else ""))
    ]


def content_words(text: str) -> list[str]:
    return [text[start:end] for start, end in content_spans(text)]


@lru_cache(maxsize=16384)
def content(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.lower()))
    root = _SUFFIX.sub("", plain)
    if len(root) > 3 and (root[-1] == "e" or root[-1] == root[-2]):
        root = root[:-1]
    return root[:_STEM_LETTERS]


def coverage(text: str, known: Set[str]) -> float:
    """The share of the text's content that is known; 0 when it has none."""
    stems = content(text)
    return len(stems & known) / len(stems) if stems else 0.0


@lru_cache(maxsize=16384)
def spelled(text: str) -> str:
    """The words and numbers in order, with a space at each end, so that `in` finds a quotation."""
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", normalise(text))))


def as_words(name: object) -> str:
    """`due on` for the name `due_on` or `dueOn`."""
    return _CAMEL.sub(" ", str(name)).lower().strip()


def addresses_customer(text: str) -> bool:
    return bool(_ADDRESSES.search(text))


def turned_round(text: str) -> str:
    """A customer's English sentence as the agent would say it."""
    return re.sub(r"\w+(?:'m)?", lambda word: _OTHER_PERSON.get(word[0].lower(), word[0]), text)


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(normalise(text)))


def quote(text: str, longest: int = 160) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= longest else f'"{line[: longest - 1].rstrip()}…"'
