"""The pipeline: plan, answer, check, judge."""
