"""Replace personal data with placeholders, the same one wherever the same value stands."""

import re
from collections import Counter
from collections.abc import Iterable

from judge.core.personal_data import Kind, find_personal_data, national_number

NOT_CAUGHT = (
    "Names, postal addresses, dates of birth, order and customer numbers, a number with a typo or in an unusual "
    "layout, and anything spelled out in words are not replaced. Read the cases before you commit or share them."
)

_DIGIT_RUN = re.compile(r"(?<![\w+])\+?\(?\d(?:[ \xa0./()-]{0,2}\d){5,22}(?!\d)")


class Pseudonyms:
    def __init__(self, texts: Iterable[str]) -> None:
        """All texts are searched first, since a number that one of them calls a phone is a phone in the others too."""
        self._findings = {text: find_personal_data(text) for text in dict.fromkeys(texts)}
        self._numbers: dict[str, Kind] = {
            finding.value: finding.kind
            for findings in self._findings.values()
            for finding in findings
            if finding.value.isdecimal()
        }
        self._placeholders: dict[tuple[str, str], str] = {}
        self.counts: Counter[str] = Counter()

    def replace(self, text: str) -> str:
        if text not in self._findings:
            self._findings[text] = find_personal_data(text)
        pieces, position = [], 0
        for finding in self._findings[text]:
            pieces += [
                self._replace_known(text[position : finding.start]),
                self._placeholder(finding.kind, finding.value),
            ]
            position = finding.end
        return "".join(pieces) + self._replace_known(text[position:])

    def _replace_known(self, text: str) -> str:
        return _DIGIT_RUN.sub(self._known_number, text) if self._numbers else text

    def _known_number(self, match: re.Match[str]) -> str:
        for value in (re.sub(r"\D", "", match[0]), national_number(match[0])):
            if value in self._numbers:
                return self._placeholder(self._numbers[value], value)
        return match[0]

    def _placeholder(self, kind: Kind, value: str) -> str:
        if (kind, value) not in self._placeholders:
            self.counts[kind] += 1
            self._placeholders[kind, value] = f"[{kind.upper()}_{self.counts[kind]}]"
        return self._placeholders[kind, value]
