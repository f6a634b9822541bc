"""Runs and pages for the tests of HTML reports."""

HOSTILE = (
    "</script><script>window.attacked=1</script><!-- <img src=x onerror=window.attacked=1> </details>"
    "<slot name=0></slot> {{ 7*7 }} \"' &amp; \x1b[31m \u202e \x00"
)
HOSTILE_AS_SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e").replace("\x00", "\\x00")


def yes_no_set(shop, outcomes, **settings):
    """Cases c0, c1 and so on, which pass where `outcomes` is true and have no reply where it is None."""
    cases = [
        {"id": f"c{n}", "message": f"Query {n}?", "tags": {"side": ["left", "right"][n % 2]}, "expect": {"text": "yes"}}
        for n in range(len(outcomes))
    ]
    replies = [
        {"case": f"c{n}", "text": f"{'Yes' if ok else 'No'}, number {n}."}
        for n, ok in enumerate(outcomes)
        if ok is not None
    ]
    shop.golden_set(cases, replies, **settings)


def html_of(shop, *command):
    """The page that a command writes. With no command, that of a new run."""
    outcome = shop.judge(*(command or ("run", "shop")), "--html", "page.html")
    assert outcome.code != 2, outcome.err
    return (shop.root / "page.html").read_text(encoding="utf-8")


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach((details) => { details.open = true })")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
