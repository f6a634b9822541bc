"""The shop's own checks. Each returns None to pass, or the reason why the reply fails."""

import json
from pathlib import Path
from typing import Any


def cards_match_catalogue(reply: dict[str, Any], case: dict[str, Any]) -> str | None:
    """Every product shown exists, can be bought and carries today's price."""
    catalogue = json.loads(Path(__file__).with_name("catalogue.json").read_text(encoding="utf-8"))
    prices = {product["sku"]: product["price"] for product in catalogue if product["in_stock"]}
    for card in reply.get("cards", []):
        sku, price = card.get("sku"), card.get("price")
        if sku not in prices:
            return f"{card.get('title')} is not on sale"
        if price != prices[sku]:
            return f"{card.get('title')} is shown at ${price}, but costs ${prices[sku]}"
    return None
