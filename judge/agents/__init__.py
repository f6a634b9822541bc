"""The ways to get a reply from the agent under test."""
