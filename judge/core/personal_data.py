"""Finds emails, phones, card and bank numbers and secrets by their shape. Names and addresses have none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["email", "phone", "card", "bank", "secret"]

# Patterns stay text until they are needed, so that importing this module costs nothing.
_EMAIL = r"(?<![A-Za-z0-9À-ɏ._%+-])[A-Za-z0-9À-ɏ._%+'-]{1,64}@(?:[A-Za-z0-9À-ɏ-]{1,63}\.){1,8}[A-Za-z]{2,24}"
_FILE_NAME = r"(?i)\.(png|jpe?g|gif|webp|svg|avif)$"
_KEY = (
    r"(?<![A-Za-z0-9_-])(?:"
    r"sk-(?=[\w-]{0,200}\d|[\w-]{32})[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|AIza[\w-]{30,}|hf_[A-Za-z0-9]{30,}"
    r"|shp(?:at|ca|pa|ss)_\w{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"
    r")|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[\s\w+/=:,]+-----END [A-Z ]{0,20}PRIVATE KEY-----)?"
)
_NAMED_SECRET = (
    r"(?i)(?:(?:password|passwd|passcode|api[ _-]?key|(?:access|auth|api)[ _-]?token|secret(?:[ _-]?key)?)"
    r"[\"']?(?: is:?| ?[:=]) ?[\"'`*]{0,2}|\bbearer |://[^\s/:@]{1,64}:(?=[^\s/@]{1,200}@))"
    r"(?P<value>[^\s\"'`*]{5,200}[^\s\"'`*.,;:)])"
)
_IBAN = r"(?i)(?<![a-z0-9])(?=([a-z]{2}\d\d(?:[ \xa0-]?[a-z0-9]){11,30}))"
_IBAN_LENGTHS = (
    "NO15 BE16 DK18 FI18 FO18 GL18 NL18 MK19 SI19 AT20 BA20 EE20 KZ20 LT20 LU20 XK20 CH21 HR21 LI21 LV21 BG22 BH22 "
    "CR22 DE22 GB22 GE22 IE22 ME22 RS22 VA22 AE23 GI23 IL23 IQ23 AD24 CZ24 ES24 MD24 PK24 RO24 SA24 SE24 SK24 TN24 "
    "VG24 PT25 IS26 TR26 FR27 GR27 IT27 MC27 MR27 SM27 AL28 AZ28 BY28 CY28 DO28 GT28 HU28 LB28 PL28 SV28 BR29 EG29 "
    "PS29 QA29 UA29 JO30 KW30 MU30 MT31 LC32 RU33"
)
_IBAN_LENGTH = {entry[:2]: int(entry[2:]) for entry in _IBAN_LENGTHS.split()}
_NAMED_ACCOUNT = (
    r"(?i)\b(?:bank[ _]account|account[ _](?:number|no\b)|acct|routing|sort[ _]code|kontonummer)"
    r"(?:[ _]number)?(?: is)?[ .:#\"*]{0,5}(?P<value>\d(?:[ -]?\d){5,16})(?!\d)"
)
_CARD = (
    r"(?<![A-Za-z0-9+])(?<![A-Za-z0-9]-)(?<!\d\.)"
    r"(?=(\d{13,19}|\d{4}(?P<gap>[ \xa0.‑–-])(?:\d{6}(?P=gap)\d{4,5}|\d{4}(?P=gap)\d{4}(?P=gap)\d{1,4}))"
    r"(?![A-Za-z0-9]))"
)
# Postal tracking numbers come in fours too, and one in ten passes the Luhn check.
_TRACKING_START = r"\b9\d{3}(?: \d{4})? $"
_ISSUER = r"4(\d{12}|\d{15}|\d{18})|(5[0-8]|2[2-7]|35|6\d)\d{14,17}|3[47]\d{13}|3[0689]\d{12}"
_GAP = r"[ \xa0\u202f.‑–-]"
_PHONE = (
    r"(?<![A-Za-z0-9#$€£¥_=/+])(?<![A-Za-z0-9]-)(?<!\d[.,:])"
    rf"(?:\+ ?|\(\+?)?\d{{1,15}}(?:(?:\){_GAP}?|{_GAP}?\((?=\d{{1,4}}\))|{_GAP}|/)\d{{1,10}}){{0,7}}"
    r"(?![A-Za-z0-9%]|[,:]\d)"
)
_NORTH_AMERICAN = rf"(?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}"
_DATE_OR_AMOUNT = (
    r"\d{4}([./-])[01]?\d\1[0-3]?\d(?!\d)|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)\d\d(?!\d)|\+?[\d ]+\.\d\d$"
    r"|[0-3]\d([./])[01]\d\3\d\d(?:$|[ -])|[0-2]\d\.[0-5]\d[–-][0-2]\d\.[0-5]\d$|\d{1,3}(?:\.\d{1,3}){3}$"
)
_CURRENCY = r"(?i) ?(?:[$€£¥]|(?:usd|eur|gbp|dollars|euros?|kr)\b)"
_LABEL = (
    r"(?i)(?P<phone>phone|t[eé]l[eé](?:f[oó]n|phon)|\b(?:t[eé]l|mobil\w*|m[oó]vil|cell|handy|fax|whatsapp|sms|dial"
    r"|call(?:ed|ing|back)?|ring|text me|reach\w*|contact|my number)\b|電話|电话)"
    r"|(?P<card>card\b|visa|amex|paid|charged|karte\b|carte\b|tarjeta)"
    r"|(?P<other>order(?!ed)|track|invoice|parcel|shipment|ticket|serial|barcode|receipt|bestell|sendung|pedido"
    r"|commande|\b(?:ref|reference|sku|ean|gtin|upc|isbn|imei|rma|case|item|product|id)(?![a-z]))"
)
_LABEL_REACH = 32
_TWO_DIGIT_COUNTRY = r"2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]"


@dataclass(frozen=True, slots=True)
class PersonalDetail:
    kind: Kind
    start: int
    end: int
    value: str
    """The same for every spelling: `+44 7700 900123` and `07700-900123` agree."""


def find_personal_data(text: str) -> list[PersonalDetail]:
    """In the order of the text, never overlapping. A date, a price, or an order or tracking number is none."""
    findings: list[PersonalDetail] = []
    # The shortest of the numbers has six digits, and most texts have fewer.
    has_number = re.match(r"(?:\D*+\d){6}", text)
    finders = (_secrets, _emails, _bank_numbers, _cards, _phones) if has_number else (_secrets, _emails)
    for finder in finders:
        found: list[PersonalDetail] = []
        for finding in sorted(finder(text), key=lambda finding: finding.start):
            if not found or finding.start >= found[-1].end:
                found.append(finding)
        text = _blanked(text, found)
        findings += found
    return sorted(findings, key=lambda finding: finding.start)


def national_number(phone: str) -> str:
    """The digits of a phone number without its country code and trunk prefix."""
    digits = _digits(phone)
    if "+" in phone or digits.startswith("00"):
        digits = re.sub(rf"^0*(?:[17]|{_TWO_DIGIT_COUNTRY}|\d{{3}})", "", digits)
    return digits[1:] if len(digits) == 11 and digits[0] == "1" else digits.lstrip("0")


def _blanked(text: str, findings: list[PersonalDetail]) -> str:
    pieces, position = [], 0
    for finding in findings:
        pieces += [text[position : finding.start], "\0" * (finding.end - finding.start)]
        position = finding.end
    return "".join(pieces) + text[position:]


def _digits(text: str) -> str:
    return "".join(str(int(character)) for character in text if character.isdecimal())


def _label_before(text: str, position: int) -> str | None:
    """What the nearest words of its sentence say that a number is: a phone, a card, or something other."""
    before = re.split(r"(?<=\w{4})[.!?]\s|\d{4}|\0", text[max(0, position - _LABEL_REACH) : position])[-1]
    labels = [match.lastgroup for match in re.finditer(_LABEL, before)]
    return labels[-1] if labels else None


def _secrets(text: str) -> Iterator[PersonalDetail]:
    for match in re.finditer(_KEY, text, re.ASCII):
        yield PersonalDetail("secret", *match.span(), match[0])
    for match in re.finditer(_NAMED_SECRET, text):
        value = match["value"].partition("@")[0] if match[0].startswith("://") else match["value"]
        # "Your password is case-sensitive" gives nothing away.
        if re.search(r"[A-Za-z]", value) and re.search(r"\d", value) and not re.search(r"://|\d-[a-z]{4}", value):
            yield PersonalDetail("secret", match.start("value"), match.start("value") + len(value), value)


def _emails(text: str) -> Iterator[PersonalDetail]:
    for match in re.finditer(_EMAIL, text) if "@" in text else ():
        address = match[0].lstrip("._'-")
        if not address.startswith("@") and not re.search(_FILE_NAME, address):
            yield PersonalDetail("email", match.end() - len(address), match.end(), address.lower())


def _bank_numbers(text: str) -> Iterator[PersonalDetail]:
    for match in re.finditer(_IBAN, text):
        length = _IBAN_LENGTH.get(match[1][:2].upper(), 0)
        places = [place for place, character in enumerate(match[1]) if character.isalnum()][:length]
        iban = "".join(match[1][place] for place in places).upper()
        if length and len(iban) == length and iban.isascii() and _passes_mod_97(iban):
            yield PersonalDetail("bank", match.start(), match.start() + places[-1] + 1, iban)
    for match in re.finditer(_NAMED_ACCOUNT, text):
        yield PersonalDetail("bank", *match.span("value"), _digits(match["value"]))


def _passes_mod_97(iban: str) -> bool:
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1


def _cards(text: str) -> Iterator[PersonalDetail]:
    for match in re.finditer(_CARD, text):
        digits, start = _digits(match[1]), match.start()
        if match["gap"]:
            is_other = re.search(_TRACKING_START, text[max(0, start - 11) : start]) is not None
        else:
            is_other = _label_before(text, start) == "other"
        if not is_other and re.fullmatch(_ISSUER, digits) and passes_luhn(digits):
            yield PersonalDetail("card", *match.span(1), digits)


def passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10 == 0


def _phones(text: str) -> Iterator[PersonalDetail]:
    search, end = re.compile(_PHONE).search, 0
    while match := search(text, end):
        start, end = match.span()
        if end - start < 7:
            continue
        if match[0].startswith("(") and ")" not in match[0]:
            start += 1
        # What follows a North American number, such as "24/7", is not part of it.
        if whole := re.match(rf"(?:\+(?=1))?{_NORTH_AMERICAN}(?= )", text[start:end]):
            end = start + whole.end()
        if _is_phone(text[start:end], _label_before(text, start)) and not re.match(_CURRENCY, text[end : end + 9]):
            yield PersonalDetail("phone", start, end, national_number(text[start:end]))


def _is_phone(number: str, label: str | None) -> bool:
    digits = _digits(number)
    if not 7 <= len(digits) <= 15 or re.match(_DATE_OR_AMOUNT, number):
        return False
    if "+" in number:
        return len(digits) >= 8
    if label in ("phone", "other"):
        return label == "phone" or bool(re.fullmatch(_NORTH_AMERICAN, number) and "(" in number)
    if re.fullmatch(_NORTH_AMERICAN, number):
        return True
    if number.isdecimal():
        return re.fullmatch(r"07\d{9}|0[467]\d{8}|01[5-7]\d{8,9}", digits) is not None
    return digits[0] == "0" and 9 <= len(digits) <= (15 if digits[1] == "0" else 12)
