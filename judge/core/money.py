"""Dollars, as people read them."""

from decimal import Decimal


def usd(amount: Decimal | float) -> str:
    """Cents for ordinary sums, and more places for small ones, so that a cost never reads as nothing."""
    value = float(amount)
    if value >= 1 or round(value, 2) == value:
        return f"${value:,.2f}"
    return f"${value:.4f}" if value >= 0.0001 else "<$0.0001"
