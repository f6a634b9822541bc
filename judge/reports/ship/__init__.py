"""The ship scorecard, in the terminal and as a page."""
