"""Runs held against each other: two side by side, and a set's history."""
