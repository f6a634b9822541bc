"""Reads a benchmark: its protocol, and the tables of observations and costs."""
