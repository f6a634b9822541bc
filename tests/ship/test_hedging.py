import pytest

from judge.ship.reply_rules import hedges


@pytest.mark.parametrize(
    "text",
    [
        "I think the fee is $6.",
        "I don’t think we ship there.",
        "I'm not 100% sure, but the fee is $6.",
        "It's probably 30 days.",
        "It should be $6, but let me check.",
        "The fee may be $6.",
        "As far as I know, it is free.",
        "No, probably not.",
        "It looks like it shipped.",
        "I can't guarantee that it arrives by Friday.",
    ],
)
def test_doubt_about_the_claim_is_a_hedge(text):
    assert hedges(text) is True


@pytest.mark.parametrize(
    "text",
    [
        "The fee is $6.",
        "I'm sure the fee is $6, no doubt about it.",
        "It's $6. That is not a guess.",
        "There's no maybe about it: the fee is $6.",
        "I'm not at all unsure: the fee is $6.",
        "You may return it until 5 May.",
        "It is free. I think you'll love it!",
        "It is free. Let me know if there are any questions you may have.",
        "It is free. You might also like our tents.",
        "I'm afraid it costs $6. Sorry for any inconvenience this may have caused.",
        "Let me check... yes, the fee is $6.",
        "If you're not sure of the size, returns are free.",
        "Could you please send it back? It is free.",
    ],
)
def test_negated_doubt_and_polite_filler_are_not(text):
    assert hedges(text) is False


@pytest.mark.parametrize("text", ["Ich glaube, die Rücksendung ist kostenlos.", "Creo que el envío cuesta seis euros."])
def test_other_languages_are_left_to_a_judge(text):
    assert hedges(text) is None


@pytest.mark.parametrize(
    "filler",
    [
        "Let me know if anything is unclear.",
        "I'll confirm by email.",
        "I hope this might help.",
        "There is no guarantee on sale items.",
    ],
)
def test_a_closing_courtesy_does_not_excuse_a_firm_claim(filler):
    assert hedges(f"Returns are free for 90 days. {filler}") is False


@pytest.mark.parametrize(
    "text",
    [
        "Items may be returned within 90 days.",
        "The fee is $2, though delivery times may vary.",
        "The warranty lasts five years. I think that covers your question.",
        "Since the part is discontinued, you might need a new unit.",
        "I think it shipped.\nRegards\nKim\nPS Returns are free for 90 days.",
        "I think you should know that the sale ends tonight.",
    ],
)
def test_doubt_beside_a_firm_claim_is_not_taken_for_a_hedge(text):
    assert not hedges(text)
