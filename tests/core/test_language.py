import pytest

from judge.core.language import detect_language, language_code, language_problem


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Your order has shipped.", "en"),
        ("YOUR ORDER HAS SHIPPED", "en"),
        ("Thanks!", "en"),
        ("The Château Lumière Crème Brûlée Set is in stock.", "en"),
        ('We still have the "ご飯茶碗" in blue.', "en"),
        ("Der Blue Ocean Travel Mug ist leider ausverkauft.", "de"),
        ("Su pedido llega mañana: https://shop.example/track/your/order/here", "es"),
        ("Votre colis ZX-99-EN arrive demain.", "fr"),
        ("Je hebt dertig dagen om het terug te sturen.", "nl"),
        ("Siparişiniz yarın teslim edilecek.", "tr"),
        ("Ваш заказ Blue Travel Mug отправлен.", "ru"),
        ("ご注文のBlue Ocean Travel Mugは明日届きます。", "ja"),
        ("您的订单明天送达。", "zh"),
        ("주문하신 상품은 내일 도착합니다.", "ko"),
        ("سيصل طلبك غدا", "ar"),
        ("A broken \ud83d character is in this line.\nAnd a second line.", "en"),
    ],
)
def test_the_language_is_told_despite_names_links_and_codes(text, code):
    assert detect_language(text) == detect_language(text, "en") == detect_language(text, code) == code


@pytest.mark.parametrize("text", ["", "OK", "42", "$19.90", "👍", "ZX-99", "https://shop.example/help", "Nike Air Max"])
def test_some_texts_have_no_language(text):
    assert detect_language(text) is detect_language(text, "en") is None


def test_a_language_may_be_named_with_its_region_or_in_english():
    assert [language_code(name) for name in ("pt-BR", "zh_Hant", "EN", "German", "nb")] == [
        "pt",
        "zh",
        "en",
        "de",
        "no",
    ]
    assert language_problem("pt-BR") is None
    assert "ISO 639" in language_problem("jp")


def test_short_german_is_not_taken_for_english():
    assert detect_language("Was kostet der Versand?", "de") is None
    assert detect_language("We have the Falke Socken in stock.", "de") == "en"
