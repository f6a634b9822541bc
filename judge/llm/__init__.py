"""Paid model calls: prices, the budget ledger, retries and the cache."""
