import pytest
from pydantic import TypeAdapter

from judge.core.expect import Pattern
from judge.core.patterns import describe, matches, pattern_problem

pattern = TypeAdapter(Pattern).validate_python


@pytest.mark.parametrize(
    ("wanted", "text", "found"),
    [
        ("5", "It is 5.99.", False),
        ("99", "It is 5.99.", False),
        ("500", "1,500 or 1'500", False),
        ("1", "1,500", False),
        ("costs 5.", "It costs 5.99", False),
        ("30 days", "130 days", False),
        ("30 days", "Not 130 days but 30 days", True),
        ("30", "You have 30.", True),
        ("30", "Take 30, or 40", True),
        ("5", "3-5 days", True),
        ("19.90", "$19.90!", True),
        ("30", "３０日", True),
        ("500 €", "1\u202f500 €", False),
        ("500 €", "Total : 1 500 €", False),
        ("500", "1\xa0500 points", False),
        ("1 500 €", "1\u202f500\xa0€", True),
        ("612 345 678", "+34 612 345 678", True),
        ("500", "In 2026 500 were sold", True),
        ("1500", "1,500 or so", True),
        ("1,500.50", "1.500,50 €", True),
        ("150000", "₹1,50,000", True),
        ("1500", "11,500 or 1,500,000", False),
        ("19.90", "19,90 €", True),
        ("30", "خلال ٣٠ يومًا", True),
        ("500", "١٬٥٠٠", False),
        ("30", "๓๐ วัน", True),
        ("十日", "三十日以内", False),
        ("5000円", "1万5000円", False),
        ("3", "3만 원", False),
        ("5", "5千克", True),
        ({"word": "VIP"}, "고객님을 VIP로 올려 드립니다.", True),
        ({"word": "환불"}, "환불을 원하세요?", True),
        ({"word": "ฟรี"}, "😀จัดส่งฟรีทั่วประเทศ", True),
        ({"word": "مجاني"}, "الشحن المَجَّاني", True),
        ({"word": "مجاني"}, "خدمة مجانية", False),
        ({"any": [{"word": "환불"}, "취소"]}, "환불해 취소", True),
        ("cafe", "café", False),
        ({"word": "free"}, "carefree, freely", False),
        ({"word": "free"}, "carefree and **Free**.", True),
        ({"word": "für"}, "dafür", False),
        ({"word": "कम"}, "कमी", False),
        ({"word": "c++"}, "In C++17", True),
        ({"word": "無料"}, "送料無料です", True),
        ({"word": "free"}, "送料freeです", True),
        ({"regex": r"\d+% off"}, "**20%**\xa0OFF", True),
        ({"regex": r"\*\*"}, "**bold**", True),
        ({"regex": "can't"}, "I can’t", True),
        ({"regex": "indirim"}, "İNDİRİM", True),
        ({"regex": "(?-i:sale)"}, "SALE", False),
        ({"regex": "^$"}, "", True),
        ({"any": ["box", {"word": "bag"}]}, "A bag.", True),
        ({"any": ["box", {"word": "bag"}]}, "Baggage.", False),
    ],
)
def test_patterns_match_as_a_reader_would(wanted, text, found):
    assert matches(pattern(wanted), text) is found


@pytest.mark.parametrize(
    ("wanted", "problem"),
    [
        ({"regex": "(open"}, "not valid"),
        ({"regex": "a{99999999}"}, "repeats"),
        ({"regex": "((a{90}){90}b){1,90}"}, "repeats"),
        ({"any": ["fine", {"regex": "*"}]}, "not valid"),
        ("\u200b", "empty"),
        ({"word": "``"}, "empty"),
    ],
)
def test_an_unusable_pattern_is_named(wanted, problem):
    assert problem in pattern_problem(pattern(wanted))


@pytest.mark.parametrize("source", [r"\d{200}-\d{200}", r"\{99999\}", "[{99999}]", r"\p{Lu}{2,}"])
def test_a_sound_regex_has_no_problem(source):
    assert pattern_problem(pattern({"regex": source})) is None


def test_a_pattern_is_described_in_words():
    assert describe(pattern({"any": ["a", {"word": "b"}, {"regex": "c+"}]})) == 'one of ("a", the word "b", /c+/)'
