"""Turns the files and messages that users bring into data."""
