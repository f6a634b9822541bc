"""A benchmark between systems: its protocol, runs, reviews, figures and results package."""
