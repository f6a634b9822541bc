"""Picks product cards from catalogue.json."""

import json
import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from shopbot.reply import Reply
from shopbot.text import terms

_FILE = Path(__file__).resolve().parents[1] / "catalogue.json"
_BUDGET = re.compile(r"(?:under|below|less than|up to|at most|no more than|max\w*|budget\D{0,8})\s*\$?(\d+)", re.I)
_MOST_CARDS = 3


@dataclass(frozen=True)
class Product:
    sku: str
    title: str
    category: str
    price: int
    in_stock: bool
    features: list[str]

    def is_named_in(self, asked: set[str]) -> bool:
        return set(terms(self.title.split()[0])) <= asked

    def fit(self, asked: set[str]) -> int:
        return len(asked & set(terms(" ".join([self.title, *self.features]))))

    def describe(self) -> str:
        stock = "in stock" if self.in_stock else "out of stock"
        return f"{self.title}: ${self.price}, {stock}. Features: {', '.join(self.features)}."

    def card(self) -> dict[str, Any]:
        return {"type": "product", "sku": self.sku, "title": self.title, "price": self.price, "features": self.features}


def mentioned_products(text: str) -> list[Product]:
    """Those that the text names, or else all in the categories that it names."""
    asked = set(terms(text))
    named = [product for product in _products() if product.is_named_in(asked)]
    return named or [product for product in _products() if set(terms(product.category)) <= asked]


def only_describes_products(text: str) -> bool:
    """Whether the text is nothing but a product's name and features, as typed into a search box."""
    products = mentioned_products(text)
    described = " ".join(f"{product.category} {product.title} {' '.join(product.features)}" for product in products)
    return bool(products) and set(terms(text)) <= set(terms(described))


def recommend(text: str, reply: Reply) -> None:
    candidates = mentioned_products(text)
    if not candidates:
        reply.ask("product_type")
        return
    asked = set(terms(text))
    best_fit = max(product.fit(asked) for product in candidates)
    fitting = sorted((product for product in candidates if product.fit(asked) == best_fit), key=lambda item: item.price)
    for product in fitting:
        reply.cite(f"catalogue/{product.sku}", product.describe())
    budget = int(limits[-1]) if (limits := _BUDGET.findall(text)) else math.inf
    _offer(fitting, budget, reply)


def _offer(fitting: list[Product], budget: float, reply: Reply) -> None:
    available = [product for product in fitting if product.in_stock]
    affordable = [product for product in available if product.price <= budget][:_MOST_CARDS]
    if not available:
        reply.say(f"Sorry, the {fitting[0].title} is out of stock.")
    elif not affordable:
        reply.say("Sorry, I found nothing within your budget.", f"The {available[0].title} is ${available[0].price}.")
    for product in affordable:
        reply.say(f"We have the {product.title} in stock for ${product.price}.")
        reply.cards.append(product.card())


@cache
def _products() -> tuple[Product, ...]:
    return tuple(Product(**row) for row in json.loads(_FILE.read_text(encoding="utf-8")))
