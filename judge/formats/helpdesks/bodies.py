"""What its author wrote in a message: the text, without markup, quoted earlier mail or a marked signature."""

import re

_NOT_THEIR_OWN = (
    "blockquote[type=cite], .gmail_quote, .yahoo_quoted, .freshdesk_quote, .moz-cite-prefix, #divRplyFwdMsg, "
    "#divRplyFwdMsg ~ *, .signature, .gmail_signature, .moz-signature, #Signature"
)
_MARKS_OF_THOSE = ("_quote", "cite", "divRplyFwdMsg", 'ignature"', "ignature'", "ignature ")
# The parser gives the text with nothing between blocks, so their line breaks are put in first.
_BLOCK_EDGE = re.compile(r"<(?=/?(?:p|div|br|li|tr|h[1-6]|pre|blockquote)[ />])", re.IGNORECASE)
_IS_HTML = re.compile(r"</(?:p|div|span|a|b|li|td|html|blockquote)>|<br ?/?>|<img ", re.IGNORECASE)
_QUOTE_HEADER = (
    r"(?:On|Am|Le|El|Il|Op|Em) [^\n]{0,60}\d[^\n]{0,160}\n?[^\n]{0,80}?"
    r"(?:wrote|schrieb[^\n:]{0,120}|a écrit|escribió|ha scritto|schreef[^\n:]{0,120}|escreveu) ?: *$"
)
# Where each quoted line is marked, an answer may follow the quotation.
_QUOTED_LINES = re.compile(rf"^(?:{_QUOTE_HEADER}\s*)?>(?: .*|>.*)?(?:\n|$)", re.MULTILINE)
_END_OF_OWN_WORDS = re.compile(
    rf"\n(?:{_QUOTE_HEADER}|-- ?$|-{{2,}} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine)|##- "
    r"|(?:_{10,}\s+)?(?:From|Von|De): .*\n(?:Sent|Date|Gesendet|Envoyé|Enviado) ?:|Sent from my [\w ]{1,30}$)",
    re.MULTILINE,
)


def message_text(plain: str, html: str = "") -> str:
    """A helpdesk's own plain text is taken, unless the HTML marks parts that are not the author's."""
    if not (plain or html):
        return ""
    if not html and "<" in plain and _IS_HTML.search(plain):
        plain, html = "", plain
    return own_words(_from_html(html) if not plain or _has_foreign_parts(html) else plain)


def own_words(text: str) -> str:
    if "\n" not in text and not text.startswith(("> ", "##- ")):
        return text.strip()
    text = text.replace("\r\n", "\n")
    text = "\n" + (_QUOTED_LINES.sub("", text) if ">" in text else text)
    return (text[: end.start()] if (end := _END_OF_OWN_WORDS.search(text)) else text).strip()


def _has_foreign_parts(html: str) -> bool:
    return any(map(html.__contains__, _MARKS_OF_THOSE))


def _from_html(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    one_line = " ".join(html.split()) if "<" in html else html
    page = LexborHTMLParser(_BLOCK_EDGE.sub("\n<", one_line).replace("</td>", " </td>"))
    if "<s" in html or _has_foreign_parts(html):
        for node in page.css(f"style, script, {_NOT_THEIR_OWN}"):
            node.decompose(recursive=False)
    for link in page.css("a[href^=http]") if "<a " in html else ():
        if (address := link.attrs.get("href") or "") not in link.text():
            link.insert_after(f" ({address})")
    lines = (page.body.text() if page.body else "").replace("\xa0", " ").splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))
