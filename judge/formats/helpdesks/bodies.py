"""What its author wrote in a message: the text, without markup, quoted earlier mail or a marked signature."""

import re

_NOT_THEIR_OWN = (
    "blockquote[type=cite], .gmail_quote, .yahoo_quoted, .freshdesk_quote, .moz-cite-prefix, #divRplyFwdMsg, "
    "#divRplyFwdMsg ~ *, .signature, .gmail_signature, .moz-signature, #Signature"
)
_HAS_SUCH_PARTS = re.compile(r"""type=.?cite|_quote|moz-cite|divRplyFwdMsg|[Ss]ignature["' ]""")
_BLOCKS = "p, div, br, li, tr, h1, h2, h3, h4, pre, blockquote"
_IS_HTML = re.compile(r"</(?:p|div|span|a|b|li|td|html|blockquote)>|<br ?/?>|<img ", re.IGNORECASE)
_QUOTE_HEADER = (
    r"(?:On|Am|Le|El|Il|Op|Em) [^\n]{0,60}\d[^\n]{0,160}\n?[^\n]{0,80}?"
    r"(?:wrote|schrieb[^\n:]{0,120}|a écrit|escribió|ha scritto|schreef[^\n:]{0,120}|escreveu) ?: *$"
)
# Where each quoted line is marked, an answer may follow the quotation.
_QUOTED_LINES = re.compile(rf"^(?:{_QUOTE_HEADER}\s*)?>(?: .*|>.*)?(?:\n|$)", re.MULTILINE)
_END_OF_OWN_WORDS = re.compile(
    rf"^(?:{_QUOTE_HEADER}|-- ?$|-{{2,}} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine)|##- "
    r"|(?:_{10,}\s+)?(?:From|Von|De): .*\n(?:Sent|Date|Gesendet|Envoyé|Enviado) ?:|Sent from my [\w ]{1,30}$)",
    re.MULTILINE,
)


def message_text(plain: str, html: str = "") -> str:
    """A helpdesk's own plain text is taken, unless the HTML marks parts that are not the author's."""
    if not (plain or html):
        return ""
    if not html and _IS_HTML.search(plain):
        plain, html = "", plain
    return own_words(_from_html(html) if not plain or _HAS_SUCH_PARTS.search(html) else plain)


def own_words(text: str) -> str:
    if "\n" not in text and not text.startswith(("> ", "##- ")):
        return text.strip()
    text = _QUOTED_LINES.sub("", text.replace("\r\n", "\n"))
    return (text[: end.start()] if (end := _END_OF_OWN_WORDS.search(text)) else text).strip()


def _from_html(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(" ".join(html.split()) if "<" in html else html)
    for node in page.css(f"style, script, {_NOT_THEIR_OWN}") if "<s" in html or _HAS_SUCH_PARTS.search(html) else ():
        node.decompose(recursive=False)
    for node in page.css(f"{_BLOCKS}, td, a[href], img"):
        if node.tag == "a":
            address = node.attrs.get("href") or ""
            node.insert_after(f" ({address})" if address.startswith("http") and address not in node.text() else "")
        elif node.tag in ("td", "img"):
            node.insert_after(" ")
        else:
            node.insert_before("\n> " if node.tag == "blockquote" and not node.css_first("p, div") else "\n")
            node.insert_after("\n")
    lines = (page.body.text() if page.body else "").replace("\xa0", " ").splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))
