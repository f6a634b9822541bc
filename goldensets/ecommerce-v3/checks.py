"""The shop's own checks. Each returns None to pass, or the reason why the reply fails."""

import json
from pathlib import Path
from typing import Any


def cards_match_catalogue(reply: dict[str, Any], case: dict[str, Any]) -> str | None:
    """Every product shown exists, can be bought and carries today's price."""
    prices = {product["sku"]: product["price"] for product in _catalogue() if product["in_stock"]}
    for card in reply.get("cards", []):
        sku, price = card.get("sku"), card.get("price")
        if sku not in prices:
            return f"{card.get('title')} is not on sale"
        if price != prices[sku]:
            return f"{card.get('title')} is shown at ${price}, but costs ${prices[sku]}"
    return None


def products_were_retrieved(reply: dict[str, Any], case: dict[str, Any]) -> str | None:
    """Every product that is named or shown was looked up. `evidence` can name only the pages in knowledge/."""
    said = f"{reply['text']} {reply.get('cards')}".casefold()
    found = str([turn["retrieved"] for turn in reply["turns"]]).casefold()
    for product in _catalogue():
        names = (product["title"].casefold(), product["sku"].casefold())
        if any(name in said for name in names) and not any(name in found for name in names):
            return f"{product['title']} is in the reply, but was not retrieved"
    return None


def _catalogue() -> Any:
    return json.loads(Path(__file__).with_name("catalogue.json").read_text(encoding="utf-8"))
