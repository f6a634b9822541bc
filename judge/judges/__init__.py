"""Judges: prompts, verdicts, the family rule and the embedded judge."""
