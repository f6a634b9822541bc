import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.core.personal_data import find_personal_data


def found(text):
    return [(finding.kind, text[finding.start : finding.end]) for finding in find_personal_data(text)]


@pytest.mark.parametrize(
    ("kind", "value", "sentence"),
    [
        ("email", "sam.o'neil+shop@mail.example.co.uk", "Write to '{}'."),
        ("email", "sam@example.com", "連絡先は{}です"),
        ("phone", "+44 (0)20 7946 0958", "It is {}."),
        ("phone", "+14155550132", "It is {}."),
        ("phone", "(415) 555-0132", "About your order, {} 24/7."),
        ("phone", "415.555.0132", "Sam ({}) knows."),
        ("phone", "415-555-0132", "The number on order 1002 is {}."),
        ("phone", "06 12 34 56 78", "C'est le {}."),
        ("phone", "06.12.34.56.78", "C'est le {}."),
        ("phone", "030/1234567", "Unter {}, bitte."),
        ("phone", "07700900123", "It is {}"),
        ("phone", "4155550132", "Call me on {}."),
        ("phone", "555-0132", "Phone: {}"),
        ("card", "4111 1111 1111 1111", "Use {} 12/27."),
        ("card", "4111 1111 1111 1111", "Order 1001 {} please."),
        ("card", "4111 1111 1111 1111", "The order was paid with {}."),
        ("card", "5555-5555-5555-4444", "For the order, my card is {}."),
        ("card", "3782 822463 10005", "It is {}."),
        ("card", "4242424242424242", "It is {}."),
        ("bank", "DE89 3704 0044 0532 0130 00", "Pay {} and wait."),
        ("bank", "gb82west12345698765432", "iban:{}"),
        ("bank", "31926819", "My account number is {}."),
        ("bank", "60-16-13", "Sort code {}."),
        ("secret", "sk-test-0000aaaa1111bbbb", "The key is {}."),
        ("secret", "hunter22", "The password is {}."),
        ("secret", "s3cretpw", "postgres://shop:{}@db.example/orders"),
    ],
)
def test_personal_data_is_found_exactly(kind, value, sentence):
    assert found(sentence.format(value)) == [(kind, value)]


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-1234567-1234567, #4155550132, ORD-2026-000123, order 415-555-0132.",
        "Tracking 9400 1000 0000 0000 0000 00, 1Z999AA10123456784 or 123456789012.",
        "Tracking number 4111111111111111.",
        "Call us before 2026-09-09 12:30, or call on 09.09.2026.",
        "Open 01.02.26 09.00-17.00, call 09.00-17.00.",
        "Call it $1,299,000.00, or call it 1 299 000 €.",
        "Card 4111 1111 1111 1112 and IBAN DE88 3704 0044 0532 0130 01 are mistyped.",
        "The card ending in 4242, **** **** **** 4242.",
        "Your password is case-sensitive. Reset your password: https://shop.example/r2d2",
        "See mug@2x.png, @shop, 192.168.100.200 and sk-8 skateboards.",
        "Sizes 36 38 40 42 44, EAN 4006381333931.",
    ],
)
def test_ordinary_numbers_are_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize(
    "spellings",
    [
        "+44 7700 900123, 07700-900123, 0044 (0)7700 900123",
        "+1 415 555 0132, (415) 555-0132, 1-415-555-0132",
        "Sam@Example.com, sam@example.com, SAM@EXAMPLE.COM",
        "4111111111111111, 4111-1111-1111-1111, 4111 1111 1111 1111",
    ],
)
def test_spellings_of_one_value_agree(spellings):
    values = [finding.value for finding in find_personal_data(spellings)]
    assert values == values[:1] * 3 != []


def test_numbers_side_by_side_stay_apart():
    findings = find_personal_data("415-555-0132 315-555-0132 / 020 7946 0958")
    assert [finding.value for finding in findings] == ["4155550132", "3155550132", "2079460958"]


@given(st.lists(st.sampled_from([*"0149 -+().@a٣²", "4111", "call ", "DE89", "x.com", "password: "])).map("".join))
def test_findings_never_overlap(text):
    edges = [0, *(edge for finding in find_personal_data(text) for edge in (finding.start, finding.end)), len(text)]
    assert all(first <= second for first, second in pairwise(edges))


@pytest.mark.parametrize("unit", ["1", "1 ", "a", "a@", "a.", "sk-", "eyJ-", "password: "])
def test_a_long_run_of_anything_is_read_quickly(unit):
    started = time.process_time()
    find_personal_data("1 @" + unit * (100_000 // len(unit)))
    assert time.process_time() - started < 2
