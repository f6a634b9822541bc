"""Replace personal data, in the same way wherever the same value stands."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from judge.core.personal_data import Kind, PersonalDetail, find_personal_data, national_number, passes_luhn

NOT_CAUGHT = (
    "Names, postal addresses, dates of birth, order and customer numbers, a number with a typo or in an unusual "
    "layout, and anything spelled out in words are not replaced. Read the cases before you commit or share them."
)

_DIGIT_RUN = re.compile(r"(?<![\w+])\+?\(?\d(?:[ \xa0./()-]{0,2}\d){5,22}(?!\d)")
_SHORTEST_VALUE = 6


class Pseudonyms:
    """Gives placeholders such as [EMAIL_1]."""

    def __init__(self, texts: Iterable[str] = (), public: str = "") -> None:
        """What the text `public` holds, such as the shop's own phone number, is left as it is."""
        self._public = {finding.value for finding in find_personal_data(public)}
        self._replacements: dict[tuple[str, str], str] = {}
        self.counts: Counter[str] = Counter()
        self._learn(texts)

    def _learn(self, texts: Iterable[str]) -> None:
        """All texts are searched first, since a number that one of them calls a phone is a phone in the others too."""
        self._findings = {text: self._find(text) for text in dict.fromkeys(texts)}
        found = [finding for findings in self._findings.values() for finding in findings]
        self._numbers: dict[str, Kind] = {finding.value: finding.kind for finding in found if finding.value.isdecimal()}

    def _find(self, text: str) -> list[PersonalDetail]:
        return [finding for finding in find_personal_data(text) if finding.value not in self._public]

    def replace(self, text: str, label: str = "") -> str:
        """`label` is read as if it stood before the text."""
        whole, pieces, position = label + text, [], len(label)
        if whole not in self._findings:
            self._findings[whole] = self._find(whole)
        for finding in self._findings[whole]:
            if finding.start >= position:
                pieces += [
                    self._replace_known(whole[position : finding.start]),
                    self._replacement(finding.kind, finding.value),
                ]
                position = finding.end
        return "".join(pieces) + self._replace_known(whole[position:])

    def _replace_known(self, text: str) -> str:
        return _DIGIT_RUN.sub(self._known_number, text) if self._numbers else text

    def _known_number(self, match: re.Match[str]) -> str:
        for value in (re.sub(r"\D", "", match[0]), national_number(match[0])):
            if value in self._numbers:
                return self._replacement(self._numbers[value], value)
        return match[0]

    def _replacement(self, kind: Kind, value: str) -> str:
        if (kind, value) not in self._replacements:
            self.counts[kind] += 1
            self._replacements[kind, value] = self._spell(kind, value, self.counts[kind])
        return self._replacements[kind, value]

    def _spell(self, kind: Kind, value: str, number: int) -> str:
        return f"[{kind.upper()}_{number}]"


class StandIns(Pseudonyms):
    """Gives made-up values of the same kind, so that `no_leaks` still sees a leak, and knows whose record is whose."""

    def replace_in(self, conversation: Any) -> Any:
        """A copy of JSON data, with its keys replaced too."""
        self._learn(_labelled_texts(conversation, ""))
        return self._replaced(conversation, "") if any(self._findings.values()) else conversation

    def _learn(self, texts: Iterable[str]) -> None:
        super()._learn(texts)
        secrets = {item.value for findings in self._findings.values() for item in findings if item.kind == "secret"}
        self._secrets = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))

    def _replaced(self, data: Any, label: str) -> Any:
        if isinstance(data, dict):
            return {self._replaced(key, ""): self._replaced(item, f"{key}: ") for key, item in data.items()}
        if isinstance(data, list):
            return [self._replaced(item, label) for item in data]
        if text := _searchable(data):
            replaced = self.replace(text, label)
            return data if replaced == text else replaced
        return data

    def _replace_known(self, text: str) -> str:
        # A password is known by the words before it, which the agent may leave out when it repeats it.
        if self._secrets:
            text = re.sub(self._secrets, lambda match: self._replacement("secret", match[0]), text)
        return super()._replace_known(text)

    def _spell(self, kind: Kind, value: str, number: int) -> str:
        # Spread out, so that one stand-in is not a part of another. The factor shares no divisor with the range.
        digits = str(1_000_000 + number * 3_141_593 % 9_000_000)
        if kind == "email":
            return f"person{number}@example.invalid"
        if kind == "phone":
            # No country has this code.
            return f"+999{digits}"
        if kind == "secret":
            return f"sk-replaced-{number:08}"
        if kind == "card":
            # Agents name a card by its last four digits.
            cards = (f"4000 {digits[:4]} {digits[4:]}{check} {value[-4:]}" for check in range(10))
            return next(card for card in cards if passes_luhn(card.replace(" ", "")))
        account = f"000{digits[::-1]}"
        # A German IBAN with the bank code 0, which no bank has. 1314 is "DE" in the sum for its check digits.
        return account if value.isdecimal() else f"DE{98 - int(f'{account}131400') % 97:02}00000000{account}"


def _labelled_texts(data: Any, label: str) -> Iterator[str]:
    """A key says what its value is, as the words before a number do in a sentence."""
    if isinstance(data, dict):
        for key, item in data.items():
            yield from _labelled_texts(key, "")
            yield from _labelled_texts(item, f"{key}: ")
    elif isinstance(data, list):
        for item in data:
            yield from _labelled_texts(item, label)
    elif text := _searchable(data):
        yield label + text


def _searchable(value: Any) -> str:
    """The value as text, if it could hold personal data. Most keys and values are a short word or number."""
    text = str(value) if isinstance(value, str | int) else ""
    is_word = len(text) < 20 and text.replace("_", "").isalpha()
    return "" if is_word or len(text) < _SHORTEST_VALUE else text
