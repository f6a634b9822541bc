import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.core.text import count_list_items, count_words, normalise


@pytest.mark.parametrize(
    ("styled", "plain"),
    [
        ("**30**\xa0Days", "30 days"),
        ("_free_ `RETURNS`\n ~~now~~ ***too***", "free returns now too"),
        ("İADE ıade IADE", "iade iade iade"),
        ("Cafe\u0301 STRASSE", "café straße"),
        ("can’t say “no”", "can't say 'no'"),
        ("vou\u200bch\xader", "voucher"),
        ("３０ ﬁts", "30 fits"),
        ("3–5 days", "3-5 days"),
    ],
)
def test_what_reads_the_same_is_the_same(styled, plain):
    assert normalise(styled) == normalise(plain)


@pytest.mark.parametrize("text", ["2*3", "order_id", "* item", "**** 4242", "café"])
def test_what_is_not_emphasis_stays(text):
    assert normalise(text) == text


@given(st.text(st.characters(categories=["Lu", "Ll", "Nd", "Zs"], max_codepoint=0x52F)))
def test_the_unicode_form_never_matters(text):
    assert normalise(unicodedata.normalize("NFD", text)) == normalise(text)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        ("- well-made — mugs, $5 👍 __", 3),
        ("a\xa0b\nc", 3),
        ("明日届きます。", 6),
        ("iPhone15を2台", 4),
        ("내일 도착", 2),
    ],
)
def test_words_are_counted(text, count):
    assert count_words(text) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Steps:\r\n1. Pack\r\n2) Label\r\n   - tape\r\n* post\r\n• wait", 5),
        ("**1.** Pack\n**2. Post**\na) one", 3),
        ("・箱\n1、送る", 2),
        ("<ul><li>One</li><li>Two</li></ul>", 2),
        ("**Note** this\n---\n* * *\n-5 degrees\n1.5 kg\n2026. A good year - really", 0),
    ],
)
def test_list_items_are_counted(text, count):
    assert count_list_items(text) == count
