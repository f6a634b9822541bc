"""A rule-based support agent for the example shop. It needs only the standard library and keeps no state."""
