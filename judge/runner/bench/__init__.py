"""Carries out a protocol with ordinary runs, and gathers what they recorded."""
