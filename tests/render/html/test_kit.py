"""What holds for every page."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.core.display import inert
from judge.render.html.kit import script_json
from judge.render.phrases import without_folders
from tests.support.pages import html_of, overflows, unfold
from tests.support.shop import Shop

# The lowest contrast between any visible text and what lies behind it, by the formula of WCAG.
LOWEST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const ratios = [...document.body.querySelectorAll("*")]
    .filter((node) => hasText(node) && node.checkVisibility())
    .map((node) => luminance(getComputedStyle(node).color) / luminance(behind(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """One of each kind, with every status and with words too long for a phone."""
    shop, long = Shop(tmp_path_factory.mktemp("pages")), "W" * 90
    expect = {"text": "yes", "allowed_actions": []}
    cases = [{"id": f"{long}{n}", "message": long, "tags": {long: f"{long}{n}"}, "expect": expect} for n in range(5)]
    cases[2]["known_failures"] = ["text"]
    later = [
        {"text": "yes", "cards": [{"title": long, long: long}]},
        {"text": long},
        {"text": "no"},
        {"actions": [long]},
    ]
    for version, replies in enumerate([[{"text": "yes"}] * 6, later]):
        cases[0]["context"] = {long: version}
        lines = [{"case": case["id"], **reply} for case, reply in zip(cases, replies, strict=False)]
        shop.golden_set(cases, lines, name=long, gate={"tags": {f"{long}={long}1": {"min_check_rate": 1}}})
        shop.run()
    commands = {"run": ("report", "latest"), "comparison": ("compare", "latest~1"), "history": ("history", "shop")}
    return {name: html_of(shop, *command) for name, command in commands.items()}


@pytest.mark.browser
@pytest.mark.parametrize("name", ["run", "comparison", "history"])
def test_a_page_reads_in_light_and_dark_on_a_phone_and_on_paper(pages, page, name):
    page.show(pages[name])
    unfold(page)
    backgrounds = []
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        page.emulate_media(media=media, color_scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds[0] != backgrounds[1] and backgrounds[2] == "rgb(255, 255, 255)"
    assert page.is_hidden("#search")
    page.emulate_media(media="screen")
    for width in (360, 700, 1000):
        page.set_viewport_size({"width": width, "height": 740})
        assert not overflows(page), width


@pytest.mark.browser
def test_the_policy_refuses_any_script_or_request_that_is_not_the_pages_own(pages, page, provider):
    planted = f'<script>window.attacked = 1</script><img src="{provider.url}/pixel"></main>'
    page.show(pages["run"].replace("</main>", planted))
    assert page.evaluate("window.attacked") is None
    assert [("Content Security Policy" in problem) for problem in page.problems] == [True, True]
    page.problems.clear()


@given(st.text(st.characters() | st.sampled_from("</!-\\\x7f\x9b\u202e\r\n")))
def test_data_for_a_script_comes_back_whole_and_is_inert(text):
    written = str(script_json([text]))
    assert json.loads(written) == [text]
    assert "<" not in written and inert(written) == written


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No such file: '/home/kim/bot/key.txt'", "No such file: '…/key.txt'"),
        (r"C:\Users\kim\bot\agent.py:3: boom", "…/agent.py:3: boom"),
        ("judge run /srv/sets/shop --resume", "judge run …/shop --resume"),
        (
            "shop/cases.jsonl:3 and/or https://example.com/v1/chat",
            "shop/cases.jsonl:3 and/or https://example.com/v1/chat",
        ),
    ],
)
def test_absolute_paths_are_cut_to_their_last_part(message, shown):
    assert without_folders(message) == shown
