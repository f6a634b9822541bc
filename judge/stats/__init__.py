"""Intervals, paired tests, agreement and sampling."""
