"""Reads what `judge ship` and `judge shadow` are given: tickets, their settings, and filled-in sheets."""
