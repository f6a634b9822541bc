"""The ship decision and shadow mode: tickets, their measures and gates, and the scorecard."""
